"""Keeping the desk's folder and the store in step, so that neither overwrites the other.

An edit to the folder is published, and a version that was published elsewhere is written to the
folder. What this machine last found there tells the two apart, file by file. The caller of each
function holds `desk_lock`.
"""

import logging
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings

from firstread import data
from firstread.desk.files import RECORD_TABLES, is_record, is_table, list_files, write_files
from firstread.desk.folder import DESK_FILE, find_desk, parse_desk, read_desk
from firstread.desk.source import Source as Text
from firstread.errors import FirstreadError, InputError, cause_of
from firstread.review.changes import Change
from firstread.review.folder import LOG, at_rest
from firstread.server.db import is_postgresql
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.drafts import ConflictError, submit, submit_built_in
from firstread.server.desks.files import (
    Manifest,
    content_of,
    desk_of,
    differing,
    digest_of,
    files_changed,
    home_file,
    is_kept,
    manifest_of,
    versioned,
)
from firstread.server.desks.models import (
    DeskFile,
    DeskVersion,
    FolderState,
    PrunedFile,
    Publication,
)
from firstread.server.desks.versions import history, in_use, latest
from firstread.tickets.events import SYSTEM

Source, State = Publication.Source, Publication.State

# Set once someone has named or published a desk.
NAMED = "desk_named"
_DEFAULT = "payments"
_log = logging.getLogger(__name__)


class NoFolderError(InputError):
    """The desk's folder is not on this machine."""


def origin_of(desk: str) -> str:
    """Return a built-in desk's name as it is, and any other desk's file as an absolute path."""
    if desk in data.DESK_NAMES:
        return desk
    path = Path(desk).expanduser().resolve()
    # The store's own desk need not be on this machine.
    if (known := in_use().first()) and home_file(known.origin).resolve() in (
        path,
        path / DESK_FILE,
    ):
        return known.origin
    file = find_desk(desk).resolve()
    return file.parent.name if file.parent.parent == data.DESKS.resolve() else str(file)


def stored_origin() -> str:
    """Return the origin of the store's desk, which 0.1.0 kept as a setting."""
    known = in_use().first()
    return known.origin if known else Setting.get("desk") or _DEFAULT


def desk_on_this_machine() -> str:
    """Return the store's desk for `read_desk`: its folder, or else a copy of its latest version."""
    if not (known := in_use().first()) or known.is_built_in:
        return stored_origin()
    file = home_file(known.origin)
    return str(file if file.is_file() else desk_of(known).source.path)


def name_desk(desk: str | None) -> Publication | None:
    """Publish a desk and return its version, unless the store has that desk already."""
    known, released = in_use().first(), Setting.get("desk")
    origin = origin_of(desk) if desk else stored_origin()
    if known and known.origin == origin:
        is_upgraded = known.is_built_in and known.text != Text.read(find_desk(origin)).text
        new = _publish_whole(origin, Source.UPGRADE) if is_upgraded else None
    else:
        try:
            new = _publish_whole(origin, Source.FOLDER if desk or released else Source.DEFAULT)
        except (FirstreadError, OSError):
            if known or origin != released:
                raise
            new = _publish_last_good(origin)
    if (desk or origin != _DEFAULT) and not Setting.get(NAMED):
        Setting.put(NAMED, "on")
    return new


def _publish_whole(origin: str, source: str) -> Publication:
    desk = read_desk(origin)
    if desk.is_built_in:
        return submit_built_in(desk, by=SYSTEM, source=source)
    # Read now, so that an edit made during the checks is not half in this version.
    files = {name: path.read_bytes() for name, path in list_files(desk.source.path).items()}
    publication = submit(
        files, by=SYSTEM, source=source, whole=desk, origin=origin, is_from_folder=True
    )
    _remember(origin, {name: digest_of(content) for name, content in files.items()})
    return publication


