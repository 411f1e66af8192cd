from datetime import date

import pytest

from firstread.desk.folder import read_desk
from firstread.desk.sections import ReviewSettings
from firstread.errors import DeskError, InputError
from firstread.review.grades import Grader
from firstread.review.periods import Window
from firstread.review.tickets import PastTicket
from firstread.tickets.ledger import RoutedFields
from firstread.tickets.ticket import Outcome
from tests.review.desks import NOW

PAYMENTS, INBOX = read_desk("payments").spec, read_desk("inbox").spec


def ended(**outcome):
    return PastTicket(RoutedFields(reading={}, queue="").ticket("T", NOW), "", Outcome(**outcome))


@pytest.mark.parametrize(
    ("outcome", "grades"),
    [
        ({"lost": True}, ("P1", "critical")),
        ({"remedy": "cancellation", "exchanges": 9}, ("P1", "critical")),
        ({"remedy": "named"}, ("P2", "high")),
        ({"at_risk": True}, ("P2", "high")),
        ({"exchanges": 4}, ("P2", "high")),
        ({"exchanges": 3}, ("P3", "normal")),
        ({"exchanges": 1, "answer": "Hold the green key."}, ("P3", "normal")),
        ({"exchanges": 1, "answer": "See https://example.invalid/keys"}, ("P3", "low")),
        ({"exchanges": 2, "answer": "https://example.invalid/keys"}, ("P3", "normal")),
        ({"hours_to_resolve": 1}, (None, "low")),
    ],
)
def test_an_outcome_reveals_the_grade_in_the_desks_table(outcome, grades):
    ticket = ended(**outcome)
    assert tuple(Grader(spec, [ticket]).revealed(ticket) for spec in (PAYMENTS, INBOX)) == grades


@pytest.mark.parametrize(("hours", "slow"), [(range(40), 2), ([3] * 40, 0), (range(19), 0)])
def test_only_the_slowest_twentieth_is_slow(hours, slow):
    tickets = [ended(exchanges=1, hours_to_resolve=each) for each in hours]
    assert list(map(Grader(PAYMENTS, tickets).revealed, tickets)).count("P2") == slow


@pytest.mark.parametrize("spec", [PAYMENTS, INBOX])
def test_a_desk_with_no_table_gets_the_usual_one(spec):
    assert ReviewSettings().table(spec.priorities) == spec.review.grades


def test_a_table_may_name_only_the_desks_priorities(payments):
    payments.edit("grade: P3", "grade: P4")
    with pytest.raises(DeskError, match="unknown priority 'P4'"):
        read_desk(payments.folder)


def test_what_cannot_change_a_routing_leaves_the_version_alone(payments):
    before = read_desk(payments.folder).spec.version
    payments.edit("tolerance: 0.15", "tolerance: 0.3")
    payments.edit("priority: P3\n", "priority: P3\n    locked: true\n    confirmed: 2026-01-05\n")
    assert read_desk(payments.folder).spec.version == before


def test_a_month_runs_by_the_desks_clock():
    window = Window.of_month("2026-10", PAYMENTS.zone)
    assert window.start.isoformat() == "2026-10-01T00:00:00+01:00"
    assert window.end.isoformat() == "2026-11-01T00:00:00+00:00"
    assert window.working_days(PAYMENTS)[-1] == date(2026, 10, 30)
    with pytest.raises(InputError, match="like 2026-09"):
        Window.of_month("2026-13", PAYMENTS.zone)
