"""Erasure and retention in the desk's tables: in its folder, and in every stored version."""

import logging
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from secrets import token_hex

from django.db.models import QuerySet

from firstread.desk.files import TRAINING_TABLES, is_table, list_files, write_files
from firstread.errors import FirstreadError, InputError
from firstread.readers.local.training.cache import DeskCache
from firstread.server.db import is_postgresql
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks import readers, signals
from firstread.server.desks.activation import FITS
from firstread.server.desks.drafts import desk_lock, resubmit
from firstread.server.desks.files import (
    ERASED,
    content_of,
    desk_of,
    differing,
    digest_of,
    files_changed,
    home_file,
    update_copies,
    versioned,
)
from firstread.server.desks.folder import sync_folder
from firstread.server.desks.models import DeskFile, PrunedFile, Publication
from firstread.server.desks.versions import in_use, latest
from firstread.server.learning.services import forget_all
from firstread.server.privacy.personal_data import PersonalData
from firstread.server.privacy.rows import (
    Purge,
    TableRow,
    is_unlabelled,
    rows_of_person,
    without_rows,
)
from firstread.server.tickets.models import StoredTicket
from firstread.tickets.events import SYSTEM

Source = Publication.Source
_log = logging.getLogger(__name__)


@dataclass
class Pruned:
    """How many rows and learned models went, and a phrase for each table left to the operator."""

    rows: int = 0
    models: int = 0
    leftovers: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Copy:
    """One content of a table: in the database, or at a path in a folder."""

    name: str
    digest: str
    path: Path | None = None

    def read(self) -> bytes:
        return self.path.read_bytes() if self.path else content_of(self.digest)


@dataclass(frozen=True, slots=True)
class _Cut:
    places: list[str]
    """Empty if the table could not be read."""
    rest: bytes | None
    """None if it cannot be rewritten."""


@dataclass
class _Search:
    """Notes a person's rows in drafts and uploads. It covers none, so none is deleted."""

    person: PersonalData
    rows: list[TableRow] = field(default_factory=list)

    def covers(
        self,
        subject: str,
        body: str,
        sender: str = "",
        customer_id: str = "",
        received: datetime | None = None,
    ) -> bool:
        if self.person.is_in(subject, body, sender, customer_id):
            when = received.isoformat() if received else ""
            self.rows.append(TableRow("", subject, body, sender, customer_id, "", when))
        return False


def erase_from_desk(purge: Purge, by: str) -> Pruned:
    """Delete a person's rows, and all that was trained from them. If cut off, run it again."""
    return _prune(purge, by, Source.ERASURE)


def expire_from_desk(purge: Purge) -> Pruned:
    """Delete old rows. The desk's own models serve until their replacements are trained."""
    pruned = _prune(purge, SYSTEM, Source.RETENTION)
    for place in pruned.leftovers:
        _log.warning("Retention did not reach %s.", place)
    return pruned


def ids_of(tickets: QuerySet[StoredTicket]) -> set[str]:
    """Return the ids that a review's examples give these tickets."""
    return {ref or f"#{number}" for number, ref in tickets.values_list("pk", "ref")}


def rows_in_desk(person: PersonalData) -> list[dict[str, str]]:
    """Return the rows that a person sent or that name them, in any version, draft or upload."""
    rows = {
        row: copy.name
        for copy in _copies(lambda name: is_table(name, TRAINING_TABLES))
        for row in rows_of_person(copy.read(), person)
    }
    signals.purging.send(None, purge=(search := _Search(person)))
    rows |= dict.fromkeys(search.rows, "not published")
    return [
        {"table": name, "id": row.id, "subject": row.subject, "body": row.body}
        | {"from": row.sender, "customer_id": row.customer_id, "received": row.received}
        for row, name in rows.items()
    ]


