from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firstread.desk.schema import DeskSpec
from firstread.rules.clock import due_at

OFFICE = {"hours": {"mon-fri": "09:00-17:00"}}
ENGLAND = OFFICE | {"holidays": {"country": "GB", "subdivision": "ENG"}}
MINUTE = timedelta(minutes=1)


def due(calendar, received, hours):
    spec = DeskSpec.model_validate(
        {
            "name": "clock",
            "timezone": "Europe/London",
            "main_fact": "topic",
            "facts": {"topic": {"values": {"any": None}}},
            "queues": {"all": None},
            "refusal": "refused",
            "priorities": ["only"],
            "calendars": {"open": calendar} if calendar else {},
            "plans": {"plan": {"calendar": "open" if calendar else None}},
            "default_plan": "plan",
            "queue_rules": [],
            "priority_rules": [],
        }
    )
    return due_at(spec, "plan", received, hours)


CASES = {
    "clocks go back": (None, "2026-10-25T00:30+01:00", "2026-10-25T03:30+00:00"),
    "clocks go forward": (None, "2027-03-28T00:30+00:00", "2027-03-28T05:30+01:00"),
    "bank holiday": (ENGLAND, "2026-08-28T16:00+01:00", "2026-09-01T12:00+01:00"),
    "due at closing": (OFFICE, "2026-09-04T13:00+01:00", "2026-09-04T17:00+01:00"),
    "arrives at closing": (OFFICE, "2026-09-04T17:00+01:00", "2026-09-07T13:00+01:00"),
    "lunch": (
        {"hours": {"mon-fri": "09:00-12:00, 13:00-17:00", "sat,sun": "closed"}},
        "2026-09-08T11:00+01:00",
        "2026-09-08T16:00+01:00",
    ),
    "to 23:59": (
        {"hours": {"mon-sun": "00:00-23:59"}},
        "2026-09-08T22:00+01:00",
        "2026-09-09T02:00+01:00",
    ),
    "abroad": (
        OFFICE | {"timezone": "America/New_York"},
        "2026-09-08T09:00+01:00",
        "2026-09-08T18:00+01:00",
    ),
}


@pytest.mark.parametrize(("calendar", "received", "expected"), CASES.values(), ids=CASES)
def test_four_hours_fall_due_by_the_calendar(calendar, received, expected):
    assert due(calendar, datetime.fromisoformat(received), 4).isoformat("T", "minutes") == expected


# Each shift as a desk writes it, and as pairs of hours from the midnight that begins its day.
SHIFTS = {
    "09:00-17:00": [(9, 17)],
    "08:30-12:00, 13:00-18:00": [(8.5, 12), (13, 18)],
    "22:00-06:00": [(22, 30)],
    "00:00-24:00": [(0, 24)],
    "00:00-23:59": [(0, 24)],
    "00:00-00:00": [(0, 24)],
    "00:00-06:00, 18:00-23:59": [(0, 6), (18, 24)],
}
DAYS = {"mon-fri": {0, 1, 2, 3, 4}, "fri-mon": {4, 5, 6, 0}, "mon-sun": set(range(7))}


def stepped(received, minutes, zone, days, spans, holidays):
    """Walks real minutes, and counts those at which the wall clock shows the desk open."""
    now = received
    while minutes:
        local = now.astimezone(zone)
        hour = local.hour + local.minute / 60
        minutes -= any(
            opens <= hour + 24 * back < closes
            for back in (0, 1)
            if (day := local.date() - timedelta(days=back)).weekday() in days
            and day not in holidays
            for opens, closes in spans
        )
        now += MINUTE
    return now


@settings(derandomize=True, max_examples=120)
@given(
    friday=st.sampled_from(
        [date(2026, 10, 23), date(2026, 10, 30), date(2027, 3, 26), date(2026, 10, 2)]
    ),
    offset=st.integers(0, 3 * 48).map(lambda halves: halves * 30) | st.integers(0, 3 * 1440),
    quarters=st.integers(1, 64),
    zone=st.sampled_from(["Europe/London", "America/New_York", "Australia/Lord_Howe"]),
    days=st.sampled_from(list(DAYS)),
    shift=st.sampled_from(list(SHIFTS)),
    days_off=st.sets(st.integers(0, 4), max_size=2),
)
def test_business_hours_agree_with_counting_each_minute(
    friday, offset, quarters, zone, days, shift, days_off
):
    received = datetime(friday.year, friday.month, friday.day, tzinfo=UTC) + offset * MINUTE
    holidays = [friday + timedelta(days=day) for day in days_off]
    calendar = {"hours": {days: shift}, "timezone": zone, "holidays": {"dates": holidays}}
    expected = stepped(received, quarters * 15, ZoneInfo(zone), DAYS[days], SHIFTS[shift], holidays)
    assert due(calendar, received, quarters / 4).astimezone(UTC) == expected
