"""The first half of publishing: check a draft, run its cases, replay it and store it.

Every new version comes through `submit`. `served.py` then trains its reader and activates it.
"""

import filecmp
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.module_loading import import_string

from firstread.desk.diff import describe_changes
from firstread.desk.examples import fact_columns
from firstread.desk.files import (
    TRAINING_TABLES,
    Files,
    is_record,
    is_table,
    is_versioned,
    link_or_copy,
    list_files,
    scratch_copy,
    set_home,
    write_files,
)
from firstread.desk.folder import DESK_FILE, DeskFolder, read_desk
from firstread.desk.schema import DeskSpec
from firstread.desk.source import Mistake
from firstread.errors import DeskError, InputError, Problem
from firstread.readers.local.training.cache import DeskCache
from firstread.readers.local.training.encoders import main_encoder, multilingual_encoder
from firstread.review.drafts import Draft, Faults, find_faults
from firstread.review.folder import ChangeLog, moved_examples
from firstread.review.undone import restored_changes, undone_changes
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import named_lock, write_transaction
from firstread.server.desks import signals
from firstread.server.desks.files import (
    desk_of,
    files_changed,
    home_file,
    is_kept,
    manifest_of,
    store_files,
    versions_folder,
)
from firstread.server.desks.models import Publication
from firstread.server.desks.versions import in_use
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.table import Table, TableOptions
from firstread.tickets.ledger import RecordedTicket
from firstread.tickets.replay.engine import replay
from firstread.tickets.replay.report import Replay
from firstread.util.text import pluralize

Source = Publication.Source

# PostgreSQL takes a value of 1 GB, and is sent each byte as two.
MOST_FILE_BYTES = 400 * 2**20
# Publishing must be quick. A preview replays more.
_REPLAYED = 1_000
# A failing case is only noted in these, as in an edit to the folder: no form could mend it there.
_LENIENT = (Source.RESTORE, Source.ERASURE, Source.RETENTION)


class ConflictError(InputError):
    """Someone else changed the desk, and publishing this would undo their work."""


@dataclass(frozen=True)
class Preview:
    """What publishing a draft would do. It can be published if both lists of faults are empty."""

    problems: list[Problem] = field(default_factory=list)
    failing_cases: list[Mistake] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)
    replay: Replay | None = None
    spec: DeskSpec | None = None
    """None if the desk file does not load."""


def desk_lock(*, wait: bool = True) -> AbstractContextManager[bool]:
    """Hold this to add a version, or to sync the folder. Take it outside any transaction."""
    return named_lock("desk", wait=wait)


def past_tickets(since: datetime | None, most: int) -> Iterator[RecordedTicket]:
    answers: Sequence[tuple[object, Any]] = signals.past_tickets_wanted.send(
        None, since=since, most=most
    )
    return chain.from_iterable(tickets for _, tickets in answers)


def examine(base: Publication, files: Files, since: datetime | None, most: int) -> Preview:
    """Check and replay a draft, and store nothing."""
    old = Draft(desk_of(base))
    try:
        with _draft_of(old.folder, files, base.origin) as new:
            _correct_log(new, "")
            changed = _changed_files(old.folder, new.folder)
            faults = _faults(old, new, changed, Source.EDITOR)
            problems = [*faults.fatal, *new.folder.source.locate(faults.dead_rules)]
            has_gaps = any(each.file == str(new.folder.source.path) for each in faults.fatal)
            tickets = past_tickets(since, most)
            return Preview(
                _named(problems, new.folder.path),
                faults.failing_cases,
                _summary(old, new, changed),
                None if has_gaps else replay(tickets, new.rulebook, old.rulebook),
                new.spec,
            )
    except DeskError as error:
        return Preview(list(error.problems))


def submit(
    files: Files,
    *,
    by: str,
    source: str,
    whole: DeskFolder | None = None,
    origin: str | None = None,
    restored: Publication | None = None,
    problem: str = "",
    is_from_folder: bool = False,
) -> Publication:
    """Check, replay and store a new version, or raise DeskError. The caller holds `desk_lock`.

    `files` change the latest version, or else the `whole` desk that takes its place, which is
    known by its `origin`. If only records change, they join the latest version. With a `problem`,
    it is stored as failed.
    """
    base = in_use().first()
    old = Draft(desk_of(base)) if base else None
    start = whole or (old and old.folder)
    assert start, "the first version is a whole desk"
    origin = base.origin if base and origin is None else origin or ""
    # A mistake is named where the person can mend it.
    shown = home_file(origin) if is_from_folder else Path(DESK_FILE)
    with _draft_of(start, files, origin, shown) as new:
        applied = _correct_log(new, by, restored)
        changed = _changed_files(None if whole else start, new.folder)
        if base and not whole and not changed and not restored:
            return base
        if base and not whole and not restored and base.files and all(map(is_record, changed)):
            return _amend(base, new.folder)
        faults = _faults(old, new, None if whole else changed, source)
        mistakes = [*faults.dead_rules, *faults.failing_cases]
        refused = [] if is_from_folder or source in _LENIENT else new.folder.source.locate(mistakes)
        if faults.fatal or refused:
            raise DeskError([*faults.fatal, *refused])
        publication = _described(old, new, changed, is_whole=bool(whole))
        publication.summary = [
            *([f"Restored version {restored.number}."] if restored else ()),
            *publication.summary,
            *(f"It fails its check: {mistake.cause}." for mistake in mistakes),
            *(() if is_from_folder else _where_kept(start, origin, bool(whole))),
        ]
        publication.author, publication.source, publication.origin = by, source, origin
        publication.is_from_folder, publication.applied = is_from_folder, applied
        if problem:
            publication.state, publication.problem = Publication.State.FAILED, problem
        publication.files = manifest_of(new.folder.source.path)
        _share_models(start, new.folder)
        with write_transaction():
            _require_latest(base)
            store_files(new.folder.source.path, publication.files)
            return _save(publication)


