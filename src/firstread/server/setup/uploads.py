"""Where past tickets come from: uploaded files, their tables once confirmed, and mailboxes.

Files are read on a thread of the process that received them. A job could reach them only through
the database or the disk, and nothing is stored there until it is masked.
"""

import threading
from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from firstread.connectors import imap
from firstread.connectors.config import Configured
from firstread.connectors.imap.mailbox import ImapMailbox
from firstread.errors import InputError
from firstread.intake.inputs import Item
from firstread.masking import mask
from firstread.message import Message
from firstread.server.db.locks import write_transaction
from firstread.server.db.scrub import scrub
from firstread.server.setup import files, tables
from firstread.server.setup.files import File
from firstread.server.setup.models import Setup, SetupRow, SetupUpload, SetupVectors
from firstread.server.setup.progress import AbandonedError, StoredProgress, describe_problem
from firstread.server.setup.tickets import finish, keep_tickets, new_intake
from firstread.server.sync import mailboxes
from firstread.server.sync.models import StoredMailbox
from firstread.server.sync.poller import read_fetched
from firstread.server.sync.registry import registry

State = SetupUpload.State
MOST_MAILS = 2_000
_LOOK_BACK = timedelta(days=365)


def receive(setup: Setup, received: Sequence[File]) -> None:
    """Start reading the files. Raises InputError at once if one is plainly of no use."""
    for file in received:
        files.check(file)
    name = received[0].name + (f" and {len(received) - 1:,} more" if received[1:] else "")
    upload = SetupUpload.objects.create(setup=setup, name=name, state=State.READING)
    Setup.changed()
    threading.Thread(target=_read, args=(upload, received), name="upload", daemon=True).start()


def _read(upload: SetupUpload, received: Sequence[File]) -> None:
    progress = StoredProgress(SetupUpload.objects.filter(pk=upload.pk))
    try:
        _read_files(upload, received, progress)
    except AbandonedError:
        pass
    except Exception as error:
        finish(upload, State.FAILED, progress, mask(describe_problem(error)))
    finally:
        connection.close()


def _read_files(upload: SetupUpload, received: Sequence[File], progress: StoredProgress) -> None:
    """Keep the messages, and make an upload of its own for each kind of table."""
    intake, found, others = new_intake(), list[File](), list[Item]()
    progress.start("Reading the messages")
    for file in files.unpacked(received):
        if file.is_table:
            found.append(file)
            continue
        for item in files.messages_in(intake, file):
            others.append(item)
            progress.advance()
    # Tables come first, since a finished upload is no longer watched.
    _keep_tables(upload, found, progress)
    if others or not found:
        keep_tickets(upload, others, progress)
    else:
        SetupUpload.objects.filter(pk=upload.pk).delete()


def _keep_tables(upload: SetupUpload, found: Sequence[File], watched: StoredProgress) -> None:
    """Tables with the same headings, such as an export for each month, are confirmed together."""
    alike: dict[frozenset[str], SetupUpload] = {}
    for file in found:
        progress = StoredProgress(SetupUpload.objects.filter(pk=upload.pk))
        try:
            rows, problem = tables.masked_rows(file, progress), "it has no rows under its headings"
        except InputError as error:
            rows, problem = [], mask(str(error))
        headings = tables.headings_of(rows)
        with write_transaction():
            watched.start("Keeping its rows")
            if rows and (table := alike.get(frozenset(headings))):
                table.refresh_from_db()
                table.name = f"{table.name.removesuffix(' and more')} and more"
            else:
                table = SetupUpload(setup_id=upload.setup_id, name=file.name, headings=headings)
                table.columns = tables.guess_columns(headings, rows) if rows else {}
                alike[frozenset(headings)] = table
            table.save()
            SetupRow.objects.bulk_create((SetupRow(upload=table, cells=r) for r in rows), 500)
            state = State.UNCONFIRMED if rows else State.FAILED
            finish(table, state, progress, "" if rows else problem)


