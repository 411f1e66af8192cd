"""The work that the service does by itself, each job on its own thread."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass

from django.db import OperationalError, connection

from firstread.server.accounts.services import drop_expired
from firstread.server.automation.services import review_all
from firstread.server.db.startup import explained
from firstread.server.desks.live import live
from firstread.server.incidents.tasks import propose_incidents
from firstread.server.judge.tasks import judge_when_due
from firstread.server.learning.tasks import learn_when_due
from firstread.server.privacy.retention import delete_expired
from firstread.server.review.tasks import review_when_due
from firstread.server.sync.alerts import alert_when_due
from firstread.server.sync.deliveries import deliver_due
from firstread.server.sync.fetcher import sync_noted
from firstread.server.sync.poller import poll_due
from firstread.server.tickets.imports import is_abandoned
from firstread.server.tickets.live_lane import route_live
from firstread.server.tickets.models import StoredMessage
from firstread.server.tickets.processing import process_batch

Lane = StoredMessage.Lane

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Job:
    name: str
    every_seconds: float
    run: Callable[[], object]
    is_shared: bool = False
    """On PostgreSQL every free worker joins in. Any other job runs in one worker at a time."""


def route_waiting() -> None:
    """Live mail first. An import's messages are its own to route, unless it was cut off."""
    while route_live() or any(map(_finish_abandoned, (Lane.HISTORY, Lane.IMPORT))):
        pass


def _finish_abandoned(lane: Lane) -> int:
    return process_batch(lane) if is_abandoned(lane) else 0


JOBS = [
    Job("routing", 1, route_waiting, is_shared=True),
    Job("desk", 1, live.refresh),
    Job("learning", 10, learn_when_due),
    Job("automation", 30, review_all),
    Job("retention", 6 * 60 * 60, delete_expired),
    Job("expiry", 600, drop_expired),
    Job("incidents", 30, propose_incidents),
    Job("judge", 60, judge_when_due),
    Job("review", 60, review_when_due),
    Job("polling", 1, poll_due),
    Job("syncing", 1, sync_noted),
    Job("delivering", 1, deliver_due),
    Job("alerts", 5, alert_when_due),
]


def start_jobs(stop: threading.Event) -> None:
    for job in JOBS:
        threading.Thread(target=_repeat, args=(job, stop), name=job.name, daemon=True).start()


def _repeat(job: Job, stop: threading.Event) -> None:
    failures = 0
    while not stop.is_set():
        failures = 0 if attempt(job.name, job.run) else failures + 1
        stop.wait(max(job.every_seconds, rest_after(failures)))


def attempt(name: str, run: Callable[[], object]) -> bool:
    try:
        run()
    except Exception as error:
        if isinstance(error, OperationalError):
            _log.error("The %s job failed, and will be tried again. %s", name, explained(error))
        else:
            _log.exception("The %s job failed, and will be tried again.", name)
        connection.close()
        return False
    return True


def rest_after(failures: int) -> int:
    """In seconds."""
    return min((1 << failures) - 1, 60)
