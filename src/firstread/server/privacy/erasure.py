"""Erases one person, and lists what it could not erase. If cut off, it can be run again."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass

from firstread.llm.usage import UsageLog
from firstread.server.accounts.models import AuditEntry
from firstread.server.backup.archive import REPLACED, UNPACKING
from firstread.server.db import is_postgresql
from firstread.server.db.locks import REVIEW_LOCK, named_lock, write_transaction
from firstread.server.db.queries import in_chunks
from firstread.server.db.scrub import scrub
from firstread.server.db.startup import database_path, locked_data_folder
from firstread.server.desks.customers import customers_changed
from firstread.server.desks.files import desk_of
from firstread.server.desks.versions import latest
from firstread.server.judge.findings import delete_findings
from firstread.server.learning.services import forget
from firstread.server.privacy.desk import erase_from_desk, ids_of
from firstread.server.privacy.personal_data import PersonalData, find_personal_data
from firstread.server.privacy.rows import Purge
from firstread.server.tickets.events import erase_replies
from firstread.server.tickets.models import StoredMessage, StoredTicket, TicketEvent
from firstread.server.tickets.repeats import earliest_by_device, recount
from firstread.tables.table import WORKBOOK_SUFFIXES
from firstread.util.addresses import ADDRESS, untagged

_MAX_LISTED = 50


@dataclass(frozen=True, slots=True)
class Erased:
    counts: dict[str, int]
    """How many were deleted, of each kind of thing."""
    leftovers: list[str]
    """What is known to hold something of theirs still."""


def erase(who: str, by: str) -> Erased:
    """Erase a mail address or a customer id from the store, the models and the desk's tables."""
    # A review that is under way has read their tickets, and may yet make examples of them.
    with named_lock(REVIEW_LOCK, wait=True):
        return _erase(who, by)


def _erase(who: str, by: str) -> Erased:
    # The copies go first: once the messages are gone, nothing says what to look for.
    person = find_personal_data(who)
    said = [row.message for row in _messages(person) if row.data]
    tickets = (StoredTicket.objects.filter(pk__in=part) for part in in_chunks(person.tickets))
    purge = Purge({id for part in tickets for id in ids_of(part)}, person)
    purge.add_messages(said)
    pruned = erase_from_desk(purge, by)
    answers = UsageLog().forget_answers() if said or person.findings or pruned.rows else 0
    with write_transaction():
        # Again, since mail may have come meanwhile.
        counts = _delete(person := find_personal_data(who), by)
        counts |= {"examples": pruned.rows, "cached_llm_answers": answers}
        counts["learned_models"] += pruned.models
        AuditEntry.add(by, "person erased", None, **counts)
    leftovers = [*pruned.leftovers, *_leftovers(person)]
    with locked_data_folder() as folder:
        for abandoned in folder.glob(f"{UNPACKING}*"):
            shutil.rmtree(abandoned)
    if not scrub(rewrite=True):
        where = "the tables' free space" if is_postgresql() else "the write-ahead log"
        leftovers.append(f"{where}, which an export or backup is using; erase again")
    return Erased(counts, leftovers)


def _messages(person: PersonalData) -> list[StoredMessage]:
    """Return their messages, and all replies on their tickets, since those quote them."""
    rows = StoredMessage.objects
    found = [row for part in in_chunks(person.messages) for row in rows.filter(pk__in=part)]
    found += [row for part in in_chunks(person.tickets) for row in rows.filter(ticket__in=part)]
    return list({row.pk: row for row in found}.values())


def _delete(person: PersonalData, by: str) -> dict[str, int]:
    rows, own = _messages(person), set(person.tickets)
    replied_to = {row.ticket_id for row in rows if row.ticket_id} - own
    numbers = [row.pk for row in rows]
    models = forget([*own, *replied_to], numbers)
    tickets = StoredTicket.objects
    for part in in_chunks(numbers):
        StoredMessage.objects.filter(pk__in=part).delete()
    gone: list[StoredTicket] = []
    for part in in_chunks(person.tickets):
        gone += tickets.filter(pk__in=part).only("device", "received")
        tickets.filter(pk__in=part).delete()
    for number in replied_to:
        erase_replies(tickets.get(pk=number), by)
    recount(earliest_by_device(gone))
    _delete_customer_rows(person)
    return {
        "tickets": len(own),
        "messages": len(numbers),
        "customer_rows": len(person.customer_rows),
        "findings": delete_findings(person.findings),
        "learned_models": models,
    }


def _delete_customer_rows(person: PersonalData) -> None:
    """Delete their customer rows. One that lists a colleague too loses only their address."""
    for row in person.customer_rows:
        listed = ADDRESS.findall(str(row.cells.get("email") or ""))
        others = [address for address in listed if untagged(address) not in person.addresses]
        if others and not person.customer_key:
            row.cells["email"] = ", ".join(others)
            row.save()
        else:
            row.delete()
    if person.customer_rows:
        customers_changed()


def _leftovers(person: PersonalData) -> Iterator[str]:
    """Yield a phrase for each place that still names them, or may."""
    mentions = person.mention.search
    tickets: set[int] = set()
    others: set[int] = set()
    rows = StoredMessage.objects.values_list("pk", "ticket_id", "data", "reason", "match")
    for number, ticket, *cells in rows.iterator():
        if any(map(mentions, cells)):
            (tickets if ticket else others).add(ticket or number)
    # Reasons, answers and earlier customers, those that were replaced included.
    events = TicketEvent.objects.values_list("ticket_id", "snapshot", "data", "actor")
    tickets |= {number for number, *cells in events.iterator() if any(map(mentions, cells))}
    if tickets:
        yield f"other people's tickets that mention them: {_listed(tickets)}"
    if others:
        yield f"other people's held or duplicate messages that mention them: {_listed(others)}"
    desk = desk_of(latest())
    for path in (*desk.tables("customers"), *desk.tables("history")):
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            yield f"{desk.home / path.name}, which was not searched"
        elif person.is_named_in(path.read_bytes()):
            yield f"{desk.home / path.name}, which names them, and is yours to edit"
    if is_postgresql() and database_path().exists():
        yield f"{database_path()}, the store from before PostgreSQL; delete it"
    for kept in sorted(database_path().parent.glob(f"{REPLACED}*")):
        yield f"{kept}, which a restore set aside; delete it"


def _listed(numbers: set[int]) -> str:
    shown = ", ".join(map(str, sorted(numbers)[:_MAX_LISTED]))
    return shown + (
        f" and {len(numbers) - _MAX_LISTED:,} more" if len(numbers) > _MAX_LISTED else ""
    )
