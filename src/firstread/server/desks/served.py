"""Keeping a desk in service. An edit to its folder takes effect by itself, unless it is broken."""

import json
import logging
import threading
from dataclasses import dataclass

from django.conf import settings
from django.utils.module_loading import import_string

from firstread.api import load_desk
from firstread.desk.examples import read_examples, read_junk
from firstread.desk.folder import DeskFolder
from firstread.desk.schema import DeskSpec
from firstread.errors import FirstreadError
from firstread.intake.gate import Gate
from firstread.readers.base import Reader
from firstread.readers.registry import Readers
from firstread.rules.rulebook import Rulebook
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.activation import Activation
from firstread.server.desks.models import DeskVersion
from firstread.server.desks.readers import Fits, ServedGate, ServedReaders, usable_numbers
from firstread.server.desks.versions import desk_file, full_name, stored_desk
from firstread.util.progress import Progress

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
    activation: Activation | None = None
    """On PostgreSQL, the activation that this was built from."""

    @property
    def spec(self) -> DeskSpec:
        return self.folder.spec

    @property
    def reader(self) -> Reader:
        return self.readers.get(self.reader_name)


class LiveDesk:
    """The desk that one process serves, with `problem` set while its folder is broken."""

    current: Served
    may_wait = True
    """Whether a ticket may wait while the reader of other languages is prepared."""

    def __init__(self) -> None:
        self.problem: str | None = None
        self._lock = threading.Lock()
        self._name, self._stamp = "", ""
        self._learned: list[int] = []
        self._progress: Progress = LoggedProgress()

    def open(self, desk: str | None, reader: str | None, progress: Progress | None = None) -> None:
        """Start serving a desk, by default the one that the store last used.

        If that one is broken now, its last good version is served.
        """
        remembered = Setting.get("desk")
        self._name = full_name(desk) if desk else remembered or "payments"
        self._progress, self.problem = progress or LoggedProgress(), None
        self._stamp, self._learned = self._files_stamp(), usable_numbers()
        try:
            served = self._from_folder(reader)
        except (FirstreadError, OSError) as error:
            version = Setting.get("desk_version")
            if self._name != remembered or not version:
                raise
            self._report_broken(error)
            fits = Setting.get("desk_fits") or "{}"
            self._fall_back_to(self._from_store(self._name, version, fits, reader))
        else:
            self._activate(served)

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
        """Take up new learned models and edits. The old desk serves while the new one trains."""
        with self._lock:
            old = self.current
            if (learned := usable_numbers()) != self._learned:
                # Not tried first: a model that was erased or rolled back must go, come what may.
                self.current = self._assemble(old.folder, old.fits, old.reader_name)
                self._learned = learned
            if (stamp := self._files_stamp()) == self._stamp:
                return
            self._stamp = stamp
            try:
                served = self._from_folder(old.reader_name)
                served.reader.read([])
            except (FirstreadError, OSError) as error:
                self._report_broken(error)
            else:
                self.problem = None
                self._activate(served)

    def _from_folder(self, reader: str | None) -> Served:
        """Load the desk from its files. Raise if any is broken, even one not needed until later."""
        folder = load_desk(self._name).folder
        for check in settings.DESK_CHECKS:
            import_string(check)(folder.spec)
        fits = Fits(folder)
        if not folder.is_built_in and fits.of_every_kind() != Setting.get("desk_fits"):
            read_examples(folder)
            list(read_junk(folder))
        return self._assemble(folder, fits, reader)

    def _from_store(self, name: str, version: str, fits: str, reader: str | None) -> Served:
        """Load a version that was served before, whatever is now in the desk's folder."""
        folder = stored_desk(name, version)
        return self._assemble(folder, Fits(folder, json.loads(fits)), reader)

    def _assemble(self, folder: DeskFolder, fits: Fits, reader: str | None) -> Served:
        readers = ServedReaders(folder, fits, self._progress, may_wait=self.may_wait)
        gate = ServedGate(folder, fits, self._progress)
        return Served(folder, Rulebook(folder.spec), readers, gate, reader, fits)

    def _activate(self, served: Served) -> None:
        fits = "{}" if served.folder.is_built_in else served.fits.of_every_kind()
        self._record(served, desk_fits=fits)
        self.current = served

    def _fall_back_to(self, last_good: Served) -> None:
        self.current = last_good

    def _record(self, served: Served, **more: str) -> None:
        """Store the version and its settings, if they are new."""
        version = served.spec.version
        good = {"desk": self._name, "desk_version": version, **more}
        # The version ignores the judge section, so its stored text may have an older one.
        good["desk_judge"] = served.spec.judge.model_dump_json(exclude_defaults=True)
        if any(Setting.get(name) != value for name, value in good.items()):
            with write_transaction():
                DeskVersion.objects.get_or_create(
                    pk=version, defaults={"text": served.folder.source.text}
                )
                for name, value in good.items():
                    Setting.put(name, value)
                AuditEntry.add("firstread", "desk served", version=version)

    def _report_broken(self, error: Exception) -> None:
        self.problem = str(error)
        _log.error("The desk is broken, so its last good version is still used.\n%s", error)

    def _files_stamp(self) -> str:
        """Return a value that changes whenever a file in the desk's folder does."""
        try:
            folder = desk_file(self._name).parent
            found = [(path.name, path.stat()) for path in sorted(folder.iterdir())]
        except OSError as error:
            return str(error)
        return repr([(name, status.st_size, status.st_mtime_ns) for name, status in found])
