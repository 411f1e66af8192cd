import io
import json

import pytest
from django.db import connection
from django.utils import timezone

from firstread.llm.usage import UsageLog
from firstread.reading import Call
from firstread.server.accounts.models import AuditEntry
from firstread.server.desks.customers import directory_of, replace_customers
from firstread.server.desks.live import live
from firstread.server.desks.models import LearnedReader
from firstread.server.tickets.actions import correct
from firstread.server.tickets.events import replaced_decisions, replay
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.tables.table import TableOptions
from firstread.util.progress import Progress

ADDRESS = "quokka@zanzibar.invalid"
WORDS = "The xylophonist unplugged our terminal again on Friday,\nso it is offline."
CUSTOMERS = f"""customer_id,email,plan,device_family,serial
CM-77,{ADDRESS},priority,MX-40,MX4-777777
CM-770,other@example.invalid,priority,MX-40,MX4-2
"""


@pytest.fixture
def theirs(submit, imported):
    """A corrected ticket with a reply, a duplicate and a held message, among other people's."""
    replace_customers(live.current.spec, CUSTOMERS.encode(), TableOptions(), Progress(), "ana")
    them = {"from": ADDRESS, "customer_id": None, "serial": None, "received": "2026-09-01"}
    for _ in range(10):
        submit(customer_id="CM-770")
    stored = submit(body=WORDS, **them).ticket
    assert submit(body=WORDS, **them).status == "duplicate"
    submit(body="The xylophonist is back.", parent_id=stored.ref, **them)
    bounce = f"From: {ADDRESS}\nAuto-Submitted: auto-replied\nSubject: Out of office\n"
    bounce += "MIME-Version: 1.0\n\nI am away until Monday. Ask the xylophonist."
    assert imported(io.BytesIO(bounce.encode())).statuses == {"held": 1}
    return correct(stored.pk, None, "ana", {"issue_category": "integration"})


@pytest.mark.parametrize("who", [ADDRESS.upper(), "cm 77"])
def test_erasure_leaves_no_byte_of_them(who, theirs, command, files_holding, store):
    UsageLog().remember(timezone.now(), "key-of-their-text", Call("model", "{}", 1, None, None))
    LearnedReader.objects.create(outcome="adopted", file="one", ticket_numbers=[theirs.pk])
    (store / "learned").mkdir()
    (store / "learned" / "one.npz").write_text("xylophonist")
    traces = ("quokka", "zanzibar", "xylophon", "777777", "key-of-their-text")
    assert all(map(files_holding, traces))
    # As a running server would, this keeps the write-ahead log from going with the last close.
    server = connection.copy()
    server.cursor().execute("SELECT count(*) FROM firstread_storedticket").fetchall()
    result = command("person", "erase", who, "--yes")
    assert result.exit_code == 0, result.output
    assert "backups" in result.stdout
    assert [trace for trace in traces if files_holding(trace)] == []
    server.close()
    assert StoredMessage.objects.count() == StoredTicket.objects.count() == 10
    assert AuditEntry.objects.last().detail["messages"] == 4
    assert not directory_of(live.current).at_address(ADDRESS)
    if connection.vendor == "sqlite":
        connection.cursor().execute(
            "INSERT INTO ticket_search (ticket_search, rank) VALUES ('integrity-check', 1)"
        )


def test_nothing_is_erased_without_a_yes(theirs, command):
    assert "--yes" in str(command("person", "erase", ADDRESS).exception)
    assert command("person", "erase", "nobody@example.invalid", "--yes").exit_code == 1
    assert "name a mail address" in str(command("person", "erase", " ", "--yes").exception)
    assert StoredMessage.objects.count() == 14


def test_their_reply_goes_from_a_colleagues_ticket_which_stays(submit, command, files_holding):
    stored = submit(**{"from": "boss@example.invalid"}).ticket
    submit(body=WORDS, parent_id=stored.ref, taking_payments=False, **{"from": ADDRESS})
    correct(stored.pk, None, "ana", {"issue_category": "integration"})
    assert command("person", "erase", ADDRESS, "--yes").exit_code == 0
    assert not files_holding("xylophon")
    stored = StoredTicket.objects.get()
    assert (stored.priority, replay(stored)) == ("P1", stored.ticket)
    assert len(list(replaced_decisions(stored.events.order_by("pk")))) == 2


def test_erasure_says_what_it_could_not_reach(theirs, submit, command, store):
    other = submit(body=f"Offline. Copy in\n{ADDRESS} please.").ticket
    (store / "replaced-1").mkdir()
    result = command("person", "erase", ADDRESS, "--yes")
    assert result.exit_code == 1
    assert f"tickets that mention them: {other.pk}." in result.stdout
    assert "replaced-1" in result.stdout


def test_their_rows_go_from_the_desks_examples_and_no_other_byte(theirs, own_desk, command):
    folder = own_desk()
    ours = {"text": "It is offline.", "issue_category": "connectivity"}
    line = json.dumps(ours) + "\n"
    (folder / "examples.jsonl").write_text(json.dumps(ours | {"text": WORDS}) + "\n" + line)
    (folder / "examples.json").write_text(json.dumps([ours | {"text": WORDS.upper()}, ours]))
    head, tail = 'text;issue_category\r\n"Two\nlines";integration\r\n', "Last;integration\r\n"
    (folder / "translations.csv").write_bytes(f'{head}"Hi. {WORDS}";integration\r\n{tail}'.encode())
    assert "examples 3" in command("person", "erase", ADDRESS, "--yes").stdout
    assert (folder / "examples.jsonl").read_text() == line
    assert json.loads((folder / "examples.json").read_text()) == [ours]
    assert (folder / "translations.csv").read_bytes() == (head + tail).encode()


def test_an_export_has_all_of_theirs_and_nobody_elses(theirs, command):
    printed = command("person", "export", ADDRESS).stdout
    found = json.loads(printed)
    assert [line["status"] for line in found["messages"]] == [
        "routed",
        "duplicate",
        "reply",
        "held",
    ]
    assert found["messages"][0]["earlier"][0]["reading"]["issue_category"] == "connectivity"
    assert found["customer_rows"][0]["serial"] == "MX4-777777"
    assert "CM-770" not in printed


@pytest.mark.parametrize("stored", ["bücher.test", "bu\u0308cher.test", "xn--bcher-kva.test"])
@pytest.mark.parametrize("typed", ["Jan@BÜCHER.test", "jan@xn--bcher-kva.test"])
def test_an_accented_domain_is_erased_in_any_form(stored, typed, submit, command):
    listed = f"customer_id,email,plan\nCM-9,jan@{stored},priority\n"
    replace_customers(live.current.spec, listed.encode(), TableOptions(), Progress(), "ana")
    submit(**{"from": "jan@bücher.test"})
    # 0.1.0 stored a sender as it was written.
    for model in (StoredMessage, StoredTicket):
        model.objects.update(sender=f"jan@{stored}")
    other = submit(body=f"Please ask jan@{stored} about it.").ticket
    result = command("person", "erase", typed, "--yes")
    assert list(StoredTicket.objects.values_list("pk", flat=True)) == [other.pk]
    assert "tickets that mention them" in result.stdout
    assert not directory_of(live.current).at_address(typed)
