"""The `calendars` of a desk file: business hours and holidays."""

import re
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from firstread.desk.fields import Section, as_list

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SPAN = re.compile(r"(\d{1,2}):([0-5]\d)\s*[-–]\s*(\d{1,2}):([0-5]\d)")
_MINUTES_A_DAY = 24 * 60

# Opening and closing, in minutes after the midnight that begins the day.
Span = tuple[int, int]


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"unknown time zone {name!r}; use a name like Europe/London") from None
    return name


ZoneName = Annotated[str, AfterValidator(_known_zone)]


def _weekday(name: str) -> int:
    name = name.strip().lower()
    for number, day in enumerate(_DAYS):
        if len(name) >= 3 and day.startswith(name):
            return number
    raise ValueError(f"unknown day {name!r}; write days like mon, mon-fri or sat,sun")


def _weekdays(written: str) -> list[int]:
    days = []
    for part in written.split(","):
        start, _, end = part.partition("-")
        first, last = _weekday(start), _weekday(end or start)
        days += [(first + offset) % 7 for offset in range((last - first) % 7 + 1)]
    return days


def _span(written: str) -> Span:
    if match := _SPAN.fullmatch(written.strip()):
        open_hour, open_minute, close_hour, close_minute = map(int, match.groups())
        opens, closes = open_hour * 60 + open_minute, close_hour * 60 + close_minute
        # 9:00-5:00 is an office's day, though it would read as a shift of twenty hours.
        if len(match[3]) == 1 and 0 < close_hour < open_hour <= 12:
            meant = f"{open_hour:02}:{match[2]}-{close_hour + 12}:{match[4]}"
            raise ValueError(f"write the hours {written!r} on the 24-hour clock, as in {meant}")
        # Many forms cannot take 24:00, so people close the day at 23:59 or at 00:00.
        if closes in (0, _MINUTES_A_DAY - 1):
            closes = _MINUTES_A_DAY
        if opens < _MINUTES_A_DAY >= closes and opens != closes:
            return opens, closes if closes > opens else closes + _MINUTES_A_DAY
    raise ValueError(f"cannot read the hours {written!r}; write them like 09:00-17:00")


def as_spans(written: object) -> object:
    """Return a day's hours as a list, from a list, comma-separated text or "closed"."""
    if written in (None, "closed"):
        return ()
    return written.split(",") if isinstance(written, str) else as_list(written)


def _day(written: object) -> date:
    try:
        return date.fromisoformat(str(written))
    except ValueError:
        raise ValueError(f"{str(written)!r} is no date; write it like 2026-12-25") from None


Day = Annotated[date, BeforeValidator(_day)]


def _week(hours: dict[str, tuple[str, ...]]) -> tuple[tuple[Span, ...], ...]:
    week: list[list[Span]] = [[] for _ in _DAYS]
    for days, spans in hours.items():
        for day in _weekdays(days):
            week[day] += map(_span, spans)
    return tuple(tuple(sorted(spans)) for spans in week)


def _check_hours(hours: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    week = _week(hours)
    if not any(week):
        raise ValueError("the calendar is never open, so its clocks would never run")
    # Monday comes round twice, to catch a Sunday night that runs into it.
    timeline = [
        (day * _MINUTES_A_DAY + opens, day * _MINUTES_A_DAY + closes, day % 7)
        for day in range(8)
        for opens, closes in week[day % 7]
    ]
    for (_, closes, _), (opens, _, day) in pairwise(timeline):
        if opens < closes:
            raise ValueError(f"the hours overlap on {_DAYS[day].title()}")
    return hours


class Holidays(Section):
    country: str | None = None
    subdivision: str | None = None
    dates: Annotated[tuple[Day, ...], BeforeValidator(as_list)] = ()

    @cached_property
    def _public(self) -> dict[date, str]:
        if self.country is None:
            return {}
        import holidays

        # Codes are upper case, but the library also knows some places by name.
        place = self.subdivision
        place = place.upper() if place and len(place) <= 3 else place
        return holidays.country_holidays(self.country.upper(), subdiv=place)

    @model_validator(mode="after")
    def _known_place(self) -> Self:
        if self.subdivision and not self.country:
            raise ValueError("a subdivision needs its country")
        # The days that all four nations share leave out Easter Monday and the August holiday.
        if (self.country or "").upper() in ("GB", "GBR", "UK") and not self.subdivision:
            raise ValueError("the UK's holidays need a subdivision: ENG, NIR, SCT or WLS")
        try:
            self._public  # noqa: B018
        except NotImplementedError as error:
            raise ValueError(f"{error}; use ISO codes, such as GB and ENG") from None
        return self

    def __contains__(self, day: date) -> bool:
        return day in self.dates or day in self._public


class Calendar(Section):
    hours: Annotated[
        dict[str, Annotated[tuple[str, ...], BeforeValidator(as_spans)]],
        AfterValidator(_check_hours),
    ]
    timezone: ZoneName | None = None
    holidays: Holidays = Field(default_factory=Holidays)

    @cached_property
    def week(self) -> tuple[tuple[Span, ...], ...]:
        """Each weekday's open spans, from Monday."""
        return _week(self.hours)
