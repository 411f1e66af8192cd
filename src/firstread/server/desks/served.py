"""Keeping a desk in service, and the second half of publishing: training and activating."""

import json
import logging
import threading
from contextlib import suppress
from dataclasses import dataclass

from django.db import DatabaseError
from django.db.models import F

from firstread.desk.folder import DeskFolder
from firstread.desk.schema import DeskSpec
from firstread.errors import FirstreadError
from firstread.intake.gate import Gate
from firstread.readers.base import Reader
from firstread.readers.registry import Readers
from firstread.rules.rulebook import Rulebook
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.activation import FITS, NUMBER, Activation, activate, fail
from firstread.server.desks.drafts import desk_lock
from firstread.server.desks.files import REVISION, desk_of, update_copies
from firstread.server.desks.folder import folder_stamp, name_desk, sync_folder
from firstread.server.desks.models import Publication
from firstread.server.desks.readers import Fits, Kind, ServedGate, ServedReaders, usable_numbers
from firstread.server.desks.versions import active, in_use
from firstread.util.progress import Progress

State = Publication.State

_MOST_TRIES = 3
_log = logging.getLogger(__name__)


class LoggedProgress(Progress):
    """Sends notes and skipped rows to the log."""

    def note(self, sentence: str) -> None:
        _log.info("%s", sentence)

    def skipped(self, problem: str) -> None:
        _log.warning("%s", problem)


@dataclass(frozen=True)
class Served:
    """A desk with its rules, readers and gate. It is replaced whole, so its parts always match."""

    folder: DeskFolder
    rulebook: Rulebook
    readers: Readers
    gate: Gate
    reader_name: str | None
    fits: Fits
    number: int
    """That of its publication."""
    activation: Activation | None = None
    """On PostgreSQL, the activation that this was built from."""

    @property
    def spec(self) -> DeskSpec:
        return self.folder.spec

    @property
    def reader(self) -> Reader:
        return self.readers.get(self.reader_name)


