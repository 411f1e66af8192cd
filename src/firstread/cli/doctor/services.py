"""The doctor's checks of the LLM and the connectors. Nothing is sent or stored."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast
from urllib.parse import urlsplit
from urllib.request import getproxies

from firstread.cli.doctor.findings import Finding, fault, ok, warning
from firstread.connectors.base import Helpdesk, Mailbox
from firstread.connectors.config import Configured, connectors_file, load_connectors
from firstread.connectors.settings import HelpdeskSettings, MailboxSettings
from firstread.desk.schema import DeskSpec
from firstread.errors import FirstreadError
from firstread.failures.alerts import alert_targets
from firstread.failures.budget import Budget
from firstread.failures.errors import CallError, Tier
from firstread.failures.state import Ledger, state_file
from firstread.llm.client import Client
from firstread.llm.config import is_configured
from firstread.server.sync.mapping import check_mappings
from firstread.settings import Settings

_WAIT_SECONDS = 5


def check_llm(offline: bool) -> Iterator[Finding]:
    settings = Settings()
    if not is_configured(settings):
        if settings.text("LLM_API_KEY"):
            fix = "Set FIRSTREAD_LLM_PROVIDER and FIRSTREAD_LLM_MODEL too."
            yield warning("there is a key, but no LLM to use it with", fix)
        else:
            yield ok("none is set up, and none is needed")
        return
    config = Client.from_settings(settings).config
    yield ok(f"the settings for {config.model} are complete; no question was asked")
    yield from check_pause(config.account)
    if config.base_url and not offline:
        yield from _check_listening(config.base_url)


def _check_listening(url: str) -> Iterator[Finding]:
    parts = urlsplit(url)
    host, port = parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    try:
        socket.create_connection((host, port), _WAIT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        # The calls themselves may get through by way of a proxy.
        is_certain = isinstance(error, ConnectionRefusedError) or parts.scheme not in getproxies()
        yield (fault if is_certain else warning)(
            f"{host}:{port} cannot be reached ({type(error).__name__})",
            "Start that server, or fix FIRSTREAD_LLM_BASE_URL.",
        )


def check_pause(account: str) -> Iterator[Finding]:
    # Reading the ledger would make it.
    if not state_file().exists():
        return
    try:
        pause = Ledger().pauses(datetime.now(UTC)).get(account)
    except CallError as error:
        fix = "Delete that file. It holds only cached answers, call counts and failure records."
        yield fault(error.detail, fix)
        return
    if pause:
        yield fault(
            f"paused after {pause.signal}, until {pause.until:%H:%M} UTC",
            "Fix its key or password. If that was right, run `firstread failures --resume`.",
        )


def check_connectors(spec: DeskSpec | None, offline: bool) -> Iterator[Finding]:
    """Check each connector. Without a desk, a helpdesk's mappings are not checked."""
    if not (connectors := load_connectors()):
        yield ok(f"there are none in {connectors_file()}")
    for name, configured in connectors.items():
        yield from check_pause(configured.account)
        if offline or not isinstance(configured.settings, MailboxSettings | HelpdeskSettings):
            yield ok(f"{name}: its settings are complete; it was not tried")
            continue
        try:
            with _scratch_budget(configured) as budget:
                found = [*_check_connection(configured, budget, spec)]
        except FirstreadError as error:
            found = [fault(f"{name}: {error}", _fix_for(error))]
        yield from found or [ok(f"{name}: it answers, and lets firstread in")]
    if alerts := alert_targets(Settings()):
        yield ok(f"alerts: every URL is understood ({len(alerts)}); none was tried")


def _check_connection(
    configured: Configured, budget: Budget, spec: DeskSpec | None
) -> Iterator[Finding]:
    name, connector = configured.name, configured.connect(budget)
    if not isinstance(configured.settings, HelpdeskSettings):
        if problem := cast(Mailbox, connector).fetch_after(None).problem:
            yield fault(f"{name}: {problem}", f"Check its `folders` in {connectors_file()}.")
    elif spec:
        found = check_mappings(spec, configured.settings, cast(Helpdesk, connector))
        fix = f"Fix its `queues` and `priorities` in {connectors_file()}."
        yield from (fault(f"{name}: {mistake}", fix) for mistake in found.mistakes)
        yield from (warning(f"{name}: {concern}", fix) for concern in found.warnings)
    else:
        cast(Helpdesk, connector).groups()


@contextmanager
def _scratch_budget(configured: Configured) -> Iterator[Budget]:
    """Yield a budget whose failures pause nothing, raise no alert and are not logged."""
    log = logging.getLogger("firstread.failures")
    with TemporaryDirectory() as scratch:
        log.disabled = True
        try:
            yield Budget(configured.service, configured.account, Ledger(Path(scratch, "ledger")))
        finally:
            log.disabled = False


def _fix_for(error: FirstreadError) -> str:
    file = connectors_file()
    if isinstance(error, CallError) and error.pauses:
        return f"Check the user name in {file}, and the password or token that it refers to."
    if isinstance(error, CallError) and error.tier is Tier.OPERATIONAL:
        return f"Check its address and port in {file}, and that the server is up."
    return f"Fix its settings in {file}."
