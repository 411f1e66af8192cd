"""Erasing one person. Cut off anywhere, it can be run again."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass

from firstread.intake.mail.headers import ADDRESS
from firstread.llm.usage import Book
from firstread.server.accounts.models import AuditEntry
from firstread.server.backup.archive import REPLACED, UNPACKING
from firstread.server.db import is_postgresql
from firstread.server.db.locks import REVIEW, locked, write_transaction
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
from firstread.server.tickets.events import erase_replies
from firstread.server.tickets.models import (
    StoredMessage,
    StoredTicket,
    TicketEvent,
)
from firstread.server.tickets.repeats import earliest_by_device, recount
from firstread.tables.table import WORKBOOK_SUFFIXES

_LISTED = 50


def leftovers_of(held: Holdings) -> Iterator[str]:
    mentions = held.mention.search
    tickets: set[int] = set()
    others: set[int] = set()
    rows = StoredMessage.objects.values_list("pk", "ticket_id", "data", "reason")
    for number, ticket, *cells in rows.iterator():
        if any(map(mentions, cells)):
            (tickets if ticket else others).add(ticket or number)
    # Reasons and answers, those that were replaced included.
    snapshots = TicketEvent.objects.values_list("ticket_id", "snapshot").iterator()
    tickets |= {number for number, snapshot in snapshots if mentions(snapshot)}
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
    with write_transaction():
        # Again, since mail may have come meanwhile.
        counts = _delete(held := holdings_of(who), by)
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


def _delete(held: Holdings, by: str) -> dict[str, int]:
    rows, own = _messages(held), set(held.tickets)
    replied_to = {row.ticket_id for row in rows if row.ticket_id} - own
    numbers = [row.pk for row in rows]
    models = forget([*own, *replied_to], numbers)
    tickets = StoredTicket.objects
    for part in in_chunks(numbers):
        StoredMessage.objects.filter(pk__in=part).delete()
    gone: list[StoredTicket] = []
    for part in in_chunks(held.tickets):
        gone += tickets.filter(pk__in=part).only("device", "received")
        tickets.filter(pk__in=part).delete()
    for number in replied_to:
        erase_replies(tickets.get(pk=number), by)
    recount(earliest_by_device(gone))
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
