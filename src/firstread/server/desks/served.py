"""Keeping a desk in service. An edit takes effect by itself, unless it is broken."""

import json
import logging
import threading
from dataclasses import dataclass

from firstread.api import load_desk
from firstread.desk.examples import read_examples, read_junk
from firstread.desk.folder import DeskFolder
from firstread.desk.schema import DeskSpec
from firstread.errors import FirstreadError, InputError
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
from firstread.server.desks.versions import desk_file, full_name, rulebook_of, stored_desk
from firstread.server.tickets.models import StoredTicket
from firstread.util.progress import Progress

_log = logging.getLogger(__name__)


class LoggedProgress(Progress):
    def note(self, sentence: str) -> None:
        _log.info("%s", sentence)

    def skipped(self, problem: str) -> None:
        _log.warning("%s", problem)


@dataclass(frozen=True)
class Served:
    """Replaced whole, so that whoever holds one has rules and readers that belong together."""

    folder: DeskFolder
    rulebook: Rulebook
    readers: Readers
    gate: Gate
    reader_name: str | None
    fits: Fits
    activation: Activation | None = None

    @property
    def spec(self) -> DeskSpec:
        return self.folder.spec

    @property
    def reader(self) -> Reader:
        return self.readers.get(self.reader_name)


class LiveDesk:
    current: Served

    def __init__(self) -> None:
        self.problem: str | None = None
        self._lock = threading.Lock()
        self._name, self._stamp = "", ""
        self._learned: list[int] = []
        self._progress: Progress = LoggedProgress()

    def open(self, desk: str | None, reader: str | None, progress: Progress | None = None) -> None:
        """With no `desk`, the one that this store was last used with."""
        remembered = Setting.get("desk")
        name = full_name(desk) if desk else remembered or "payments"
        self._name, self._progress, self.problem = name, progress or LoggedProgress(), None
        self._stamp, self._learned = self._files_stamp(), usable_numbers()
        try:
            folder, fits = self._load()
        except (FirstreadError, OSError) as error:
            if name != remembered or not Setting.get("desk_version"):
                raise
            self._keep_last_good(error)
            self.current = self._last_good(reader)
        else:
            self._serve(self._served(folder, fits, reader))

    def join(self, desk: str | None, reader: str | None, progress: Progress | None = None) -> None:
        """Opens it for a command, which must not change what other processes decide with."""
        self.open(desk, reader, progress)

    def follow(self) -> Served:
        """Takes up what another process activated, which none does on SQLite."""
        return self.current

    def is_active(self, served: Served) -> bool:
        """Whether it may still decide. Ask in the deciding transaction."""
        return True

    def refresh(self) -> None:
        """Any training happens here, while the old desk goes on serving."""
        with self._lock:
            old = self.current
            if (learned := usable_numbers()) != self._learned:
                # Not tried first: a model that was erased or rolled back must go, come what may.
                self.current = self._served(old.folder, old.fits, old.reader_name)
                self._learned = learned
            if (stamp := self._files_stamp()) == self._stamp:
                return
            self._stamp = stamp
            try:
                served = self._served(*self._load(), old.reader_name)
                served.reader.read([])
            except (FirstreadError, OSError) as error:
                self._keep_last_good(error)
            else:
                self.problem = None
                self._serve(served)

    def _load(self) -> tuple[DeskFolder, Fits]:
        """Raises if any part is broken, even one that would not be needed until later."""
        folder = load_desk(self._name).folder
        _check_same_desk(folder.spec)
        fits = Fits(folder)
        if not folder.is_built_in and fits.of_every_kind() != Setting.get("desk_fits"):
            read_examples(folder)
            list(read_junk(folder))
        return folder, fits

    def _last_good(self, reader: str | None) -> Served:
        folder = stored_desk(self._name, Setting.get("desk_version") or "")
        fits = Fits(folder, json.loads(Setting.get("desk_fits") or "{}"))
        return self._served(folder, fits, reader)

    def _served(
        self,
        folder: DeskFolder,
        fits: Fits,
        reader: str | None,
        activation: Activation | None = None,
    ) -> Served:
        readers = ServedReaders(folder, fits, self._progress)
        gate = ServedGate(folder, fits, self._progress)
        return Served(folder, Rulebook(folder.spec), readers, gate, reader, fits, activation)

    def _serve(self, served: Served) -> None:
        fits = "{}" if served.folder.is_built_in else served.fits.of_every_kind()
        self._record(served, desk_fits=fits)
        self.current = served

    def _record(self, served: Served, **settings: str) -> None:
        version = served.spec.version
        good = {"desk": self._name, "desk_version": version, **settings}
        # A version leaves this section out, so its stored text may have an older one.
        good["desk_judge"] = served.spec.judge.model_dump_json(exclude_defaults=True)
        if any(Setting.get(name) != value for name, value in good.items()):
            with write_transaction():
                DeskVersion.objects.get_or_create(
                    pk=version, defaults={"text": served.folder.source.text}
                )
                for name, value in good.items():
                    Setting.put(name, value)
                AuditEntry.add("firstread", "desk served", version=version)

    def _keep_last_good(self, error: Exception) -> None:
        self.problem = str(error)
        _log.error("The desk is broken, so its last good version is still used.\n%s", error)

    def _files_stamp(self) -> str:
        try:
            folder = desk_file(self._name).parent
            found = [(path.name, path.stat()) for path in sorted(folder.iterdir())]
        except OSError as error:
            return str(error)
        return repr([(name, status.st_size, status.st_mtime_ns) for name, status in found])


def _check_same_desk(spec: DeskSpec) -> None:
    latest = StoredTicket.objects.values_list("desk_version", flat=True).last()
    if (
        latest
        and latest != spec.version
        and (theirs := rulebook_of(latest).spec).main_fact != spec.main_fact
    ):
        raise InputError(
            f"this store holds the {theirs.name} desk's tickets; give the {spec.name} desk"
            " a FIRSTREAD_HOME of its own"
        )
