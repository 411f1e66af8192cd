"""The geometry of stacked SVG charts. Widths are percentages, so that text never shrinks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# reports.css has this many colours.
_COLOURS = 9
_TOP, _PLOT_HEIGHT, _AXIS_HEIGHT = 10, 220, 26
_ROW_HEIGHT, _BAR_HEIGHT, _LABEL_HEIGHT = 46, 16, 20
_MOST_DATES, _MOST_BARS = 5, 15
_OTHERS = "all others"


class Series(NamedTuple):
    name: str
    colour: str
    values: Sequence[float]


class Box(NamedTuple):
    x: str
    y: str
    width: str
    height: str
    colour: str
    title: str


class Label(NamedTuple):
    x: str
    y: str
    anchor: str
    text: str


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    height: int
    series: Sequence[Series]
    boxes: Sequence[Box]
    labels: Sequence[Label]
    gridlines: Sequence[Label] = ()


def coloured(values: Mapping[str, Sequence[float]]) -> list[Series]:
    """Return a series for each name, merging the smallest if there are too few colours."""
    kept = set(sorted(values, key=lambda name: -sum(values[name]))[:_COLOURS])
    names = [name for name in values if name in kept]
    series = [Series(name, f"c{place}", values[name]) for place, name in enumerate(names)]
    if rest := [each for name, each in values.items() if name not in kept]:
        name = _OTHERS if len(rest) > 1 else min(values.keys() - kept)
        series.append(Series(name, "quiet", [sum(step) for step in zip(*rest, strict=True)]))
    return series


def columns(
    title: str, steps: Sequence[str], series: Sequence[Series], whole: bool = True
) -> Chart:
    """Return a column chart with a stack for each step in time. `whole` keeps ticks whole."""
    tallest = max((sum(each.values[at] for each in series) for at in range(len(steps))), default=0)
    tick = _round_tick(tallest, whole)
    ticks = max(1, math.ceil(tallest / tick))
    scale, slot, floor = _PLOT_HEIGHT / (ticks * tick), 100 / len(steps), _TOP + _PLOT_HEIGHT
    width, boxes = min(slot * 0.8, 12), []
    for at, step in enumerate(steps):
        x, y = f"{(at + 0.5) * slot - width / 2:.2f}%", float(floor)
        for each in series:
            if value := each.values[at]:
                y -= (height := value * scale)
                tip = f"{step}, {each.name}: {_number(value)}"
                boxes.append(Box(x, f"{y:.1f}", f"{width:.2f}%", f"{height:.1f}", each.colour, tip))
    every = math.ceil(len(steps) / _MOST_DATES)
    labels = [
        Label(f"{(at + 0.5) * slot:.2f}%", str(floor + 18), "middle", steps[at])
        for at in range((every - 1) // 2, len(steps), every)
    ]
    gridlines = [
        Label("-8", f"{floor - at * tick * scale:.1f}", "end", _number(at * tick))
        for at in range(ticks + 1)
    ]
    return Chart(title, floor + _AXIS_HEIGHT, series, boxes, labels, gridlines)


def bars(
    title: str,
    names: Sequence[str],
    series: Sequence[Series],
    notes: Sequence[str],
    as_shares: bool = False,
) -> Chart:
    """Return a bar chart with a stack for each name, and its note at the far end."""
    if len(names) > _MOST_BARS:
        title, names = f"{title}: the first {_MOST_BARS} of {len(names):,}", names[:_MOST_BARS]
    totals = [sum(each.values[at] for each in series) for at in range(len(names))]
    boxes, labels = [], []
    for at, name in enumerate(names):
        x, y = 0.0, at * _ROW_HEIGHT + _LABEL_HEIGHT
        labels += [
            Label("0", str(y - 6), "start", name),
            Label("100%", str(y - 6), "end", notes[at]),
        ]
        for each in series:
            if value := each.values[at]:
                width = 100 * value / (totals[at] if as_shares else max(totals))
                tip = f"{name}, {each.name}: {_number(value)}"
                boxes.append(
                    Box(f"{x:.2f}%", str(y), f"{width:.2f}%", str(_BAR_HEIGHT), each.colour, tip)
                )
                x += width
    return Chart(title, len(names) * _ROW_HEIGHT, series, boxes, labels)


def _round_tick(tallest: float, whole: bool) -> float:
    """Return a round distance between gridlines, such that at most five reach `tallest`."""
    if not tallest:
        return 1
    power = 10.0 ** math.floor(math.log10(tallest / 5))
    tick = next(size * power for size in (1, 2, 5, 10, 20) if size * power * 5 >= tallest)
    return max(tick, 1) if whole else tick


def _number(value: float) -> str:
    return f"{value:,.6f}".rstrip("0").removesuffix(".")
