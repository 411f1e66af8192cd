"""connectors.yaml, and each service that it names. Nothing is sent or stored."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from firstread.cli.doctor.findings import Finding, fault, ok, warning
from firstread.connectors.base import Helpdesk, Mailbox
from firstread.connectors.config import Configured, connectors_file
from firstread.connectors.settings import HelpdeskSettings, MailboxSettings
from firstread.desk.schema import DeskSpec
from firstread.errors import FirstreadError
from firstread.failures.alerts import targets
from firstread.failures.budget import Budget
from firstread.failures.errors import CallError, Tier
from firstread.failures.state import Ledger, state_file
from firstread.server.sync.mapping import check_mappings
from firstread.server.sync.registry import load
from firstread.settings import Settings


def check_pause(account: str) -> Iterator[Finding]:
    # Reading the ledger would make it.
    if not state_file().exists():
        return
    try:
        pause = Ledger().pauses(datetime.now(UTC)).get(account)
    except CallError as error:
        cure = "Delete that file. It holds only cached answers, call counts and failure records."
        yield fault(error.detail, cure)
        return
    if pause:
        yield fault(
            f"paused after {pause.signal}, until {pause.until:%H:%M} UTC",
            "Mend its key or password. If that was right, run `firstread failures --resume`.",
        )


def check_connectors(spec: DeskSpec | None, offline: bool) -> Iterator[Finding]:
    """Without a desk, a helpdesk is reached but its mappings are not checked."""
    if not (connectors := load()):
        yield ok(f"there are none in {connectors_file()}")
    for name, configured in connectors.items():
        yield from check_pause(configured.account)
        if offline or not isinstance(configured.settings, MailboxSettings | HelpdeskSettings):
            yield ok(f"{name}: its settings are complete; it was not tried")
            continue
        try:
            with _unrecorded(configured) as budget:
                found = [*_reach(configured, budget, spec)]
        except FirstreadError as error:
            found = [fault(f"{name}: {error}", _cure(error))]
        yield from found or [ok(f"{name}: it answers, and lets firstread in")]
    if alerts := targets(Settings()):
        yield ok(f"alerts: every URL is understood ({len(alerts)}); none was tried")


def _reach(configured: Configured, budget: Budget, spec: DeskSpec | None) -> Iterator[Finding]:
    name, connector = configured.name, configured.connect(budget)
    if not isinstance(configured.settings, HelpdeskSettings):
        if problem := cast(Mailbox, connector).fetch_after(None).problem:
            yield fault(f"{name}: {problem}", f"Check its `folders` in {connectors_file()}.")
    elif spec:
        found = check_mappings(spec, configured.settings, cast(Helpdesk, connector))
        cure = f"Mend its `queues` and `priorities` in {connectors_file()}."
        yield from (fault(f"{name}: {mistake}", cure) for mistake in found.mistakes)
        yield from (warning(f"{name}: {doubt}", cure) for doubt in found.warnings)
    else:
        cast(Helpdesk, connector).groups()


@contextmanager
def _unrecorded(configured: Configured) -> Iterator[Budget]:
    """A failure here must not pause the connector, raise an alert or be logged as if it had."""
    log = logging.getLogger("firstread.failures")
    with TemporaryDirectory() as scratch:
        log.disabled = True
        try:
            yield Budget(configured.service, configured.account, Ledger(Path(scratch, "ledger")))
        finally:
            log.disabled = False


def _cure(error: FirstreadError) -> str:
    file = connectors_file()
    if isinstance(error, CallError) and error.pauses:
        return f"Check the user name in {file}, and the password or token that it refers to."
    if isinstance(error, CallError) and error.tier is Tier.OPERATIONAL:
        return f"Check its address and port in {file}, and that the server is up."
    return f"Mend its settings in {file}."
