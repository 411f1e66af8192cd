"""The self-contained HTML page that `--report` writes."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, groupby
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from firstread.errors import InputError
from firstread.evaluation.runs.comparison import Comparison, format_figure
from firstread.evaluation.runs.run import Row, Run
from firstread.util.files import atomic_write
from firstread.util.statistics import Rate

_BINS = 10
_WIDEST_MATRIX = 20
_LISTED_CONFUSIONS = 40
_SIGNATURE = b'<meta name="generator" content="firstread">'


class Point(NamedTuple):
    x: float
    y: float
    rows: int


def check_overwrite(path: Path) -> None:
    """Raise if `path` exists and is not a page that `--report` wrote."""
    if not os.path.lexists(path):
        return
    if path.is_file():
        with path.open("rb") as old:
            if _SIGNATURE in old.read(500):
                return
    raise InputError(f"{path} exists and is not a page from --report; name another")


def write_page(path: Path, run: Run, volume: int, comparison: Comparison | None = None) -> None:
    check_overwrite(path)
    with atomic_write(path) as out:
        out.write(_render(run, volume, comparison).encode())


def _render(run: Run, volume: int, comparison: Comparison | None) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "format_figure": format_figure,
        "percent": "{:.1%}".format,
        "count": "{:,}".format,
    }
    pairs = Counter((r.gold_theme, r.theme or "not read") for r in run.rows if r.gold_theme)
    themes = sorted({theme for pair in pairs for theme in pair})
    return environment.get_template("page.html").render(
        run=run,
        comparison=comparison,
        themes=themes if len(themes) <= _WIDEST_MATRIX else None,
        pairs=pairs,
        confusions=[(*p, n) for p, n in pairs.most_common() if p[0] != p[1]][:_LISTED_CONFUSIONS],
        calibration=calibration_curve(run.rows),
        coverage=coverage_curve(run.rows),
        volume=volume,
        scale=volume / len(run.rows),
    )


def calibration_curve(rows: Sequence[Row]) -> list[Point]:
    """Return the main fact's accuracy against its mean confidence, for each bin with rows."""
    bins: dict[int, list[tuple[float, bool]]] = {}
    for row in rows:
        if row.confidence is not None and row.gold_theme:
            place = min(int(row.confidence * _BINS), _BINS - 1)
            bins.setdefault(place, []).append((row.confidence, row.theme == row.gold_theme))
    return [
        Point(fmean(c for c, _ in found), fmean(right for _, right in found), len(found))
        for _, found in sorted(bins.items())
    ]


def coverage_curve(rows: Sequence[Row]) -> list[Point]:
    """Return the accuracy as less confident rows are added. Tied rows are added together."""
    ranked = sorted(rows, key=lambda row: 1 if row.confidence is None else -row.confidence)
    ties = [
        Rate.among(r.right for r in tied) for _, tied in groupby(ranked, lambda r: r.confidence)
    ]
    totals = accumulate(ties, lambda a, b: Rate(a.count + b.count, a.of + b.of))
    return [Point(rate.of / len(rows), rate.count / rate.of, rate.of) for rate in totals]
