"""The desk of a store on PostgreSQL. Any process may activate one, and all the others follow."""

import threading
from dataclasses import replace

from firstread.errors import FirstreadError, InputError
from firstread.llm.config import is_configured
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.activation import PROBLEM, READER, Activation, read_activation
from firstread.server.desks.readers import OWN_PREFIX, Kind, ServedGate, keep_model_files
from firstread.server.desks.served import LiveDesk, LoggedProgress, Served
from firstread.server.desks.versions import full_name
from firstread.settings import Settings
from firstread.util.progress import Progress


class SharedDesk(LiveDesk):
    """A LiveDesk whose active version, reader and models are those that the database names."""

    def __init__(self) -> None:
        super().__init__()
        # Not the lock of `refresh`, which is held while a reader is trained.
        self._following = threading.Lock()

    def open(self, desk: str | None, reader: str | None, progress: Progress | None = None) -> None:
        """Activate a desk and a reader for every process. Each defaults to the active one."""
        reader = reader or Setting.get(READER)
        reader = reader or ("cascade" if is_configured(Settings()) else "local")
        super().open(desk, reader, progress)
        self.follow(afresh=True)

    def join(
        self, desk: str | None, reader: str | None, progress: Progress | None, *, may_switch: bool
    ) -> None:
        active, _ = read_activation()
        if active and not (desk or reader):
            self._progress = progress or LoggedProgress()
            self.follow(afresh=True)
            return
        if active and not may_switch:
            wanted = full_name(desk) if desk else active.desk, reader or active.reader
            if wanted != (active.desk, active.reader):
                raise InputError(
                    f"every process on this database uses the desk {active.desk} and the"
                    f" {active.reader} reader; to change them, start `firstread worker` or"
                    " `firstread serve` with --desk and --reader"
                )
        self.open(desk, reader, progress)

    def refresh(self) -> None:
        with self._lock:
            before = self.follow().activation
            assert before
            if self._name != before.desk:
                self._name, self._stamp = before.desk, ""
            if (stamp := self._files_stamp()) == self._stamp:
                return
            try:
                if not self._publish(self._from_folder(before.reader), before):
                    return
            except (FirstreadError, OSError) as error:
                self._report_broken(error)
            # Only now, so that an edit which met an outage of the database is tried again.
            self._stamp = stamp
            self.follow()

    def follow(self, *, afresh: bool = False) -> Served:
        with self._following:
            active, self.problem = read_activation()
            if active and (afresh or self.current.activation != active):
                served = self._from_store(active.desk, active.version, active.fits, active.reader)
                self.current = replace(served, activation=active)
            return self.current

    def is_active(self, served: Served) -> bool:
        return served.activation == read_activation()[0]

    def _activate(self, served: Served) -> None:
        self._publish(served)

    def _fall_back_to(self, last_good: Served) -> None:
        last_good.reader.read([])
        Setting.put(READER, last_good.reader_name or "")

    def _publish(self, served: Served, instead_of: Activation | None = None) -> bool:
        """Train what the desk needs, and make it the active one.

        Return False, and change nothing, if `instead_of` was replaced in the meantime.
        """
        fits = served.fits.of_every_kind()
        chosen = {"desk_fits": fits, READER: served.reader_name or ""}
        # Train first: other processes may not have the desk's files, unless it is built in.
        if not (served.folder.is_built_in and served.reader_name == "local"):
            served.reader.read([])
        has_own_filter = served.spec.hold_spam and not served.folder.is_built_in
        if has_own_filter and served.reader_name != "given" and isinstance(served.gate, ServedGate):
            served.gate.spam_model()
        with write_transaction():
            if instead_of and read_activation()[0] != instead_of:
                return False
            self._record(served, **chosen)
            Setting.put(PROBLEM, "")
            keep_model_files(OWN_PREFIX, [served.fits.own_path(k).name for k in Kind.values])
        return True

    def _report_broken(self, error: Exception) -> None:
        super()._report_broken(error)
        Setting.put(PROBLEM, str(error))