def submit_built_in(desk: DeskFolder, *, by: str, source: str) -> Publication:
    """Store a version that is a built-in desk as it comes. The caller holds `desk_lock`."""
    base = in_use().first()
    old, new = Draft(desk_of(base)) if base else None, Draft(desk)
    _check_against_store(old, new, source)
    publication = _described(old, new, [], is_whole=True)
    publication.author, publication.source, publication.origin = by, source, desk.path.name
    with write_transaction():
        return _save(publication)


def resubmit(*, by: str, source: str, changed: list[str], summary: list[str]) -> None:
    """Store the latest version again, after rows were deleted from it, so that it is retrained."""
    like = in_use().values("origin", "text", "version", "files", "applied")[0]
    _save(Publication(**like, author=by, source=source, changed=changed, summary=summary))


@contextmanager
def _draft_of(
    desk: DeskFolder, files: Files, origin: str, shown: Path = Path(DESK_FILE)
) -> Iterator[Draft]:
    """Yield a scratch copy with the changes. A DeskError names its files as if beside `shown`."""
    if wrong := [Problem(n, None, why) for n in files if (why := _objection(n, files[n]))]:
        raise DeskError(wrong)
    with scratch_copy(desk, files, versions_folder()) as file:
        set_home(file.parent, home_file(origin).parent)
        try:
            for path in list_files(file).values():
                if path.stat().st_size > MOST_FILE_BYTES:
                    cause = f"larger than the limit of {MOST_FILE_BYTES:,} bytes"
                    raise DeskError([Problem(str(path), None, cause)])
            yield Draft(read_desk(file))
        except DeskError as error:
            raise DeskError(_named(error.problems, file.parent, shown)) from None


def _objection(name: str, content: bytes | None) -> str | None:
    if name == DESK_FILE and content is None:
        return "a desk cannot do without this file"
    if not (is_versioned(name) or is_record(name)):
        return "a desk has no file of this name; a table's is like examples-own.csv"
    return None


def _named(
    problems: Sequence[Problem], scratch: Path, shown: Path = Path(DESK_FILE)
) -> list[Problem]:
    def name_of(file: str) -> str:
        name = file.removeprefix(f"{scratch}{os.sep}")
        return str(shown if name == DESK_FILE else shown.parent / name)

    return [replace(problem, file=name_of(problem.file)) for problem in problems]


def _correct_log(draft: Draft, by: str, restored: Publication | None = None) -> list[str]:
    """Log the review's changes that a draft undoes or restores. Return the applied ones' ids."""
    log = ChangeLog(draft.folder.path)
    try:
        changes = log.changes()
    except InputError:
        # The review's page reports a damaged log.
        return []
    wrong = (
        restored_changes(restored.applied, changes) if restored else undone_changes(draft, changes)
    )
    for change in wrong:
        log.add(change.model_copy(update={"by": by, "at": timezone.now()}))
        if change.status != "superseded":
            write_files(draft.folder.source.path, moved_examples(draft.folder.path, change))
    return [str(change.id) for change in log.changes() if change.status == "applied"]


def _changed_files(old: DeskFolder | None, new: DeskFolder) -> list[str]:
    was, now = list_files(old.source.path) if old else {}, list_files(new.source.path)

    def is_same(name: str) -> bool:
        if name not in was or name not in now:
            return False
        return was[name].samefile(now[name]) or filecmp.cmp(was[name], now[name], shallow=False)

    return sorted(name for name in was.keys() | now.keys() if not is_same(name))


def _faults(old: Draft | None, new: Draft, changed: list[str] | None, source: str) -> Faults:
    """Return the draft's faults. `changed` is None if it is not made from `old`."""
    faults = find_faults(None if changed is None else old, new, changed or ())
    try:
        _check_against_store(old, new, source)
        main_encoder(new.folder)
        multilingual_encoder(new.folder)
    except DeskError as error:
        faults.fatal.extend(error.problems)
    except InputError as error:
        if changed is None:
            raise
        faults.fatal.append(Problem(str(new.folder.source.path), None, str(error)))
    return faults


