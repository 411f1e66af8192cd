import json

import pytest

from firstread.failures.budget import Budget
from firstread.failures.errors import CallError, http_error
from firstread.failures.state import Ledger


@pytest.fixture
def failed(clock):
    for status in (503, 401):

        def attempt(status=status):
            raise http_error(status, {})

        with pytest.raises(CallError):
            Budget("mail", "a", Ledger(), clock=clock).call(attempt)


def test_no_failures_is_said_in_words(run):
    assert run("failures") == (0, "No outside call has failed.\n", "")


def test_failures_are_listed_newest_first_with_the_pause(failed, run):
    _, out, _ = run("failures")
    assert out.index("mail.bad_key") < out.index("mail.unavailable") < out.index("Paused after")


def test_json_gives_signal_tier_attempts_and_action(failed, run):
    report = json.loads(run("failures", "--format", "json")[1])["failures"][1]
    told = [report[name] for name in ("signal", "tier", "attempts", "action")]
    assert told == ["mail.unavailable", "operational", 3, "suppressed"]


def test_resume_lifts_the_pause_and_keeps_the_reports(failed, run):
    listed = json.loads(run("failures", "--resume", "--format", "json")[1])
    assert (len(listed["failures"]), listed["pauses"]) == (2, [])


def test_a_read_only_state_file_can_be_listed(failed, run, own_home):
    data = (state := own_home / "state.sqlite3").read_bytes()
    state.write_bytes(data[:18] + b"\x09" + data[19:])
    assert "mail.bad_key" in run("failures")[1]


def test_a_corrupt_state_file_is_named(run, own_home):
    (own_home / "state.sqlite3").write_text("rubbish " * 99)
    code, _, err = run("failures")
    assert code == 2
    assert "state.sqlite3" in err
