"""A seeded desk with office hours, quiet weekends, a Monday rush and days that vary."""

import random
from bisect import bisect_right

import pytest

from firstread.desk.sections import IncidentSettings
from firstread.server.incidents.surges import Arrival, Traffic, find_surges

HOUR, DAY = 3600, 86_400
SETTINGS = IncidentSettings()
THEMES = dict(zip("abcdefgh", (28, 20, 14, 12, 9, 7, 6, 4), strict=True))
HOURS = [0.1] * 7 + [1, 3, 5, 5, 4, 3, 3, 3, 3, 2, 2, 1, 1, 0.5, 0.3, 0.2, 0.1]
WEEKDAYS = (1.5, 1.1, 1, 1, 1.1, 0.5, 0.3)


def ordinary(a_month, days, seed):
    rng, count = random.Random(seed), a_month * days // 30
    busy = [WEEKDAYS[day % 7] * rng.lognormvariate(0, 0.2) for day in range(days)]
    drawn = zip(
        rng.choices(range(days), busy, k=count),
        rng.choices(range(24), HOURS, k=count),
        rng.choices(list(THEMES), THEMES.values(), k=count),
        strict=True,
    )
    return sorted(
        Arrival(day * DAY + (hour + rng.random()) * HOUR, theme, str(rng.randrange(a_month * 2)))
        for day, hour, theme in drawn
    )


def surges_at(now, arrivals, traffic):
    first, last = (bisect_right(arrivals, (at,)) for at in (now - 4 * HOUR, now))
    return find_surges(SETTINGS, arrivals[first:last], traffic, now)


def false_proposals(a_month, days, seed):
    arrivals = ordinary(a_month, days, seed)
    traffic = Traffic(arrivals)
    return {
        (surge.theme, now // DAY)
        for now in range(0, days * DAY, 600)
        for surge in surges_at(now, arrivals, traffic)
    }


@pytest.mark.parametrize("a_month", [200, 12_000])
def test_two_ordinary_months_from_an_empty_store_bring_hardly_a_proposal(a_month):
    assert len(false_proposals(a_month, 60, seed=1)) <= 1


@pytest.mark.parametrize(
    ("a_month", "theme", "customers", "hours"),
    [(200, "a", 7, 1), (200, "c", 7, 3), (12_000, "a", 60, 1), (12_000, "h", 15, 1)],
)
@pytest.mark.parametrize("day", [0, 30])
def test_an_outage_in_the_busiest_hours_is_found(a_month, theme, customers, hours, day):
    # A first day knows only that the theme dwarfs every other.
    customers = customers if day else (150 if a_month > 200 else 15)
    start, span = day * DAY + 10 * HOUR, hours * HOUR
    outage = [Arrival(start + span * n / customers, theme, f"x{n}") for n in range(customers)]
    arrivals = sorted(ordinary(a_month, 35, seed=2) + outage)
    found = surges_at(start + span, arrivals, Traffic(arrivals))
    assert [surge.theme for surge in found] == [theme]


def test_a_history_with_dates_but_no_times_does_not_make_a_morning_a_surge():
    arrivals = sorted(
        each._replace(at=each.at // DAY * DAY) if each.at < 28 * DAY else each
        for each in ordinary(12_000, 29, seed=3)
    )
    traffic = Traffic(arrivals)
    assert not any(
        surges_at(now, arrivals, traffic) for now in range(28 * DAY + 5 * HOUR, 29 * DAY, 600)
    )