@write_transaction()
def _publish_last_good(origin: str) -> Publication:
    """Go on with the desk file that 0.1.0 last served, whose folder is now broken or missing."""
    last = DeskVersion.objects.get(pk=Setting.get("desk_version"))
    parse_desk(Text(Path(origin), last.text))
    files = {DESK_FILE: digest_of(content := last.text.encode())}
    DeskFile.objects.get_or_create(pk=files[DESK_FILE], defaults={"content": content})
    publication = Publication.objects.create(
        author=SYSTEM,
        source=Source.UPGRADE,
        origin=origin,
        text=last.text,
        version=last.version,
        files=files,
        summary=["Kept the last good desk file, without its tables: the folder could not be used."],
    )
    files_changed()
    _remember(origin, files)
    return publication


def folder_stamp(origin: str) -> str:
    """Return a value that changes whenever one of the desk's files does."""
    try:
        found = [(name, path.stat()) for name, path in list_files(home_file(origin)).items()]
    except OSError as error:
        return str(error)
    return repr([(name, status.st_size, status.st_mtime_ns) for name, status in found])


def sync_folder(*, takes_edits: bool = True) -> bool:
    """Publish an edit to the folder, or else write the active version there.

    Return False if a review is at work in the folder. Raise if the edit cannot be published.
    """
    if (newest := latest()).is_built_in:
        return True
    origin, file = newest.origin, home_file(newest.origin)
    if not (file.is_file() or is_kept(origin)):
        raise NoFolderError(f"{file} is gone; put it back, or name the desk's folder with --desk")
    with at_rest(file) as is_free:
        if not is_free:
            return False
        found = manifest_of(file)
        seen = _as_pruned(found)
        # The desk file is written last, so a folder without one was never finished.
        before = _as_pruned(_last_found(origin, seen)) if DESK_FILE in seen else seen
        edited = [n for n in differing(before, seen) if seen.get(n) != newest.files.get(n)]
        if edited and not takes_edits:
            return True
        if edited:
            found = _take_up(newest, edited, before, found)
        if DESK_FILE in found:
            _remember(origin, found)
        if (newest := latest()).state == State.ACTIVE:
            _write_back(newest, found)
    return True


def _take_up(newest: Publication, edited: list[str], before: Manifest, found: Manifest) -> Manifest:
    """Publish the edited files, and return what the folder had as they were read."""
    file, seen = home_file(newest.origin), _as_pruned(found)
    paths, found = list_files(file), dict(found)
    files: dict[str, bytes | None] = dict.fromkeys(edited)
    for name in paths.keys() & edited:
        if seen.get(name) == found.get(name):
            files[name] = content = paths[name].read_bytes()
            found[name] = digest_of(content)
        else:
            with suppress(DeskFile.DoesNotExist):
                files[name] = content_of(seen[name])
    contested = [name for name in edited if before.get(name) != newest.files.get(name)]
    logged = content_of(newest.files[LOG]).splitlines() if LOG in newest.files else []
    entries = [line for line in (files.get(LOG) or b"").splitlines() if line not in logged]
    if LOG in contested:
        files[LOG] = b"".join(line + b"\n" for line in (*logged, *entries))
    try:
        _require_not_failed([name for name in edited if not is_record(name)], seen)
        problem = _conflict([name for name in contested if not is_record(name)], newest)
        by, source = _author_of(entries)
        publication = submit(files, by=by, source=source, problem=problem, is_from_folder=True)
        if publication.problem:
            raise _not_published(publication)
    except FirstreadError:
        # A new customer list need not wait for a broken rule to be mended.
        if records := {name: files[name] for name in edited if is_table(name, RECORD_TABLES)}:
            submit(records, by=SYSTEM, source=Source.FOLDER)
        raise
    return found


def _author_of(entries: list[bytes]) -> tuple[str, str]:
    """Return who made an edit, and how. A review on the command line says so in its log."""
    for line in reversed(entries):
        with suppress(ValueError):
            change = Change.model_validate_json(line)
            if change.status in ("applied", "reverted") and change.digest:
                by = SYSTEM if change.by == "review" else change.by
                return by, Source.REVIEW if change.status == "applied" else Source.REVERT
    return SYSTEM, Source.FOLDER