class LiveDesk:
    """The desk that one process serves, with `problem` set while an edit to its folder fails."""

    current: Served
    may_wait = True
    """Whether a ticket may wait while the reader of other languages is prepared."""

    def __init__(self) -> None:
        self.problem: str | None = None
        self._lock = threading.Lock()
        self._reader: str | None = None
        self._stamp = ""
        self._learned: list[int] = []
        self._progress: Progress = LoggedProgress()

    def open(self, desk: str | None, reader: str | None, progress: Progress | None = None) -> None:
        """Start serving a desk, by default the store's. One that is new to it is published.

        So is an edit to the folder. Any other version that waits is left to `refresh`.
        """
        self._reader, self._progress = reader, progress or LoggedProgress()
        self._stamp, self._learned, self.problem = "", usable_numbers(), None
        with desk_lock():
            named = name_desk(desk)
        self._watch_folder()
        waiting = self._waiting()
        if waiting and (named or waiting.is_from_folder or not Setting.get(NUMBER)):
            try:
                self._start(waiting)
            except (FirstreadError, OSError) as error:
                if named:
                    fail(waiting, str(error))
                raise
        self._serve_active()
        self._watch_folder()

    def join(
        self, desk: str | None, reader: str | None, progress: Progress | None, *, may_switch: bool
    ) -> None:
        """Open the desk for a command.

        Unless it `may_switch`, it does not change what other processes decide with.
        """
        self.open(desk, reader, progress)

    def follow(self) -> Served:
        """Return the desk to decide with, after taking up any that another process activated."""
        return self.current

    def is_active(self, served: Served) -> bool:
        """Return whether `served` may still decide tickets. Ask in the deciding transaction."""
        return True

    def refresh(self) -> None:
        """Take up learned models, edits and new versions. The old desk serves while one trains."""
        with self._lock:
            self._catch_up()
            self._watch_folder()
            while waiting := self._waiting():
                self._finish(waiting)
                self._watch_folder()

    def finish_if_trained(self, publication: Publication) -> None:
        """Activate a new version now, if the models in service are its models too."""
        if not self._lock.acquire(timeout=1):
            return
        try:
            if publication == self._waiting() and self._has_same_models(publication):
                # A command has no use for the reader, and need not load it.
                self._finish(publication, loads_reader=not self.may_wait)
            self._watch_folder()
        finally:
            self._lock.release()

    def finish_for_command(self) -> None:
        """Activate what a command has published, since no server may be running to do it."""
        if waiting := self._waiting():
            self._start(waiting)
        self._watch_folder()

    def _waiting(self) -> Publication | None:
        """Return the newest version that waits. It has the changes of all the others."""
        return in_use().filter(state=State.TRAINING).first()

    def _has_same_models(self, publication: Publication) -> bool:
        old, new = self.follow().fits, Fits(desk_of(publication))
        with suppress(FirstreadError, OSError):
            return all(old.own_path(kind).name == new.own_path(kind).name for kind in Kind.values)
        return False

    def _finish(self, publication: Publication, *, loads_reader: bool = True) -> None:
        """Train a version and make it active, or else record why not."""
        if publication.tries >= _MOST_TRIES:
            fail(publication, f"Its training was cut off {_MOST_TRIES} times")
            return
        with write_transaction():
            in_use().filter(pk=publication.pk).update(tries=F("tries") + 1)
        try:
            served = self._load(publication)
            if loads_reader:
                self._train(served)
            if activate(publication, served.spec, served.fits):
                self._take(served)
        except DatabaseError:
            raise
        except (FirstreadError, OSError) as error:
            _log.error("Version %d of the desk failed.\n%s", publication.number, error)
            fail(publication, str(error))
        except Exception as error:
            # Only the type: an error's own words may quote an example.
            fail(publication, f"Its training stopped with {type(error).__name__}; see the log")
            raise

    def _start(self, publication: Publication) -> None:
        """Activate a version as this process starts. Its models are trained when first needed."""
        served = self._load(publication)
        activate(publication, served.spec, served.fits)

    def _train(self, served: Served) -> None:
        served.reader.read([])
        if not self.may_wait:
            self._train_spam_filter(served)

    def _train_spam_filter(self, served: Served) -> None:
        is_used = served.spec.hold_spam and served.reader_name != "given"
        if is_used and isinstance(served.gate, ServedGate):
            served.gate.spam_model()

    def _take(self, served: Served) -> None:
        self.current = served

    def _serve_active(self) -> None:
        self.current = self._load(active())

    def _catch_up(self) -> None:
        """Take up a learned model, or a version that a command activated."""
        old = self.current
        if (learned := usable_numbers()) != self._learned:
            # Not tried first: a model that was erased or rolled back must go, come what may.
            self.current = self._assemble(old.number, old.folder, old.fits)
            self._learned = learned
        if Setting.get(NUMBER) != str(old.number):
            self._train(served := self._load(active()))
            self.current = served

    def _load(self, publication: Publication, fits: str | None = None) -> Served:
        folder = desk_of(publication)
        if not fits and publication.source == Publication.Source.UPGRADE and publication.files:
            # It has no tables, so its models can only be found by name.
            fits = Setting.get(FITS)
        return self._assemble(publication.number, folder, Fits(folder, json.loads(fits or "{}")))

    def _assemble(self, number: int, folder: DeskFolder, fits: Fits) -> Served:
        readers = ServedReaders(folder, fits, self._progress, may_wait=self.may_wait)
        gate = ServedGate(folder, fits, self._progress)
        return Served(folder, Rulebook(folder.spec), readers, gate, self._reader, fits, number)

    def _watch_folder(self) -> None:
        """Sync the desk's folder and this machine's copies, if the folder or the store changed."""
        origin = in_use().values_list("origin", flat=True).first() or ""
        if (stamp := f"{Setting.get(REVISION)} {folder_stamp(origin)}") == self._stamp:
            return
        with desk_lock():
            try:
                is_done = sync_folder()
            except (FirstreadError, OSError) as error:
                self._report(error)
                is_done = True
            else:
                if is_done:
                    self._report(None)
            update_copies()
        # Only now, so that an edit which met an outage of the database is tried again.
        self._stamp = stamp if is_done else ""

    def _report(self, error: Exception | None) -> None:
        if error and str(error) != self.problem:
            _log.error("The desk's folder is not used, so its last good version is.\n%s", error)
        self.problem = str(error) if error else None
