"""Keeping the past tickets that a new desk will learn from."""

import hashlib
from collections.abc import Sequence

from django.utils import timezone

from firstread.desk.unlabelled import MOST_UNLABELLED, row_of, wording_of
from firstread.errors import InputError
from firstread.intake.inputs import Intake, Item
from firstread.labelling.tickets import worth_keeping
from firstread.message import Failure, Message
from firstread.parts.own_words import cut_together
from firstread.server.config import retention_period
from firstread.server.db.locks import write_transaction
from firstread.server.db.queries import in_chunks
from firstread.server.setup.models import Setup, SetupTicket, SetupUpload
from firstread.server.setup.progress import AbandonedError, StoredProgress
from firstread.server.setup.themes import themes_for
from firstread.starter import blank_spec
from firstread.tables.table import TableOptions
from firstread.util.text import pluralize

_PROBLEMS_SHOWN = 3


def new_intake() -> Intake:
    """Return an intake for when there is no desk yet."""
    now = timezone.now().replace(microsecond=0)
    return Intake(blank_spec(), now, TableOptions(date_order="dmy"))


def keep_tickets(
    upload: SetupUpload,
    items: Sequence[Item],
    progress: StoredProgress,
    labelled: Sequence[tuple[Message, str]] = (),
) -> None:
    """Store what is worth learning from, and mark the upload as done.

    Raises InputError if nothing is, or if the labels cannot be themes.
    """
    period, now = retention_period(), timezone.now()

    def is_recent(message: Message) -> bool:
        return not period or message.received >= now - period

    cut = cut_together([message for message, _ in labelled])
    pairs = [(m, label) for m, (_, label) in zip(cut, labelled, strict=True) if is_recent(m)]
    recent = [item for item in items if isinstance(item, Failure) or is_recent(item)]
    if expired := len(items) + len(labelled) - len(recent) - len(pairs):
        progress.note(f"Left out: {expired:,} older than this server keeps tickets for.")
    try:
        unlabelled = worth_keeping(recent, progress)
    except InputError:
        if not pairs:
            raise
        unlabelled = []
    with write_transaction():
        if not SetupUpload.objects.filter(pk=upload.pk).exists():
            raise AbandonedError
        _store(upload, unlabelled, pairs, progress)
        upload.rows.all().delete()
        finish(upload, SetupUpload.State.DONE, progress)


def _store(
    upload: SetupUpload,
    unlabelled: Sequence[Message],
    labelled: Sequence[tuple[Message, str]],
    progress: StoredProgress,
) -> None:
    themes = themes_for([label for _, label in labelled])
    # Where only a few rows have a label, those may be the easy ones.
    is_fair = len(labelled) >= len(unlabelled)
    new: dict[str, SetupTicket] = {}
    for message, label in (*labelled, *((each, "") for each in unlabelled)):
        if wording := wording_of(message.text):
            ticket = SetupTicket(upload=upload, cells=row_of(message), text=message.text)
            ticket.digest = hashlib.sha256(wording.encode()).hexdigest()
            ticket.received, ticket.theme = message.received, themes.get(label)
            ticket.came_labelled, ticket.is_random = bool(label), bool(label) and is_fair
            new.setdefault(ticket.digest, ticket)
    tickets = SetupTicket.objects
    for digests in in_chunks([digest for digest, ticket in new.items() if ticket.theme]):
        tickets.filter(digest__in=digests, theme=None).delete()
    if copies := new.keys() & set(tickets.values_list("digest", flat=True)):
        progress.note(f"Left out: {len(copies):,} that you had brought before.")
    tickets.bulk_create((t for digest, t in new.items() if digest not in copies), batch_size=500)
    waiting = tickets.filter(theme=None).order_by("-received", "-pk")
    if oldest := list(waiting.values_list("pk", flat=True)[MOST_UNLABELLED:]):
        progress.note(f"Only the newest {MOST_UNLABELLED:,} unlabelled tickets are kept.")
    for numbers in in_chunks(oldest):
        tickets.filter(pk__in=numbers).delete()


def finish(
    upload: SetupUpload, state: SetupUpload.State, progress: StoredProgress, problem: str = ""
) -> None:
    """Store how reading an upload ended, with what there is to say about it."""
    notes = [*upload.notes, *progress.notes]
    if count := len(progress.problems):
        listed = "; ".join(progress.problems[:_PROBLEMS_SHOWN])
        notes.append(f"{pluralize(count, 'item')} could not be read, such as: {listed}.")
    SetupUpload.objects.filter(pk=upload.pk).update(state=state, notes=notes, problem=problem)
    Setup.changed()
