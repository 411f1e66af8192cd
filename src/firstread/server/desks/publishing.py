"""Publishing a desk: what the editor, set-up and the review call to change it.

Call none of these inside a transaction. Each returns quickly, with a version that is active or,
if its reader must be trained first, one that the "desk" job will activate.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from firstread.desk.files import Files, encoded_like, is_versioned, list_files, scratch_copy
from firstread.desk.folder import DESK_FILE, DeskFolder, read_desk
from firstread.errors import FirstreadError, InputError
from firstread.server.db.models import Setting
from firstread.server.desks.drafts import (
    ConflictError,
    Preview,
    desk_lock,
    examine,
    past_tickets,
    submit,
    submit_built_in,
)
from firstread.server.desks.files import desk_of, differing, manifest_of, versions_folder
from firstread.server.desks.folder import NAMED, sync_folder
from firstread.server.desks.live import live
from firstread.server.desks.models import Publication
from firstread.server.desks.versions import active, history, latest

__all__ = [
    "NAMED",
    "ConflictError",
    "Files",
    "Preview",
    "Publication",
    "active",
    "conflict",
    "desk_of",
    "editing",
    "history",
    "is_chosen",
    "is_named",
    "latest",
    "preview",
    "publish",
    "publish_desk",
    "restore",
]

Source, State = Publication.Source, Publication.State

# A page must answer in seconds.
MOST_PREVIEWED = 25_000
_MOST_QUOTED = 3


def preview(files: Files, *, base: int, days: int | None = None) -> Preview:
    """Check changes to version `base`, and replay the last `days` of tickets. Store nothing."""
    since = timezone.now() - timedelta(days=days) if days else None
    result = examine(_numbered(base), files, since, MOST_PREVIEWED)
    if result.replay and result.replay.counts["tickets"] == MOST_PREVIEWED:
        note = f"Only the latest {MOST_PREVIEWED:,}. `firstread replay` takes all."
        result.replay.notes.append(note)
    return result


def publish(files: Files, *, base: int, by: str, source: str = Source.EDITOR) -> Publication:
    """Publish changes to version `base`.

    Raise DeskError if they are unsound, and ConflictError if `base` is out of date.
    """
    with _synced():
        _require_current(base, files)
        publication = submit(_in_own_encoding(files), by=by, source=source)
    return _finished(publication)


def restore(number: int, *, base: int, by: str) -> Publication:
    """Publish an earlier version again. The review's log and the customer list stay as they are."""
    with _synced():
        _require_current(base, ())
        old = _numbered(number)
        had, has = (list_files(desk_of(each).source.path) for each in (old, latest()))
        files = {
            name: had[name].read_bytes() if name in had else None
            for name in had.keys() | has.keys()
            if is_versioned(name) and name not in old.withheld
        }
        if old.is_built_in:
            # An upgrade may have changed the package's.
            files[DESK_FILE] = old.text.encode()
        publication = submit(files, by=by, source=Source.RESTORE, restored=old)
    return _finished(publication)


def publish_desk(desk: Path | str, *, by: str) -> Publication:
    """Publish a whole new desk: a built-in one, or a copy of a folder, which may then go."""
    folder = read_desk(desk)
    with _synced():
        if folder.is_built_in:
            publication = submit_built_in(folder, by=by, source=Source.SETUP)
        else:
            publication = submit({}, by=by, source=Source.SETUP, whole=folder, origin="")
    return _finished(publication)


@contextmanager
def editing(*, by: str, source: str) -> Iterator[DeskFolder]:
    """Yield a scratch copy of the latest version, and then publish whatever was changed in it.

    Replace its files, as `atomic_write` does, and never write into one.
    """
    with _synced():
        base = latest()
    with scratch_copy(desk_of(base), {}, versions_folder()) as file:
        before = manifest_of(file)
        yield read_desk(file)
        if not file.exists():
            raise ConflictError("A person's data was erased meanwhile, so nothing was published.")
        paths, changed = list_files(file), differing(before, manifest_of(file))
        files = {name: paths[name].read_bytes() if name in paths else None for name in changed}
    if not files:
        return
    with _synced():
        _require_current(base.number, files)
        # Records change without a new version.
        if (now := latest().files) and {*differing(before, now)} & files.keys():
            raise ConflictError("Another review changed the desk meanwhile. Try again.")
        publication = submit(files, by=by, source=source)
    _finished(publication)


def conflict(base: int, names: Collection[str]) -> str | None:
    """Return why changes to these files of version `base` cannot be published, if they cannot."""
    if (start := _numbered(base)).state == State.FAILED:
        return f"Version {base}, which this started from, has failed: {start.problem}."
    since = history().filter(number__gt=base).exclude(state=State.FAILED).reverse()
    purges = Source.ERASURE, Source.RETENTION
    found = [each for each in since if each.source not in purges or {*each.changed} & {*names}]
    if not found:
        return None
    return " ".join(["The desk has changed since this was begun.", *map(_told, found)])


def is_named() -> bool:
    """Return whether anyone has named or published a desk for this store."""
    return bool(Setting.get(NAMED))


def is_chosen() -> bool:
    """Return whether the store has a desk that someone chose, or has tickets."""
    return is_named() or next(past_tickets(None, 1), None) is not None


@contextmanager
def _synced() -> Iterator[None]:
    """Hold the desk's lock, and first publish any edit to its folder, so that none is lost."""
    with desk_lock():
        # The "desk" job reports an edit that cannot be published.
        with suppress(FirstreadError, OSError):
            sync_folder()
        yield


def _numbered(number: int) -> Publication:
    if not (found := history().filter(number=number).first()):
        raise InputError(f"The desk has no version {number}.")
    return found


def _require_current(base: int, names: Collection[str]) -> None:
    if why := conflict(base, names):
        raise ConflictError(why)


def _told(publication: Publication) -> str:
    said, more = publication.summary[:_MOST_QUOTED], len(publication.summary) - _MOST_QUOTED
    who = f"{publication.author} ({publication.get_source_display().lower()})"
    rest = [f"And {more:,} more."] if more > 0 else []
    return " ".join([f"Version {publication.number} is by {who}:", *said, *rest])


def _in_own_encoding(files: Files) -> Files:
    """Give a desk file that was typed in a browser the line ends and encoding of the old one."""
    if content := files.get(DESK_FILE):
        with suppress(UnicodeDecodeError):
            text = content.decode("utf-8-sig").replace("\r\n", "\n")
            old = desk_of(latest()).source.path.read_bytes()
            return {**files, DESK_FILE: encoded_like(old, text)}
    return files


def _finished(publication: Publication) -> Publication:
    if not is_named():
        Setting.put(NAMED, "on")
    live.finish_if_trained(publication)
    publication.refresh_from_db()
    return publication
