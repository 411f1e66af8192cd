"""The desk of a store on PostgreSQL. Any process may activate one, and all the others follow."""

import threading
from contextlib import suppress
from dataclasses import replace

from firstread.errors import FirstreadError, InputError
from firstread.llm.config import is_configured
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.activation import FITS, NUMBER, PROBLEM, READER, activate, read_status
from firstread.server.desks.drafts import desk_lock
from firstread.server.desks.files import update_copies
from firstread.server.desks.folder import NoFolderError, origin_of, stored_origin, sync_folder
from firstread.server.desks.models import Publication
from firstread.server.desks.served import LiveDesk, LoggedProgress, Served
from firstread.server.desks.versions import active
from firstread.settings import Settings
from firstread.util.progress import Progress


class SharedDesk(LiveDesk):
    """A LiveDesk whose active version, reader and models are those that the database names."""

    def __init__(self) -> None:
        super().__init__()
        # Not the lock of `refresh`, which is held while a reader is trained.
        self._following = threading.Lock()
        self._revision: str | None = None

    def open(self, desk: str | None, reader: str | None, progress: Progress | None = None) -> None:
        """Activate a desk and a reader for every process. Each defaults to the active one."""
        reader = reader or Setting.get(READER)
        reader = reader or ("cascade" if is_configured(Settings()) else "local")
        super().open(desk, reader, progress)
        self.follow(afresh=True)

    def join(
        self, desk: str | None, reader: str | None, progress: Progress | None, *, may_switch: bool
    ) -> None:
        if read_status().activation and not (desk or reader):
            self._progress = progress or LoggedProgress()
            self.follow(afresh=True)
            return
        if (used := Setting.get(READER)) and not may_switch:
            origin = stored_origin()
            if (origin_of(desk) if desk else origin, reader or used) != (origin, used):
                raise InputError(
                    f"every process on this database uses the desk {Setting.get('desk')} and the"
                    f" {used} reader; to change them, start `firstread worker` or"
                    " `firstread serve` with --desk and --reader"
                )
        self.open(desk, reader, progress)

    def follow(self, *, afresh: bool = False) -> Served:
        with self._following:
            status = read_status()
            self.problem, wanted = status.problem, status.activation
            if afresh or status.revision != self._revision:
                self._follow_files(status.revision)
            if wanted and (afresh or self.current.activation != wanted):
                self._reader = wanted.reader
                served = self._load(Publication.objects.get(pk=wanted.number), wanted.fits)
                self.current = replace(served, activation=wanted)
            return self.current

    def is_active(self, served: Served) -> bool:
        return served.activation == read_status().activation

    def _follow_files(self, revision: str | None) -> None:
        """Update this machine's files, since it may have no worker to do so."""
        update_copies()
        with desk_lock(wait=False) as is_held:
            if is_held:
                with suppress(FirstreadError, OSError):
                    sync_folder(takes_edits=False)
                self._revision = revision

    def _catch_up(self) -> None:
        self.follow()

    def _start(self, publication: Publication) -> None:
        self._train(served := self._load(publication))
        activate(publication, served.spec, served.fits)

    def _train(self, served: Served) -> None:
        """Store its models for all the other processes. Each has a built-in desk's own."""
        if not (served.folder.is_built_in and served.reader_name == "local"):
            served.reader.read([])
        if not served.folder.is_built_in:
            self._train_spam_filter(served)

    def _take(self, served: Served) -> None:
        self.follow()

    def _serve_active(self) -> None:
        """Activate this process's reader, and the names that this firstread gives the models."""
        self._train(served := self._load(active()))
        fits = "{}" if served.folder.is_built_in else served.fits.of_every_kind()
        with write_transaction():
            Setting.put(READER, served.reader_name or "")
            if Setting.get(NUMBER) == str(served.number):
                Setting.put(FITS, fits)

    def _report(self, error: Exception | None) -> None:
        # Only one machine need have the folder.
        if isinstance(error, NoFolderError):
            return
        super()._report(error)
        if (Setting.get(PROBLEM) or None) != self.problem:
            Setting.put(PROBLEM, self.problem or "")
