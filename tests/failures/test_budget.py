from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from firstread.failures.budget import Budget, Policy
from firstread.failures.errors import CallError, NotCalledError, Tier, http_error
from firstread.failures.state import Ledger

DOWN, BUSY, WRONG, BAD_KEY = (http_error(status, {}) for status in (503, 429, 400, 401))


@pytest.fixture
def alerts():
    return []


@pytest.fixture
def budget(clock, alerts):
    """Each one is as a new process would make it."""
    policy = Policy(max_failures=2)
    return lambda account="a": Budget("mail", account, Ledger(), alerts.append, policy, clock)


def fail(budget, error, meanwhile=lambda: None):
    """Returns the number of attempts."""
    attempts = []

    def attempt():
        attempts.append(meanwhile())
        raise error

    with pytest.raises((CallError, NotCalledError)):
        budget.call(attempt)
    return len(attempts)


def history():
    return [(report.count, report.action) for report in reversed(Ledger().reports())]


def test_an_operational_failure_backs_off_and_is_suppressed(budget, clock, alerts, caplog):
    assert fail(budget(), DOWN) == 3
    first, second = clock.sleeps
    assert 0.5 <= first < second
    assert (history(), alerts, caplog.text) == ([(1, "suppressed")], [], "")


def test_a_wrong_request_is_tried_once(budget, clock):
    assert (fail(budget(), WRONG), clock.sleeps) == (1, [])


def test_passing_the_count_escalates_and_clears_the_record(budget, clock, alerts, caplog):
    began = clock.now()
    for _ in range(6):
        fail(budget(), DOWN)
    assert history() == [(1, "suppressed"), (2, "suppressed"), (3, "escalated")] * 2
    assert began < alerts[0].first_seen < alerts[0].at < alerts[1].first_seen
    assert caplog.text.count("mail.unavailable") == 2


def test_passing_the_window_escalates_and_clears_the_record(budget, clock):
    fail(budget(), DOWN)
    clock.advance(minutes=61)
    fail(budget(), DOWN)
    fail(budget(), DOWN)
    assert history() == [(1, "suppressed"), (2, "escalated"), (1, "suppressed")]


def test_each_kind_of_failure_has_its_own_count(budget):
    for error in (DOWN, BUSY, DOWN, BUSY):
        fail(budget(), error)
    assert [count for count, _ in history()] == [1, 1, 2, 2]


def test_a_service_rests_after_it_escalates(budget, clock):
    one = budget()
    assert [fail(one, DOWN) for _ in range(4)] == [3, 3, 3, 0]
    clock.advance(seconds=31)
    assert one.call(lambda: "back") == "back"


def test_slow_failures_earn_a_long_rest_at_once(budget, clock):
    fail(one := budget(), DOWN, lambda: clock.advance(seconds=20))
    clock.advance(minutes=9)
    assert fail(one, DOWN) == 0
    clock.advance(minutes=2)
    assert one.call(lambda: "back") == "back"


def test_one_slow_failure_among_successes_earns_no_rest(budget, clock):
    one = budget()
    fail(one, DOWN, lambda: (clock.advance(seconds=20), one.call(list), clock.advance(seconds=1)))
    assert one.call(lambda: "open") == "open"


def test_a_bad_key_pauses_its_account_in_every_process_for_an_hour(budget, clock, alerts):
    assert [fail(budget(), BAD_KEY) for _ in range(2)] == [1, 0]
    assert [alert.action for alert in alerts] == ["paused and escalated"]
    assert budget("other").call(lambda: "open") == "open"
    clock.advance(minutes=61)
    assert budget().call(lambda: "open") == "open"


def test_a_failed_write_halts_at_once(budget, alerts):
    one, full = budget(), CallError("disk_full", Tier.DATA_INTEGRITY)
    assert [fail(one, full) for _ in range(2)] == [1, 0]
    assert (history(), len(alerts)) == ([(1, "halted and escalated")], 1)


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda data: b"rubbish " * 99, id="corrupt"),
        # SQLite will not write a file of a later version. Unlike a file mode, that stops root too.
        pytest.param(lambda data: data[:18] + b"\x09" + data[19:], id="read-only"),
    ],
)
def test_an_unusable_state_file_halts_and_escalates_once(budget, own_home, alerts, spoil):
    Ledger().reports()
    (state := own_home / "state.sqlite3").write_bytes(spoilt := spoil(state.read_bytes()))
    fail(one := budget(), DOWN)
    assert fail(one, DOWN) == 0
    (alert,) = alerts
    assert (alert.tier, state.read_bytes()) == ("data_integrity", spoilt)
    assert str(state) in alert.detail


def test_the_state_file_may_be_deleted_under_a_running_process(budget, own_home):
    fail(one := budget(), DOWN)
    (own_home / "state.sqlite3").unlink()
    assert one.call(lambda: "open") == "open"


def test_retry_after_may_be_a_date_or_nonsense():
    date = format_datetime(datetime.now(UTC) + timedelta(days=1), usegmt=True)
    assert http_error(429, {"retry-after": date}).retry_after > 80_000
    assert http_error(429, {"retry-after": "soon"}).retry_after is None