def _check_against_store(old: Draft | None, new: Draft, source: str) -> None:
    # Set-up replaces the default desk, and has the tickets that came meanwhile read again.
    if source != Source.SETUP and not (old and old.spec.main_fact == new.spec.main_fact):
        for check in settings.DESK_CHECKS:
            import_string(check)(new.spec)


def _described(old: Draft | None, new: Draft, changed: list[str], *, is_whole: bool) -> Publication:
    """Return an unsaved version, with its diff in words and the counts of its replay."""
    publication = Publication(text=new.text, version=new.spec.version)
    publication.changed = [name for name in changed if is_versioned(name)]
    if not old or (is_whole and old.spec.name != new.spec.name):
        publication.summary = [f"Started the {new.spec.name} desk."]
        return publication
    if is_whole:
        changed = _changed_files(old.folder, new.folder)
    publication.summary = _summary(old, new, changed)
    if old.spec.version != new.spec.version:
        moved = replay(past_tickets(None, _REPLAYED), new.rulebook, old.rulebook)
        publication.replay = dict(moved.counts)
    return publication


def _summary(old: Draft, new: Draft, changed: list[str]) -> list[str]:
    said = describe_changes(old.spec, new.spec) if old.text != new.text else []
    if old.text != new.text and not said:
        said = ["Changed the desk file's comments or layout."]
    for name in filter(is_versioned, changed):
        if is_table(name, TRAINING_TABLES):
            said.append(_table_change(old.folder, new.folder, name))
        elif name != DESK_FILE:
            said.append(f"Changed {name}.")
    return said


def _table_change(old: DeskFolder, new: DeskFolder, name: str) -> str:
    before, after = _rows(old, name), _rows(new, name)
    added, removed = (after - before).total(), (before - after).total()
    if not (old.path / name).exists():
        return f"Added {name}, with {pluralize(added, 'row')}."
    if not (new.path / name).exists():
        return f"Removed {name}, with {pluralize(removed, 'row')}."
    texts = [
        Counter(text for text, _ in rows.elements()) for rows in (after - before, before - after)
    ]
    relabelled = (texts[0] & texts[1]).total()
    counts = {
        "added": added - relabelled,
        "removed": removed - relabelled,
        "relabelled": relabelled,
    }
    done = ", ".join(f"{verb} {pluralize(n, 'row')}" for verb, n in counts.items() if n)
    return f"In {name}, {done}." if done else f"Changed {name}."


def _rows(desk: DeskFolder, name: str) -> Counter[tuple[str, str]]:
    """Count a table's rows by their text and labels. A table that cannot be read has none."""
    columns = Columns(with_synonyms("subject", "body") | fact_columns(desk.spec), ())
    rows: Counter[tuple[str, str]] = Counter()
    with suppress(InputError):
        for row in Table(desk.path / name, columns, TableOptions()):
            text = [str(row.cells.get(column) or "") for column in ("subject", "body")]
            rows[repr(text), repr([row.cells.get(fact) for fact in desk.spec.facts])] += 1
    return rows


def _where_kept(start: DeskFolder, origin: str, is_whole: bool) -> Iterator[str]:
    """Yield a sentence if the change will not be where one might look for it."""
    folder = home_file(origin).parent
    if start.is_built_in and not is_whole:
        yield f"Made a copy of the built-in desk, in {folder}."
    elif not is_kept(origin) and folder.is_dir() and not os.access(folder, os.W_OK):
        yield f"The folder {folder} is read-only, so this version is in the database only."


def _share_models(original: DeskFolder, copy: DeskFolder) -> None:
    """Give a copy of a desk the models and vectors that were made for the original."""
    source, target = DeskCache(original).folder, DeskCache(copy).folder
    for path in source.glob("[!.]*.npz"):
        with suppress(FileNotFoundError):
            if not (target / path.name).exists():
                link_or_copy(path, target / path.name)


@write_transaction()
def _amend(publication: Publication, draft: DeskFolder) -> Publication:
    _require_latest(publication)
    publication.files = manifest_of(draft.source.path)
    store_files(draft.source.path, publication.files)
    publication.save(update_fields=["files"])
    files_changed()
    return publication


def _require_latest(base: Publication | None) -> None:
    """No version can be added while the desk's lock is held, but one can fail."""
    if base and base != in_use().first():
        raise ConflictError(f"Version {base.number} has just failed, so nothing was published.")


def _save(publication: Publication) -> Publication:
    publication.save()
    files_changed()
    action = "desk not published" if publication.problem else "desk published"
    detail = {"number": publication.number, "source": publication.source}
    AuditEntry.add(publication.author, action, None, **detail, version=publication.version)
    return publication
