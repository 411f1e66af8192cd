"""The desk of a shared store. Any process may activate one, and all follow the database."""

import json
import threading

from firstread.errors import FirstreadError, InputError
from firstread.llm.config import is_configured
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.activation import PROBLEM, READER, Activation, active
from firstread.server.desks.readers import OWN_PREFIX, Fits, Kind, ServedGate, keep_model_files
from firstread.server.desks.served import LiveDesk, LoggedProgress, Served
from firstread.server.desks.versions import full_name, stored_desk
from firstread.server.tickets.models import StoredMessage
from firstread.settings import Settings
from firstread.util.progress import Progress


class SharedDesk(LiveDesk):
    def __init__(self) -> None:
        super().__init__()
        # Not the lock of `refresh`, which is held while a reader is trained.
        self._following = threading.Lock()

    def open(self, desk: str | None, reader: str | None, progress: Progress | None = None) -> None:
        """Activates them for every process. Each defaults to the one that is active."""
        remembered = Setting.get("desk")
        self._name = full_name(desk) if desk else remembered or "payments"
        self._progress, self._stamp = progress or LoggedProgress(), self._files_stamp()
        reader = reader or Setting.get(READER)
        reader = reader or ("cascade" if is_configured(Settings()) else "local")
        try:
            served = self._served(*self._load(), reader)
        except (FirstreadError, OSError) as error:
            if self._name != remembered:
                raise
            self._keep_last_good(error)
            served = self._last_good(reader)
            served.reader.read([])
            Setting.put(READER, reader)
        else:
            self._activate(served)
        self.follow(afresh=True)

    def join(self, desk: str | None, reader: str | None, progress: Progress | None = None) -> None:
        now, _ = active()
        if now and not (desk or reader):
            self._progress = progress or LoggedProgress()
            self.follow(afresh=True)
            return
        if now and StoredMessage.objects.exists():
            wanted = full_name(desk) if desk else now.desk, reader or now.reader
            if wanted != (now.desk, now.reader):
                raise InputError(
                    f"every process on this database uses the desk {now.desk} and the"
                    f" {now.reader} reader; to change them, start `firstread worker` or"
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
                if not self._activate(self._served(*self._load(), before.reader), before):
                    return
            except (FirstreadError, OSError) as error:
                self._keep_last_good(error)
            # Only now, so that an edit which met an outage of the database is tried again.
            self._stamp = stamp
            self.follow()

    def follow(self, *, afresh: bool = False) -> Served:
        with self._following:
            now, self.problem = active()
            if now and (afresh or self.current.activation != now):
                folder = stored_desk(now.desk, now.version)
                fits = Fits(folder, json.loads(now.fits))
                self.current = self._served(folder, fits, now.reader, now)
            return self.current

    def is_active(self, served: Served) -> bool:
        return served.activation == active()[0]

    def _activate(self, served: Served, instead_of: Activation | None = None) -> bool:
        """Returns False if another process activated something while this was being trained."""
        fits = served.fits.of_every_kind()
        chosen = {"desk_fits": fits, READER: served.reader_name or ""}
        # First, since a process that follows may not have the files to train from. All have a
        # built-in desk's.
        if not (served.folder.is_built_in and served.reader_name == "local"):
            served.reader.read([])
        has_own_filter = served.spec.hold_spam and not served.folder.is_built_in
        if has_own_filter and served.reader_name != "given" and isinstance(served.gate, ServedGate):
            served.gate.spam_model()
        with write_transaction():
            if instead_of and active()[0] != instead_of:
                return False
            self._record(served, **chosen)
            Setting.put(PROBLEM, "")
            keep_model_files(OWN_PREFIX, [served.fits[kind] for kind in Kind.values])
        return True

    def _keep_last_good(self, error: Exception) -> None:
        super()._keep_last_good(error)
        Setting.put(PROBLEM, str(error))