def _require_not_failed(names: list[str], seen: Manifest) -> None:
    """Raise if this very edit has been tried, and has failed."""
    for failed in history().filter(state=State.FAILED, is_from_folder=True)[:1] if names else ():
        if all(failed.files.get(name) == seen.get(name) for name in names):
            raise _not_published(failed)


def _conflict(names: list[str], newest: Publication) -> str:
    if not names:
        return ""
    others = history().exclude(state=State.FAILED).only("author", "changed")
    last = next((each for each in others if {*each.changed} & {*names}), newest)
    return (
        f"{' and '.join(names)} was edited in {home_file(newest.origin).parent}, but that folder"
        f" does not have what {last.author} changed in version {last.number}"
    )


def _not_published(failed: Publication) -> ConflictError:
    return ConflictError(
        f"{failed.problem}. Undo the edit, or to publish it anyway restore version {failed.number}."
    )


def _write_back(publication: Publication, found: Manifest) -> None:
    if not (names := differing(found, publication.files)):
        return
    file, digests = home_file(publication.origin), publication.files
    try:
        file.parent.mkdir(mode=0o700, exist_ok=True)
        write_files(file, {n: content_of(digests[n]) if n in digests else None for n in names})
    except OSError as error:
        _log.warning(
            "Version %d is in the database only, since it cannot be written to %s: %s",
            publication.number,
            file.parent,
            cause_of(error),
        )
    else:
        _remember(publication.origin, digests)


def _as_pruned(files: Manifest) -> Manifest:
    """Count a table that erasure has rewritten as what it became."""
    pruned = PrunedFile.objects.in_bulk(files.values())
    return {name: pruned[d].replacement if d in pruned else d for name, d in files.items()}


def _last_found(origin: str, seen: Manifest) -> Manifest:
    """Return what the folder had before any edit."""
    machine, states = _machine(), FolderState.objects.filter(origin=origin).order_by("-synced")
    for state in states:
        # Another machine may share this folder, and have synced it since.
        if state.machine == machine or state.files == seen:
            return dict(state.files)
    last: Manifest = states[0].files if states else {}
    served = history().exclude(state=State.FAILED).values_list("files", flat=True)
    if versioned(seen) not in map(versioned, served):
        return last
    # A machine has joined with an old copy of the folder.
    records = {name: last[name] for name in last if is_table(name, RECORD_TABLES)}
    return {name: seen[name] for name in seen if not is_table(name, RECORD_TABLES)} | records


def _remember(origin: str, files: Manifest) -> None:
    key: dict[str, Any] = {"machine": _machine(), "origin": origin}
    if FolderState.objects.filter(**key).values_list("files", flat=True).first() != files:
        with write_transaction():
            FolderState.objects.update_or_create(defaults={"files": files}, **key)


def forget_edit(failed: Publication) -> None:
    """Count what a failed version had from the folder as an edit still, so it is not written over.

    It may have the edits of the versions before it, and records that joined it as it waited.
    """
    number, good = in_use().values_list("number", "files").first() or (0, {})
    if number > failed.number:
        # A later version has it all.
        return
    lost = history().filter(number__gt=number, is_from_folder=True).only("changed")
    edited = {name for each in lost for name in each.changed}
    names = differing(good, failed.files)
    if not failed.is_from_folder:
        names = [name for name in names if name in edited or is_record(name)]
    for state in FolderState.objects.filter(origin=failed.origin):
        for name in names:
            if state.files.get(name) == failed.files.get(name):
                state.files.pop(name, None)
                state.files |= {name: good[name]} if name in good else {}
        state.save(update_fields=["files"])


def _machine() -> str:
    """Return a name for this machine's data folder. A store on SQLite has only one."""
    if not is_postgresql():
        return ""
    if not (path := Path(settings.DATA_FOLDER, "machine")).exists():
        path.write_text(secrets.token_hex(8))
    return path.read_text()
