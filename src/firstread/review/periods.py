"""The periods that a review covers, and their tickets."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, format_value
from firstread.review.grades import Grader
from firstread.review.tickets import PastTicket
from firstread.util.statistics import Rate

_WEEKDAYS = range(5)
# Misses are pooled over at most this many months.
MONTHS_POOLED = 3
MOST_SINCE = 10_000


@dataclass(frozen=True)
class Window:
    """The span of time that counts as one month."""

    month: str
    """Its name, as YYYY-MM."""
    start: datetime
    end: datetime
    """The first moment that is outside it."""

    @classmethod
    def of_month(cls, month: str, zone: tzinfo) -> "Window":
        if not (found := re.fullmatch(r"((?:19|2[01])\d\d)-(0?[1-9]|1[0-2])", month.strip())):
            raise InputError(f"cannot read the month {month[:40]!r}; write it like 2026-09")
        start = datetime(int(found[1]), int(found[2]), 1, tzinfo=zone)
        return cls(f"{start:%Y-%m}", start, (start + timedelta(days=31)).replace(day=1))

    def __contains__(self, moment: datetime) -> bool:
        return self.start <= moment < self.end

    def working_days(self, spec: DeskSpec) -> list[date]:
        """Return the working days by the default plan's calendar, or else Monday to Friday."""
        first = self.start.astimezone(spec.zone).date()
        last = (self.end - timedelta(microseconds=1)).astimezone(spec.zone).date()
        days = [first + timedelta(days=n) for n in range((last - first).days + 1)]
        if calendar := spec.calendars.get(spec.plans[spec.default_plan].calendar or ""):
            return [d for d in days if calendar.week[d.weekday()] and d not in calendar.holidays]
        return [day for day in days if day.weekday() in _WEEKDAYS]


@dataclass(frozen=True)
class Period:
    """A window and the tickets that were received in it."""

    window: Window
    tickets: Sequence[PastTicket]
    intake_days: Collection[date]
    """The days, in the desk's time zone, on which intake is known to have worked."""
    since: Sequence[PastTicket] = ()
    """The newest tickets from after the window, which may show that a change is out of date."""


def months_needed(spec: DeskSpec) -> int:
    """Return how many periods a review looks at, its own included."""
    return max(MONTHS_POOLED, spec.review.floors.empty_months)


def calendar_windows(spec: DeskSpec, month: str) -> list[Window]:
    """Return that month and the earlier ones that its review needs, newest first."""
    windows = [Window.of_month(month, spec.zone)]
    while len(windows) < months_needed(spec):
        windows.append(Window.of_month(f"{windows[-1].start - timedelta(days=1):%Y-%m}", spec.zone))
    return windows


class Month:
    """A period with its tickets sorted into the desk's present themes."""

    def __init__(self, spec: DeskSpec, period: Period) -> None:
        self.window, self.tickets = period.window, period.tickets
        self.desk_version, self._spec, self._since = spec.version, spec, period.since
        self.revealed = Grader(spec, period.tickets).revealed
        working = period.window.working_days(spec)
        self.intake = Rate.among(day in period.intake_days for day in working)
        """On how many of the working days intake worked."""
        self.by_theme: dict[str, list[PastTicket]] = {theme: [] for theme in spec.themes}
        """Refusals are not here. A merged theme's tickets are under the theme that took them."""
        self.unclassified: list[PastTicket] = []
        self.unknown_themes: Counter[str] = Counter()
        homes = {value: spec.current_theme(value) for value in spec.main.domain}
        for ticket in period.tickets:
            if ticket.theme not in homes and ticket.theme is not None:
                self.unknown_themes[format_value(ticket.theme)] += 1
            elif ticket.decision.queue == spec.refusal or (home := homes.get(ticket.theme)) is None:
                self.unclassified.append(ticket)
            else:
                self.by_theme[home].append(ticket)

    @cached_property
    def since(self) -> "Month":
        """The tickets from after this month, sorted in the same way."""
        after = Window(self.window.month, self.window.end, self.window.end)
        return Month(self._spec, Period(after, self._since, ()))

    @property
    def intake_worked(self) -> bool:
        """Whether intake worked on enough days for a low volume to mean anything."""
        return self.intake.count > 0 and 2 * self.intake.count >= self.intake.of
