"""Two runs side by side, and whether each figure stayed in its band."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from firstread.errors import InputError
from firstread.evaluation.runs.run import Latency, Run
from firstread.util.statistics import Rate, mcnemar

# Timings drift more between runs than within one, so the band is a multiple of what was measured.
_DRIFTS_ALLOWED = 6
_MIN_FACTOR = 3
# A busy machine can multiply a short time, so it must also have grown by this much.
_MIN_MILLISECONDS = {"a ticket": 100, "an LLM call": 250}
_MIN_TIMINGS = 3
# Confidences differ in their last digits from one processor to another.
_CALIBRATION_BAND = 0.001

Verdict = Literal["within", "outside", "missing", "no band"]


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    first: Rate | float | None
    second: Rate | float | None
    band: str | None
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Comparison:
    readers: tuple[str, str]
    desk_versions: tuple[str, str]
    figures: list[Figure]
    only_first: list[str]
    """The rows that only the first run got right."""
    only_second: list[str]
    p_value: float
    outside: list[str]
    """The figures that have left their bands."""


def compare(first: Run, second: Run) -> Comparison:
    """Compare two runs figure by figure. Raises InputError if their data differ."""
    if first.data_hash != second.data_hash:
        raise InputError(
            "these runs did not measure the same thing: their tickets, records, history or gold"
            f" differ ({len(first.rows):,} rows with hash {first.data_hash},"
            f" and {len(second.rows):,} with {second.data_hash})."
            " Gold that is worked out by the rules changes with them"
        )
    rows = (sorted(run.rows, key=lambda row: (row.key, row.id)) for run in (first, second))
    pairs = list(zip(*rows, strict=True))
    only_first = [a.id for a, b in pairs if a.right and not b.right]
    only_second = [b.id for a, b in pairs if b.right and not a.right]
    figures = [*_rates(first, second), *_latencies(first, second), *_usage(first, second)]
    return Comparison(
        (_title(first), _title(second)),
        (first.desk_version, second.desk_version),
        figures,
        only_first,
        only_second,
        mcnemar(len(only_first), len(only_second)),
        [figure.name for figure in figures if figure.verdict == "outside"],
    )


def _title(run: Run) -> str:
    return f"{run.reader} ({', '.join(run.reader_versions)})".removesuffix(" ()")


def _figure(
    name: str, a: Rate | float | None, b: Rate | float | None, band: str | None, holds: bool = True
) -> Figure:
    if a is None or b is None:
        return Figure(name, a, b, band, "missing")
    return Figure(name, a, b, band, "no band" if not band else "within" if holds else "outside")


def _same_setup(first: Run, second: Run) -> bool:
    return (_title(first), first.desk_version) == (_title(second), second.desk_version)


def _rates(first: Run, second: Run) -> Iterator[Figure]:
    is_exact = _same_setup(first, second) and not (first.usage or second.usage)
    yield from _paired(first.rates, second.rates, is_exact)
    yield from _paired(first.raw_rates, second.raw_rates, is_exact=False)
    a, b = first.calibration_error, second.calibration_error
    holds = a is None or b is None or abs(a - b) <= _CALIBRATION_BAND
    yield _figure("calibration error", a, b, str(_CALIBRATION_BAND) if is_exact else None, holds)


def _paired(first: dict[str, Rate], second: dict[str, Rate], is_exact: bool) -> Iterator[Figure]:
    for name in first | second:
        a, b = first.get(name), second.get(name)
        if is_exact:
            yield _figure(name, a, b, "exact", a == b)
        else:
            yield _figure(name, a, b, "one row", bool(a and b and abs(a.count - b.count) <= 1))


def _latencies(first: Run, second: Run) -> Iterator[Figure]:
    for unit in dict.fromkeys(run.latency.of for run in (first, second) if run.latency):
        a, b = (r.latency if r.latency and r.latency.of == unit else None for r in (first, second))
        row = (
            f"milliseconds for {unit}",
            a.milliseconds if a else None,
            b.milliseconds if b else None,
        )
        if a and b and min(a.timings, b.timings) >= _MIN_TIMINGS:
            # Noise only ever adds time, so the second run is judged at its best.
            limit = _slowest_allowed(a, b)
            yield _figure(*row, f"fastest up to {format_figure(limit)}", b.fastest <= limit)
        else:
            yield _figure(*row, None)


def _slowest_allowed(first: Latency, second: Latency) -> float:
    factor = max(_MIN_FACTOR, 1 + _DRIFTS_ALLOWED * max(first.drift, second.drift))
    return max(first.milliseconds * factor, first.milliseconds + _MIN_MILLISECONDS[first.of])


def _usage(first: Run, second: Run) -> Iterator[Figure]:
    if not (first.usage or second.usage):
        return
    for name in ("calls", "input_tokens", "output_tokens", "cost"):
        a, b = (getattr(run.usage, name, None) for run in (first, second))
        # What is sent is reproducible. What comes back is not.
        is_exact = name in ("calls", "input_tokens") and _same_setup(first, second)
        yield _figure(name.replace("_", " "), a, b, "exact" if is_exact else None, a == b)


def format_figure(figure: Rate | float | None) -> str:
    """Format a rate with its counts, a number to three figures or more, or None as "missing"."""
    if isinstance(figure, Rate):
        return f"{figure.percent} ({figure.count:,}/{figure.of:,})"
    if figure is None:
        return "missing"
    return f"{figure:,.0f}" if figure >= 100 else format(Decimal(f"{figure:.3g}"), "f")