def _prune(purge: Purge, by: str, source: str) -> Pruned:
    with desk_lock():
        with suppress(FirstreadError, OSError):
            sync_folder()
        # Unlabelled rows go last: once they have gone, nothing says which examples were theirs.
        copies = sorted(_copies(purge.concerns), key=lambda copy: is_unlabelled(copy.name))
        distinct = {copy.digest: copy for copy in copies}.values()
        for copy in distinct:
            if is_unlabelled(copy.name):
                purge.add_unlabelled(copy.read())
        pruned = Pruned(
            sum(int(count or 0) for _, count in signals.purging.send(None, purge=purge))
        )
        cuts = {copy.digest: cut for copy in distinct if (cut := _cut(purge, copy))}
        has_rows = any(cut.places for cut in cuts.values())
        if has_rows:
            # First too, so that a crash cannot leave a model whose examples are no longer known.
            pruned.models += _delete_models(source)
        for copy in copies:
            if copy.path and (cut := cuts.get(copy.digest)):
                pruned.leftovers += _rewrite(copy.path, cut)
        if cuts:
            _replace_stored(cuts, by, source)
            pruned.leftovers += _still_in_use(cuts)
        update_copies()
        if has_rows:
            pruned.models += _delete_models(source)
    # A row counts once, however many versions have it.
    most = Counter[str]()
    for copy in copies:
        if (cut := cuts.get(copy.digest)) and cut.rest is not None:
            most |= Counter({copy.name: len(cut.places)})
    pruned.rows += most.total()
    pruned.leftovers = list(dict.fromkeys(pruned.leftovers))
    return pruned


def _copies(is_wanted: Callable[[str], bool]) -> Iterator[_Copy]:
    manifests = Publication.objects.values_list("files", flat=True)
    for name, digest in sorted({item for files in manifests for item in files.items()}):
        if is_wanted(name):
            yield _Copy(name, digest)
    # The data folder may still have a desk from before the operator named their own.
    for file in {home_file(latest().origin), home_file("")}:
        for name, path in list_files(file).items():
            if is_wanted(name):
                yield _Copy(name, digest_of(path.read_bytes()), path)


def _cut(purge: Purge, copy: _Copy) -> _Cut | None:
    content = copy.read()
    try:
        places = purge.places(copy.name, content)
    except InputError:
        return _Cut([], None)
    return _Cut(places, without_rows(content, places)) if places else None


def _rewrite(path: Path, cut: _Cut) -> list[str]:
    """Rewrite a table in a folder, or return what is left to do by hand."""
    if cut.rest is not None:
        with suppress(OSError):
            write_files(path, {path.name: cut.rest})
            return []
    return [_by_hand(path, cut)]


def _by_hand(path: Path, cut: _Cut) -> str:
    if not cut.places:
        return f"{path}, which could not be read"
    return f"{path}: delete by hand row {', '.join(cut.places)}"


def _still_in_use(cuts: Mapping[str, _Cut]) -> Iterator[str]:
    for publication in in_use():
        for name, digest in publication.files.items():
            if cut := cuts.get(digest):
                yield _by_hand(home_file(publication.origin).parent / name, cut)


@write_transaction()
def _replace_stored(cuts: Mapping[str, _Cut], by: str, source: str) -> None:
    """Rewrite the tables in every version, and publish the latest again so that it is retrained."""
    before, replaced = latest().files, {}
    for digest, cut in cuts.items():
        if cut.rest is not None:
            replaced[digest] = new = digest_of(cut.rest)
            DeskFile.objects.get_or_create(pk=new, defaults={"content": cut.rest})
            PrunedFile.objects.filter(replacement=digest).update(replacement=new)
            PrunedFile.objects.update_or_create(pk=digest, defaults={"replacement": new})
        elif cut.places:
            DeskFile.objects.filter(pk=digest).update(is_condemned=True)
    for publication in Publication.objects.only("files"):
        if replaced.keys() & publication.files.values():
            publication.files = {name: replaced.get(d, d) for name, d in publication.files.items()}
            publication.save(update_fields=["files"])
    if changed := differing(versioned(before), versioned(latest().files)):
        why = "a person's rows" if source == Source.ERASURE else "the rows that were too old"
        summary = [f"Deleted {why} from {name}." for name in changed]
        resubmit(by=by, source=source, changed=changed, summary=summary)
    if source == Source.ERASURE and any(cut.places for cut in cuts.values()):
        Setting.put(ERASED, token_hex(8))
        # The active version's models are deleted, so each process must name and train new ones.
        Setting.put(FITS, "{}")
    files_changed()


def _delete_models(source: str) -> int:
    if source == Source.ERASURE and not (newest := latest()).is_built_in:
        shutil.rmtree(DeskCache(desk_of(newest)).folder, ignore_errors=True)
        if is_postgresql():
            readers.keep_model_files(readers.OWN_PREFIX, [])
    return forget_all()
