import pytest
from django.utils import timezone
from typer.testing import CliRunner

from firstread.cli import app
from firstread.connectors.http import AskedToWaitError
from firstread.failures.errors import CallError
from firstread.server.sync.history import HelpdeskHistory
from firstread.server.sync.history_file import write_history
from firstread.server.sync.history_import import import_history
from firstread.server.sync.status import agreement
from firstread.server.tickets.models import StoredTicket
from firstread.starter import start_desk
from firstread.util.progress import Progress
from tests.server.sync.fakes import HELPDESK, OFFLINE, OUTAGE


@pytest.fixture
def past(helpdesk, configured):
    for number, group in enumerate(["Support", "Support", "Accounts", "Inbox"]):
        id = helpdesk.open(f"{OFFLINE} Card 4111 1111 1111 1111, till {number}.", 9, group=group)
        helpdesk.say(id, "We replaced the SIM.")
        helpdesk.edit(id, closed_at=timezone.now())
    return HelpdeskHistory(configured["help"], Progress())


def test_an_import_that_is_cut_off_goes_on_and_keeps_the_group_and_outcome(helpdesk, past):
    helpdesk.before["fetch"] = [None, None, OUTAGE]
    with pytest.raises(CallError):
        import_history(past)
    assert [import_history(past), import_history(past), helpdesk.calls.count("fetch")] == [2, 0, 5]
    assert {(t.state, t.outcome["answer"]) for t in StoredTicket.objects.all()} == {
        ("history", "We replaced the SIM.")
    }
    assert {t.events.earliest("pk").actor for t in StoredTicket.objects.all()} == {"help"}
    rate = agreement("help", HELPDESK, in_history=True).rate
    assert (rate.count, rate.of) == (2, 4)


def test_an_import_sits_out_a_rate_limit(helpdesk, past):
    helpdesk.before["changed_after"] = [AskedToWaitError(0)]
    assert import_history(past) == 4


def test_a_table_is_resumed_masked_and_scored_as_it_is(helpdesk, past, tmp_path):
    table = tmp_path / "past.csv"
    helpdesk.before["fetch"] = [None, OUTAGE]
    with pytest.raises(CallError):
        write_history(past, table)
    done = write_history(past, table)
    assert (done.rows, done.without_a_queue, helpdesk.calls.count("fetch")) == (3, 1, 5)
    assert "4111 1111" not in table.read_text() and not StoredTicket.objects.exists()
    scored = CliRunner().invoke(app, ["eval", str(table), "--reader", "keywords"])
    assert scored.exit_code == 0, scored.stderr
    assert "66.7%" in scored.stdout


def test_with_no_mapping_a_table_starts_a_desk_of_the_helpdesks_groups(past, tmp_path):
    past.configured.settings = HELPDESK.model_copy(update={"queues": {}})
    write_history(past, table := tmp_path / "past.jsonl")
    spec = start_desk(tmp_path / "desk", examples=table).spec
    assert {"Support", "Accounts", "Inbox"} <= spec.queues.keys()
