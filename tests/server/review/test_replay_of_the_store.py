import json

import pytest

from firstread.server.accounts.models import AuditEntry
from firstread.server.db.models import Setting
from firstread.server.desks.live import live
from firstread.server.tickets.actions import correct, force
from firstread.server.tickets.models import StoredTicket
from firstread.util.progress import Progress

TO_A_VAN = "queue: BILLING", "queue: FIELD_SWAP"


@pytest.fixture
def past(submit):
    submit(issue_category="billing_or_account", body="My invoice <b>is wrong</b>")
    correct(submit().ticket_id, None, "sam", {"issue_category": "billing_or_account"})
    force(submit(issue_category="unclear").ticket_id, None, "sam", "PAYMENTS_OPS", "they rang")
    submit(id="first", received="2026-09-01T09:00Z", **{"from": "dee@example.invalid"})
    reply = {"from": "dee@example.invalid", "in_reply_to": "first", "taking_payments": False}
    assert submit(received="2026-09-01T15:00Z", **reply).status == "reply"
    submit(plan=None, customer_id=None)
    submit("history", received="2026-08-01T09:00Z")


def test_an_export_replayed_under_its_own_desk_moves_nothing(past, cli, tmp_path):
    (ledger := tmp_path / "ledger.jsonl").write_text(cli("export").stdout)
    for source in (["--ledger", ledger], ["--against", "recorded"]):
        report = json.loads(cli("replay", *source, "--format", "json").stdout)
        assert (report["tickets"], report["moved"], report["notes"]) == (6, 0, [])


def test_replaying_an_edit_of_the_served_desk_does_not_put_it_in_service(
    past, cli, tmp_path, payments_rules
):
    (tmp_path / "desk.yaml").write_text(payments_rules)
    live.open(str(tmp_path), "given", Progress())
    (tmp_path / "desk.yaml").write_text(payments_rules.replace(*TO_A_VAN))
    before = [list(model.objects.values()) for model in (Setting, StoredTicket, AuditEntry)]
    report = json.loads(cli("replay", "--desk", tmp_path, "--format", "json").stdout)
    assert (report["moved"], report["counts"]["costly_added"]) == (2, 2)
    assert before == [list(m.objects.values()) for m in (Setting, StoredTicket, AuditEntry)]
