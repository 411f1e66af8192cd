"""Erasing one person. Cut off anywhere, it can be run again."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.db import transaction

from firstread.intake.mail.headers import ADDRESS
from firstread.llm.usage import Book
from firstread.message import Message
from firstread.server.accounts.models import AuditEntry
from firstread.server.backup.archive import REPLACED, UNPACKING
from firstread.server.db import is_postgresql
from firstread.server.db.locks import REVIEW, locked
from firstread.server.db.queries import in_chunks
from firstread.server.db.scrub import scrub
from firstread.server.db.startup import database_path, locked_data_folder
from firstread.server.desks import readers
from firstread.server.desks.customers import customers_changed
from firstread.server.desks.live import live
from firstread.server.judge.findings import delete_findings
from firstread.server.learning.services import forget
from firstread.server.privacy.examples import forget_review_examples, prune_examples
from firstread.server.privacy.holdings import Holdings, holdings_of, untagged
from firstread.server.tickets.models import (
    TICKET_JSON,
    EarlierDecision,
    StoredMessage,
    StoredTicket,
)
from firstread.server.tickets.recounting import recount
from firstread.server.tickets.standing import add_to_thread, words_of
from firstread.tables.table import WORKBOOK_SUFFIXES
from firstread.tickets.ticket import Ticket

_LISTED = 50


def leftovers_of(held: Holdings) -> Iterator[str]:
    mentions = held.mention.search
    tickets: set[int] = set()
    others: set[int] = set()
    rows = StoredMessage.objects.values_list("pk", "ticket_id", "data", "reason")
    for number, ticket, *cells in rows.iterator():
        if any(map(mentions, cells)):
            (tickets if ticket else others).add(ticket or number)
    for table in (
        StoredTicket.objects.values_list("pk", "forced_because", "outcome"),
        EarlierDecision.objects.values_list("of_id", "standing"),
    ):
        tickets |= {number for number, *notes in table.iterator() if mentions(str(notes))}
    if tickets:
        yield f"other people's tickets that mention them: {_listed(tickets)}"
    if others:
        yield f"other people's held or duplicate messages that mention them: {_listed(others)}"
    desk = live.current.folder
    for path in (*desk.tables("customers"), *desk.tables("history")):
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            yield f"{path}, which was not searched"
        elif mentions(path.read_bytes().replace(b"\0", b"").decode(errors="replace")):
            yield f"{path}, which names them, and is yours to edit"
    if is_postgresql() and database_path().exists():
        yield f"{database_path()}, the store from before PostgreSQL; delete it"
    for kept in sorted(database_path().parent.glob(f"{REPLACED}*")):
        yield f"{kept}, which a restore set aside; delete it"


def _listed(numbers: set[int]) -> str:
    shown = ", ".join(map(str, sorted(numbers)[:_LISTED]))
    return shown + (f" and {len(numbers) - _LISTED:,} more" if len(numbers) > _LISTED else "")


def unsay(stored: StoredTicket, erased: Sequence[Message]) -> None:
    """Call it once their messages are deleted. The decisions stand, without their words."""
    rows = sorted(stored.messages.all(), key=lambda row: (row.status != "routed", row.received))
    thread = [row.matched_message for row in rows]
    ours = {paragraph for message in thread for paragraph in message.text.split("\n\n")}
    theirs = {paragraph for message in erased for paragraph in message.text.split("\n\n")} - ours
    said = " ".join(ours).casefold()

    def without_them(ticket: Ticket) -> str:
        case = ticket.case
        text = "\n\n".join(part for part in case.text.split("\n\n") if part not in theirs)
        relied_on = tuple(words for words in case.reading.relied_on if words.casefold() in said)
        case = replace(case, text=text, reading=replace(case.reading, relied_on=relied_on))
        return TICKET_JSON.dump_json(replace(ticket, case=case)).decode()

    for earlier in list(stored.earlier.all()):
        # The database refuses an update, so that only erasure can rewrite history.
        stored.earlier.filter(pk=earlier.pk).delete()
        earlier.standing = without_them(earlier.ticket)
        earlier.save(force_insert=True)
    stored.standing = without_them(stored.ticket)
    if thread:
        stored.words = words_of(replace(thread[0], record=stored.ticket.case.record))
    for reply in thread[1:]:
        add_to_thread(stored, reply)
    stored.revision += 1
    stored.save()


@dataclass(frozen=True, slots=True)
class Erased:
    counts: dict[str, int]
    unreached: list[str]
    """What is known to hold something of theirs still."""


def erase(who: str, by: str) -> Erased:
    # A review that is under way has read their tickets, and may yet make examples of them.
    with locked(REVIEW, wait=True):
        return _erase(who, by)


def _erase(who: str, by: str) -> Erased:
    # The copies go first: once the messages are gone, nothing says what to look for.
    held = holdings_of(who)
    said = [row.message for row in _messages(held) if row.data]
    pruned = prune_examples(live.current.folder, said, held.mention)
    if pruned.rows and is_postgresql():
        readers.keep_model_files(readers.OWN_PREFIX, [])
    pruned.rows += forget_review_examples(
        StoredTicket.objects.filter(pk__in=part) for part in in_chunks(held.tickets)
    )
    answers = Book().forget_answers() if said or held.findings else 0
    with transaction.atomic():
        # Again, since mail may have come meanwhile.
        counts = _delete(held := holdings_of(who))
        counts |= {"examples": pruned.rows, "cached_llm_answers": answers}
        AuditEntry.add(by, "person erased", None, **counts)
    unreached = [*pruned.unreached, *leftovers_of(held)]
    with locked_data_folder() as folder:
        for abandoned in folder.glob(f"{UNPACKING}*"):
            shutil.rmtree(abandoned)
    if not scrub(rewrite=True):
        where = "the tables' free space" if is_postgresql() else "the write-ahead log"
        unreached.append(f"{where}, which an export or backup is using; erase again")
    return Erased(counts, unreached)


def _messages(held: Holdings) -> list[StoredMessage]:
    """A thread goes whole with its ticket, since the replies quote it."""
    rows = StoredMessage.objects
    found = [row for part in in_chunks(held.messages) for row in rows.filter(pk__in=part)]
    found += [row for part in in_chunks(held.tickets) for row in rows.filter(ticket__in=part)]
    return list({row.pk: row for row in found}.values())


def _delete(held: Holdings) -> dict[str, int]:
    rows, own = _messages(held), set(held.tickets)
    replies: dict[int, list[Message]] = defaultdict(list)
    for row in rows:
        if row.ticket_id and row.ticket_id not in own:
            replies[row.ticket_id].append(row.message)
    numbers = [row.pk for row in rows]
    models = forget([*own, *replies], numbers)
    tickets = StoredTicket.objects
    for part in in_chunks(numbers):
        StoredMessage.objects.filter(pk__in=part).delete()
    since: dict[str, datetime] = {}
    for part in in_chunks(held.tickets):
        for device, received in tickets.filter(pk__in=part).values_list("device", "received"):
            since[device] = min(received, since.get(device, received))
        tickets.filter(pk__in=part).delete()
    for number, erased in replies.items():
        unsay(tickets.get(pk=number), erased)
    recount(since)
    _delete_customer_rows(held)
    return {
        "tickets": len(own),
        "messages": len(numbers),
        "customer_rows": len(held.customer_rows),
        "findings": delete_findings(held.findings),
        "learned_models": models,
    }


def _delete_customer_rows(held: Holdings) -> None:
    """A row that lists a colleague too loses only this person's address."""
    for row in held.customer_rows:
        listed = ADDRESS.findall(str(row.cells.get("email") or ""))
        others = [address for address in listed if untagged(address) not in held.addresses]
        if others and not held.customer_key:
            row.cells["email"] = ", ".join(others)
            row.save()
        else:
            row.delete()
    if held.customer_rows:
        customers_changed()
