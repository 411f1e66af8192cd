"""The web server. On SQLite it also runs the background jobs."""

import logging
import signal
import threading
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.utils import timezone
from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import ErrorTask
from waitress.utilities import RequestEntityTooLarge

from firstread import limits
from firstread.errors import InputError
from firstread.message import Message
from firstread.server.db import is_postgresql
from firstread.server.db.jobs import start_threads
from firstread.server.db.models import Setting
from firstread.server.desks.live import live
from firstread.server.jobs import JOBS
from firstread.server.tickets.routing import pipeline_of
from firstread.settings import Settings

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_THREADS = 16
_CONNECTIONS = 500
_log = logging.getLogger(__name__)


class _Refusal(ErrorTask):
    """Says of a request that is too large what a person who uploaded it can do."""

    def execute(self) -> None:
        if isinstance(error := getattr(self.request, "error", None), RequestEntityTooLarge):
            error.body = (
                f"That is too large: a request may have {limits.MESSAGE_BYTES // 2**20} MB."
                " Nothing of it was kept. Go back, and send less at a time."
            )
        super().execute()


class _Channel(HTTPChannel):
    error_task_class = _Refusal


def serve(host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until stopped. `announce` is given the board's address once it is listening."""
    if host not in _LOOPBACK and not settings.PUBLIC_URL:
        raise InputError(f"to listen on {host}, set FIRSTREAD_URL to the address people will use")
    _warm_up()
    proxy = _proxy_options(host)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(
            get_wsgi_application(),
            host="127.0.0.1" if host == "localhost" else host,
            port=port,
            threads=_THREADS,
            # Waitress refuses a body of exactly this size.
            max_request_body_size=limits.MESSAGE_BYTES + 1,
            ident="firstread",
            # Each open board keeps a few connections, and the default is 100.
            connection_limit=_CONNECTIONS,
            asyncore_use_poll=True,
            **proxy,
        )
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}; try --port") from None
    except ValueError:
        raise InputError(f"cannot listen on {host}: it is no address of this machine") from None
    # With several addresses for one name, waitress has a server for each.
    for each in getattr(server, "map", {0: server}).values():
        each.channel_class = _Channel
    shown = f"[{host}]" if ":" in host else host
    own_url = f"http://{shown}:{getattr(server, 'effective_port', port)}"
    _log.info("Listening on %s", own_url)
    # For the links that other commands print.
    Setting.put("url", own_url)
    stop = threading.Event()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        announce(settings.PUBLIC_URL or own_url)
        if is_postgresql():
            _log.info("On PostgreSQL, `firstread worker` runs the jobs. Start at least one.")
        else:
            start_threads(JOBS, stop)
        server.run()
    finally:
        stop.set()


def _warm_up() -> None:
    """Load the reader and the spam filter now, so that no ticket waits for them to train."""
    pipeline = pipeline_of(live.current)
    pipeline.reader.read([])
    pipeline.gate(Message("", "", timezone.now()), False)


def _proxy_options(host: str) -> dict[str, Any]:
    """Return waitress's options for trusting only the proxy about where a request came from."""
    if not settings.PUBLIC_URL:
        return {}
    written = Settings().text("PROXY") or ("::1" if ":" in host else "127.0.0.1")
    try:
        proxy = written if written == "*" else str(ip_address(written))
    except ValueError:
        raise InputError("FIRSTREAD_PROXY should be the proxy's IP address, or *") from None
    return {
        "url_scheme": settings.PUBLIC_URL.partition(":")[0],
        "trusted_proxy": proxy,
        "trusted_proxy_headers": {"x-forwarded-for"},
    }
