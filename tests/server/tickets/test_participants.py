"""Who may write in a thread, and when a reply is a ticket of its own."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

import firstread
from firstread.server.desks.live import live
from firstread.server.learning.examples import confirmations
from firstread.server.tickets.actions import OutcomeUpdate, confirm, record_outcome
from firstread.server.tickets.events import replay
from firstread.server.tickets.models import StoredTicket
from firstread.util.progress import Progress

START = datetime.now(UTC).replace(microsecond=0) - timedelta(days=1)
DEE, JO, AGENT = "dee@cafe.example", "jo@books.example", "ana@cadence.example.invalid"
DESK = "support@cadence.example.invalid"
INVOICE = "Please send a copy of our August invoice, as the monthly fee looks wrong."
WIFI = "The handheld keeps dropping off the wifi and has no signal, so it is offline."
SKIMMER = "There is a skimmer on the terminal, and the tamper seal is broken."


def mail(number, sender, body, subject="Re: August invoice", answers=(1,), cc=""):
    references = " ".join(f"<m{each}@x>" for each in answers)
    return (
        f"From: {sender}\nTo: {DESK}\nCc: {cc}\nSubject: {subject}\nMessage-ID: <m{number}@x>\n"
        f"Date: {format_datetime(START + timedelta(hours=number))}\n"
        + (f"References: {references}\n" if answers else "")
        + f"\n{body}\n"
    )


OPENING = mail(1, DEE, INVOICE, "August invoice", (), cc=f'"Books, Jo" <{JO}>')


@pytest.fixture
def send(tmp_path, imported, exported):
    """Stores mails one by one, checks that `route` groups them alike, and returns the lines."""
    live.open("payments", "keywords", Progress())
    paths = []

    def run(*mails, compare=True):
        for text in mails:
            paths.append(path := tmp_path / f"{len(paths) + 1}.eml")
            path.write_text(text)
            imported(path)
        lines = exported()
        if compare:
            routed = firstread.load_desk().route_many(paths, reader="keywords")
            grouped = [(line["status"], line["parent_id"]) for line in lines]
            assert grouped == [(each.status, each.parent_id) for each in routed]
        assert all(replay(each) == each.ticket for each in StoredTicket.objects.all())
        return lines

    return run


@pytest.mark.parametrize(("sender", "status"), [(JO, "reply"), ("eve@else.example", "routed")])
def test_only_someone_who_was_copied_joins_the_thread(send, sender, status):
    assert send(OPENING, mail(2, sender, "I need that invoice too."))[1]["status"] == status


def test_an_agents_answer_joins_the_thread_and_is_not_read(send):
    send(OPENING, mail(2, AGENT, f"Dee, please check this: {SKIMMER}", cc=DEE))
    stored = StoredTicket.objects.get()
    assert (stored.queue, stored.has_unread_reply) == ("BILLING", False)
    assert stored.first_response_at == START + timedelta(hours=2)
    confirm(stored.pk, None, "ana")
    (confirmed,) = confirmations(live.current.spec).tickets
    assert "skimmer" not in confirmed.example.text


def test_an_agents_note_to_the_desk_alone_is_put_to_a_person(send):
    send(OPENING, mail(2, AGENT, "She rang: this is urgent."))
    stored = StoredTicket.objects.get()
    assert (stored.has_unread_reply, stored.first_response_at) == (True, None)


def test_an_agents_answer_to_a_resolved_ticket_opens_no_other(send):
    (line,) = send(OPENING)
    record_outcome(line["number"], None, "ana", OutcomeUpdate(resolved=True))
    send(mail(2, AGENT, "It is attached.", cc=DEE), compare=False)
    assert StoredTicket.objects.get().state == "resolved"


def test_on_an_internal_desk_those_who_ask_are_read(send):
    asker, copied = "al@cadence.example.invalid", "bo@cadence.example.invalid"
    opening = mail(1, asker, INVOICE, "August invoice", (), cc=copied)
    assert send(opening, mail(2, copied, SKIMMER))[1]["queue"] == "FRAUD_RISK"


@pytest.mark.parametrize(
    ("subject", "body", "status"),
    [
        ("Handheld offline", WIFI, "routed"),
        ("Re: August invoice", f"Thanks. On a separate note: {WIFI}", "routed"),
        ("Re: Handheld offline", WIFI, "routed"),
        ("Re: August invoice", f"By the way: {WIFI}", "routed"),
        ("Re: August invoice", SKIMMER, "reply"),
        ("Re: [Case 81] We have your request", WIFI, "reply"),
        ("Still waiting", f"Another thing. {INVOICE}", "reply"),
        ("Any news", "Hello, has anyone seen this?", "reply"),
    ],
)
def test_a_reply_is_a_new_ticket_only_if_it_is_plainly_a_new_matter(send, subject, body, status):
    _, second = send(OPENING, mail(2, DEE, body, subject))
    assert (second["status"], second["parent_id"]) == (status, "1.eml")


def test_a_new_matter_has_its_own_clock_and_replies_and_both_pages_link(send, signed_in):
    old, new, to_new, to_old = send(
        OPENING,
        mail(2, DEE, WIFI, "Handheld offline"),
        mail(3, DEE, "Any news?", "Re: Handheld offline", answers=(1, 2)),
        mail(4, DEE, "And that invoice?"),
    )
    assert (old["queue"], new["queue"]) == ("BILLING", "TIER1_REMOTE")
    assert new["due_at"] > old["due_at"]
    assert (to_new["number"], to_old["number"]) == (new["number"], old["number"])
    for one, other in ((old, new), (new, old)):
        page = signed_in().get(f"/tickets/{one['number']}").text
        assert f'<a href="/tickets/{other["number"]}">' in page
