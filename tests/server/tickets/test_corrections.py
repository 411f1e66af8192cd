import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from firstread.errors import InputError
from firstread.message import Record
from firstread.server.tickets.actions import ConflictError, confirm, correct, force
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.server.tickets.spam import mark_as_spam, restore


def test_repeat_counts_follow_a_correction(submit):
    first, _, third = (submit(serial="MX4-1", received=f"2026-09-0{day}").ticket for day in "123")
    assert (third.queue, third.ticket.repeat_count) == ("FIELD_SWAP", 3)
    correct(first.pk, first.revision, "ana", {"issue_category": "integration"})
    third = StoredTicket.objects.get(pk=third.pk)
    assert (third.queue, third.ticket.repeat_count) == ("TIER1_REMOTE", 2)
    assert third.first_ticket.decision.queue == "FIELD_SWAP"


def test_the_second_of_two_agents_is_told_and_overwrites_nothing(submit):
    seen = submit().ticket
    confirm(seen.pk, seen.revision, "ana")
    with pytest.raises(ConflictError, match="ana"):
        correct(seen.pk, seen.revision, "ben", {"issue_category": "integration"})
    assert StoredTicket.objects.get(pk=seen.pk).theme == "connectivity"


def three_on_one_device(submit):
    return [submit(serial="MX4-1", received=f"2026-09-0{day}").ticket for day in "234"]


def count_of(stored):
    return StoredTicket.objects.get(pk=stored.pk).ticket.repeat_count


def test_counts_follow_spam_and_its_restore_which_brings_back_the_same_ticket(submit):
    first, _, third = three_on_one_device(submit)
    reply = submit(serial="MX4-1", parent_id=first.ref, received="2026-09-05")
    mark_as_spam(first.pk, None, "ana")
    assert count_of(third) == 2
    back = restore(first.messages.first().pk, "ben")
    assert (back.status, back.ticket, back.ticket.due_at) == ("routed", first, first.due_at)
    assert StoredMessage.objects.get(pk=reply.pk).status == "reply"
    assert count_of(third) == 3


def test_counts_follow_a_reply_that_changes_the_theme(submit):
    first, _, third = three_on_one_device(submit)
    submit(parent_id=first.ref, issue_category="tamper_or_security", received="2026-09-05")
    assert count_of(third) == 2


def test_a_correction_counts_even_if_the_ticket_is_in_the_history(submit):
    submit("history", id="T-2", serial="MX4-1", received="2026-09-02")
    first, _, third = three_on_one_device(submit)
    assert count_of(third) == 3
    correct(first.pk, None, "ana", {"issue_category": "integration"})
    assert count_of(third) == 2


def test_a_late_arrival_is_counted_by_the_old_rules_and_moves_nothing_confirmed(submit, own_desk):
    own_desk()
    _, second, third = three_on_one_device(submit)
    confirm(third.pk, None, "ana")
    own_desk(("repeat_at_least: 3", "repeat_at_least: 9"))
    submit(serial="MX4-1", received="2026-09-01")
    now = StoredTicket.objects.get(pk=second.pk)
    assert (now.queue, now.desk_version) == ("FIELD_SWAP", second.desk_version)
    assert count_of(third) == 3


def test_agreeing_with_the_reader_keeps_how_sure_it_was(submit):
    stored = submit(confidence=0.7).ticket
    stored = correct(stored.pk, None, "ana", {"issue_category": "connectivity"})
    assert stored.first_ticket.case.reading.confidence == 0.7


def test_a_plan_that_the_desk_lacks_is_refused(submit):
    with pytest.raises(InputError, match="unknown plan"):
        correct(submit().ticket.pk, None, "ana", record=Record(plan="gold"))


def test_held_mail_is_restored_once_and_on_its_original_clock(submit):
    twin = submit(received="2026-09-01T09:00").ticket
    held = submit(received="2026-09-01T09:00", **{"from": "mailer-daemon@example.invalid"})
    assert held.status == "held"
    assert restore(held.pk, "ana").ticket.due_at == twin.due_at
    with pytest.raises(ConflictError):
        restore(held.pk, "ben")


def at_once(count, work):
    barrier = threading.Barrier(count)

    def run(number):
        barrier.wait()
        try:
            return work(number)
        except ConflictError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def test_of_many_agents_at_once_exactly_one_succeeds(submit):
    seen = submit().ticket
    results = at_once(6, lambda number: confirm(seen.pk, seen.revision, f"agent{number}"))
    (winner,) = filter(None, results)
    assert StoredTicket.objects.get().confirmed_by == winner.confirmed_by


def test_imports_of_one_file_at_once_double_nothing(table, imported):
    row = {"serial": "MX4-1", "received": "2026-09-01", "issue_category": "connectivity"}
    path = table("tickets.jsonl", [row | {"body": f"Report {n}."} for n in range(20)])
    at_once(4, lambda _: imported(path))
    assert [count_of(each) for each in StoredTicket.objects.order_by("pk")] == [*range(1, 21)]


def test_a_reason_with_half_a_character_is_stored(submit):
    stored = force(submit().ticket_id, None, "ana", "BILLING", "They asked \ud83d\0")
    assert stored.forced_because == "They asked"