@write_transaction()
def confirm_columns(upload: SetupUpload, columns: Mapping[str, str]) -> None:
    waiting = SetupUpload.objects.filter(pk=upload.pk, state=State.UNCONFIRMED)
    waiting.update(state=State.QUEUED, columns=upload.columns | dict(columns), problem="", task="")
    Setup.changed()


@write_transaction()
def add_mailbox(setup: Setup, name: str) -> None:
    """Have the past mail of a connected mailbox read, in place of any earlier try."""
    if not (configured := mailbox_named(name)):
        raise InputError("That mailbox is not connected.")
    assert isinstance(configured.settings, imap.Settings)
    shown = {"name": configured.settings.username, "setup": setup}
    again = {"state": State.QUEUED, "problem": "", "notes": [], "task": ""}
    SetupUpload.objects.update_or_create(connector=name, defaults=shown | again)
    Setup.changed()


def mailbox_named(name: str) -> Configured | None:
    """Return a mailbox of the store, which is not polled yet, or of connectors.yaml."""
    row = StoredMailbox.objects.filter(name=name).first()
    configured = mailboxes.configured_of(row) if row else registry.all().get(name)
    return configured if configured and isinstance(configured.settings, imap.Settings) else None


def remove(upload: SetupUpload, by: str) -> None:
    """Delete an upload with its tickets. A mailbox that was connected here is disconnected."""
    with write_transaction():
        if StoredMailbox.objects.filter(name=upload.connector, is_polled=False).exists():
            mailboxes.disconnect(upload.connector, by)
        SetupUpload.objects.filter(pk=upload.pk).delete()
        SetupVectors.objects.all().delete()
        Setup.changed()
    scrub(rewrite=False)


def read_queued() -> None:
    """Turn each confirmed table and each mailbox into tickets."""
    for upload in SetupUpload.objects.filter(state=State.QUEUED).order_by("pk"):
        progress = StoredProgress(SetupUpload.objects.filter(pk=upload.pk))
        try:
            (_read_mailbox if upload.connector else _read_table)(upload, progress)
        except AbandonedError:
            pass
        except Exception as error:
            problem = mask(describe_problem(error))
            if upload.connector:
                finish(upload, State.FAILED, progress, problem)
            else:
                # The lead may choose other columns, and this try's notes would then mislead.
                rows = SetupUpload.objects.filter(pk=upload.pk)
                rows.update(state=State.UNCONFIRMED, problem=problem)


def _read_table(upload: SetupUpload, progress: StoredProgress) -> None:
    rows = list(upload.rows.order_by("pk").values_list("cells", flat=True))
    labelled, others = list[tuple[Message, str]](), list[Item]()
    progress.start("Reading the tickets", len(rows))
    for item, label in tables.messages_of(new_intake(), upload.name, rows, upload.columns):
        progress.advance()
        if isinstance(item, Message) and label:
            labelled.append((item, label))
        else:
            others.append(item)
    keep_tickets(upload, others, progress, labelled)


def _read_mailbox(upload: SetupUpload, progress: StoredProgress) -> None:
    if not (configured := mailbox_named(upload.connector)):
        raise InputError("it is no longer connected")
    assert isinstance(configured.settings, imap.Settings)
    mailbox = ImapMailbox(configured.settings.model_copy(update={"since": None}), configured.budget)
    progress.start("Opening the mailbox")
    cursor, count = mailbox.cursor_before_newest(MOST_MAILS, timezone.now() - _LOOK_BACK)
    progress.start("Fetching the newest mail", count)
    intake, items, has_more = new_intake(), list[Item](), True
    while has_more:
        page = mailbox.fetch_after(cursor)
        items += (read_fetched(intake, upload.connector, mail) for mail in page.items)
        progress.advance(len(page.items))
        cursor, has_more = page.cursor, page.has_more and page.cursor != cursor
    keep_tickets(upload, items, progress)
