"""Tells a surge from a busy hour. It reads no database, and times are in seconds."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from math import ceil
from typing import NamedTuple

from scipy.special import pdtrc

from firstread.desk.sections import IncidentSettings

_HOUR, _DAY = 3600, 86_400
_MIN_BASELINE_DAYS = 3
# With nothing to go by, `customers` at its default is just enough.
_NEW_DESK_BASELINE = 0.25


class Arrival(NamedTuple):
    at: float
    theme: str
    customer: str


@dataclass(frozen=True, slots=True)
class Surge:
    """How many customers reported a theme within a window, and how many would be usual."""

    theme: str
    began: float
    customers: int
    usual: float
    window_minutes: int

    @property
    def p_value(self) -> float:
        """The probability of at least this many customers on an ordinary day."""
        return float(pdtrc(self.customers - 1, self.usual))


class Traffic:
    """When each theme was reported. One customer counts once an hour, however often they write."""

    def __init__(self, arrivals: Iterable[Arrival]) -> None:
        self._times: dict[str, list[float]] = defaultdict(list)
        once = {(each.theme, each.customer, each.at // _HOUR): each for each in arrivals}
        for each in sorted(once.values()):
            self._times[each.theme].append(each.at)
        self._all = sorted(each.at for each in once.values())

    def usual(self, theme: str, now: float, window: float, days_back: int) -> float:
        """Return how many customers would usually report the theme in this window.

        It is the highest of several estimates, since each misses one kind of ordinary rush.
        """
        start = now - window
        # A day without any ticket may be one on which the desk was shut, or not yet in use.
        days = [
            day
            for day in range(1, days_back + 1)
            if _count(self._all, start - day * _DAY, start - (day - 1) * _DAY)
        ]
        others = {
            name: _count(times, start, now) for name, times in self._times.items() if name != theme
        }
        own = self._times.get(theme, [])
        if len(days) < _MIN_BASELINE_DAYS:
            estimates = [_NEW_DESK_BASELINE, *others.values()]
        else:
            estimates = [self._at_this_pace(own, others, start - days_back * _DAY, start)]
        if days:
            # One is added, so that a theme never seen before is rare and not impossible.
            in_all = _count(own, start - days_back * _DAY, start) + 1
            estimates.append(in_all * window / (len(days) * _DAY))
            estimates.append(_at_this_hour(own, days, start, now))
            estimates.append(_at_this_hour(own, [day for day in days if day % 7 == 0], start, now))
        return max(estimates)

    def _at_this_pace(
        self, own: Sequence[float], others: Mapping[str, int], since: float, start: float
    ) -> float:
        """Return the theme's usual share of the desk's present traffic."""
        # Without the busiest of the others, which the same outage may be driving.
        calm = sorted(others, key=lambda name: others[name])[:-1]
        before = sum(_count(self._times[name], since, start) for name in calm)
        return sum(others[name] for name in calm) * _count(own, since, start) / (before + 1)


def find_surges(
    settings: IncidentSettings, recent: Sequence[Arrival], traffic: Traffic, now: float
) -> list[Surge]:
    """Return each theme's surge, if it has one, in the window with the strongest evidence."""
    found = [
        Surge(theme, began, customers, usual, minutes)
        for theme, began, customers, minutes in busy_windows(settings, recent, now)
        if customers
        >= settings.times_usual
        * (usual := traffic.usual(theme, now, minutes * 60, settings.usual_days))
    ]
    found.sort(key=lambda surge: (-surge.p_value, surge.customers))
    return list(
        {surge.theme: surge for surge in found if surge.p_value <= settings.chance}.values()
    )


def customers_needed(settings: IncidentSettings, usual: float) -> int:
    """Return the fewest customers that make a surge."""
    least = max(settings.customers, ceil(settings.times_usual * usual))
    return next(n for n in count(least) if Surge("", 0, n, usual, 0).p_value <= settings.chance)


def busy_windows(
    settings: IncidentSettings, recent: Sequence[Arrival], now: float
) -> Iterator[tuple[str, float, int, int]]:
    """Yield (theme, first arrival, customers, minutes) for each window with enough customers."""
    for minutes in settings.window_minutes:
        by_theme = defaultdict(list)
        for each in recent:
            if now - minutes * 60 < each.at <= now:
                by_theme[each.theme].append(each)
        for theme, arrivals in by_theme.items():
            if (customers := len({each.customer for each in arrivals})) >= settings.customers:
                yield theme, min(arrivals).at, customers, minutes


def _at_this_hour(times: Sequence[float], days: Sequence[int], start: float, end: float) -> float:
    """Return the mean count for the same window on these earlier days."""
    # An hour more each side steadies the figure, and covers a change of the clocks.
    spans = [(start - _HOUR - day * _DAY, min(start, end + _HOUR - day * _DAY)) for day in days]
    seconds = sum(last - first for first, last in spans)
    return sum(_count(times, *span) for span in spans) * (end - start) / seconds if spans else 0


def _count(times: Sequence[float], after: float, until: float) -> int:
    return bisect_right(times, until) - bisect_right(times, after)
