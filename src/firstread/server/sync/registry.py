"""The configured connectors. They are kept between rounds, since each holds its failure budget."""

import logging
import threading

from firstread.connectors.config import ALERTS_NAME, Configured, load_connectors
from firstread.connectors.settings import HelpdeskSettings, MailboxSettings
from firstread.errors import FirstreadError, InputError
from firstread.server.sync.mailboxes import configured_of
from firstread.server.sync.models import StoredMailbox
from firstread.settings import home

FILE = "connectors.yaml"
ALERTS = ALERTS_NAME
_log = logging.getLogger(__name__)


class Registry:
    """The connectors of the file and of the store. A broken edit leaves the last good ones."""

    def __init__(self) -> None:
        self.problem: str | None = None
        self._lock = threading.Lock()
        self._stamp: object = None
        self._configured: dict[str, Configured] = {}
        self._seals: list[str] = []
        self._stored: dict[str, Configured] = {}

    def all(self) -> dict[str, Configured]:
        rows = list(StoredMailbox.objects.filter(is_polled=True).order_by("name"))
        with self._lock:
            # A mailbox is sealed anew whenever it is saved.
            if (seals := [row.sealed_password for row in rows]) != self._seals:
                self._stored = {row.name: each for row in rows if (each := configured_of(row))}
                self._seals = seals
            if (stamp := _files_stamp()) != self._stamp:
                try:
                    self._configured, self.problem = load_connectors(), None
                except (FirstreadError, OSError) as error:
                    self.problem = str(error)
                    _log.error("The connectors could not be loaded.\n%s", error)
                self._stamp = stamp
            return self._stored | self._configured

    def named(self, name: str) -> Configured:
        return named(self.all(), name)


def named(configured: dict[str, Configured], name: str) -> Configured:
    """Return a connector, or raise an InputError that lists those there are."""
    if name not in configured:
        known = ", ".join(configured) or "none"
        raise InputError(f"there is no connector {name[:80]!r}; {FILE} has {known}")
    return configured[name]


def kind_of(configured: Configured) -> str:
    """Return "mailbox", "helpdesk" or "receiver"."""
    if isinstance(configured.settings, MailboxSettings):
        return "mailbox"
    return "helpdesk" if isinstance(configured.settings, HelpdeskSettings) else "receiver"


def _files_stamp() -> object:
    paths = [path for name in (FILE, ".env") if (path := home() / name).is_file()]
    return [(path, (status := path.stat()).st_size, status.st_mtime_ns) for path in paths]


registry = Registry()
