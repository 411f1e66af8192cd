"""The files of the desk's versions: in the database, and as this machine's copies of them.

A version is served from a copy in the data folder, which nobody edits. So its desk file and its
tables always match, whatever becomes of the desk's own folder.
"""

import hashlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from django.conf import settings

from firstread import data
from firstread.desk.files import SCRATCH, is_record, link_or_copy, list_files, set_home
from firstread.desk.folder import DESK_FILE, DeskFolder, find_desk, parse_desk
from firstread.desk.source import Source
from firstread.readers.local.training.cache import DeskCache
from firstread.server.config import DESK_VERSIONS, KEPT_DESK
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.models import DeskFile, Publication
from firstread.server.desks.versions import IN_USE, in_use
from firstread.util.files import atomic_write

# Each file's digest, by name.
Manifest = dict[str, str]

# Settings that change when a version's files do, and when a person's rows are erased from them.
REVISION, ERASED = "desk_files", "desk_erased"

_CONTENTS, _MANIFEST, _LAST_ERASED = "files", ".files.json", ".erased"
# A command may still be reading a version that was replaced.
_KEPT_SECONDS = 24 * 60 * 60


def desk_of(publication: Publication) -> DeskFolder:
    """Return a version as a folder on this machine. Never write to it."""
    if publication.is_built_in:
        return _parsed(find_desk(publication.origin), publication.text)
    _update_copy(publication.number)
    return _parsed(versions_folder() / str(publication.number) / DESK_FILE, publication.text)


@lru_cache(maxsize=8)
def _parsed(path: Path, text: str) -> DeskFolder:
    return parse_desk(Source(path, text))


def versions_folder() -> Path:
    (folder := Path(settings.DATA_FOLDER, DESK_VERSIONS)).mkdir(mode=0o700, exist_ok=True)
    return folder


def home_file(origin: str) -> Path:
    """Return the desk file that people may edit: the operator's, or one in the data folder."""
    if is_kept(origin):
        return Path(settings.DATA_FOLDER, KEPT_DESK, DESK_FILE).absolute()
    return Path(origin)


def is_kept(origin: str) -> bool:
    """Return whether a desk has no folder of the operator's."""
    return not origin or origin in data.DESK_NAMES


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def manifest_of(desk_file: Path) -> Manifest:
    manifest = {}
    for name, path in list_files(desk_file).items():
        with path.open("rb") as stream:
            manifest[name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return manifest


def differing(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))


def versioned(manifest: Mapping[str, str]) -> Manifest:
    return {name: digest for name, digest in manifest.items() if not is_record(name)}


def content_of(digest: str) -> bytes:
    return bytes(DeskFile.objects.values_list("content", flat=True).get(pk=digest))


def store_files(desk_file: Path, manifest: Manifest) -> None:
    """Store the contents that are new. Call it in the transaction that saves the manifest."""
    for name, digest in manifest.items():
        if not DeskFile.objects.filter(pk=digest).exists():
            DeskFile.objects.create(pk=digest, content=(desk_file.parent / name).read_bytes())


def files_changed() -> None:
    """Delete the contents that no version needs, and have every machine update its copies.

    Call it in any transaction that changes a version's files or state.
    """
    condemned = {*DeskFile.objects.filter(is_condemned=True).values_list("pk", flat=True)}
    needed: set[str] = set()
    for each in Publication.objects.only("state", "files", "withheld"):
        if each.state not in IN_USE:
            withheld = [name for name, digest in each.files.items() if digest in condemned]
            kept = {name: d for name, d in versioned(each.files).items() if d not in condemned}
            if kept != each.files:
                each.files, each.withheld = kept, each.withheld + withheld
                each.save(update_fields=["files", "withheld"])
        needed.update(each.files.values())
    for digest in {*DeskFile.objects.values_list("pk", flat=True)} - needed:
        DeskFile.objects.filter(pk=digest).delete()
    Setting.put(REVISION, secrets.token_hex(8))


def update_copies() -> None:
    """Bring this machine's copies up to date, and delete those that are no longer needed."""
    root, used = versions_folder(), list(in_use())
    known = {str(number) for number in Publication.objects.values_list("number", flat=True)}
    for copy in (*root.glob("[0-9]*"), *root.glob(f"{SCRATCH}*")):
        with suppress(FileNotFoundError):
            if copy.name in (str(each.number) for each in used):
                os.utime(copy)
            is_stray = copy.name.isdigit() and copy.name not in known
            if is_stray or time.time() - copy.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(copy)
            elif copy.name.isdigit():
                _update_copy(int(copy.name))
    if _unused_contents():
        with write_transaction():
            for path in _unused_contents():
                path.unlink()
    _follow_erasure(used)


def _unused_contents() -> list[Path]:
    root = versions_folder()
    used = {digest for copy in root.glob("[0-9]*") for digest in _copied(copy).values()}
    return [path for path in root.glob(f"{_CONTENTS}/*") if path.name not in used]


def _follow_erasure(publications: Iterable[Publication]) -> None:
    """After an erasure on any machine, delete what this one has made from the desk's tables."""
    note, erased = versions_folder() / _LAST_ERASED, Setting.get(ERASED)
    if not erased or (note.exists() and note.read_text() == erased):
        return
    for publication in publications:
        if not publication.is_built_in:
            shutil.rmtree(DeskCache(desk_of(publication)).folder, ignore_errors=True)
    for scratch in versions_folder().glob(f"{SCRATCH}*"):
        shutil.rmtree(scratch, ignore_errors=True)
    note.write_text(erased)


def _update_copy(number: int) -> None:
    copy = versions_folder() / str(number)
    if _copied(copy) == _wanted(number):
        return
    # The lock keeps the contents from being deleted, and other processes from copying too.
    with write_transaction():
        had, wanted = _copied(copy), _wanted(number)
        (copy / _MANIFEST).unlink(missing_ok=True)
        for name, digest in wanted.items():
            if had.get(name) != digest:
                link_or_copy(_local_content(digest), new := copy / f".{secrets.token_hex(4)}")
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                new.replace(copy / name)
                # A rename does nothing when both names are links to one file.
                new.unlink(missing_ok=True)
        for name, path in list_files(copy / DESK_FILE).items():
            if name not in wanted:
                path.unlink()
        origin = Publication.objects.values_list("origin", flat=True).get(pk=number)
        set_home(copy, home_file(origin).parent)
        with atomic_write(copy / _MANIFEST) as out:
            out.write(json.dumps(wanted).encode())


def _wanted(number: int) -> Manifest:
    """Return a version's files. One that is out of use has no records, so it gets today's."""
    state, files = Publication.objects.values_list("state", "files").get(pk=number)
    if state in IN_USE:
        return dict(files)
    today = in_use().values_list("files", flat=True).last() or {}
    return {name: digest for name, digest in today.items() if is_record(name)} | dict(files)


def _copied(copy: Path) -> Manifest:
    try:
        return dict(json.loads((copy / _MANIFEST).read_bytes()))
    except (OSError, ValueError):
        return {}


def _local_content(digest: str) -> Path:
    """Return the one file on this machine that the copies with this content are links to."""
    if not (path := versions_folder() / _CONTENTS / digest).exists():
        with atomic_write(path) as out:
            out.write(content_of(digest))
    return path
