"""The list of background jobs, which `serve` runs on SQLite and workers run on PostgreSQL."""

from firstread.server.accounts.services import delete_expired_sign_ins
from firstread.server.automation.services import recheck_automation
from firstread.server.db.jobs import Job
from firstread.server.desks.live import live
from firstread.server.editor.drafts import delete_published_drafts
from firstread.server.editor.suspects import check_labels_when_asked
from firstread.server.incidents.tasks import propose_incidents
from firstread.server.judge.tasks import judge_when_due
from firstread.server.learning.tasks import learn_when_due
from firstread.server.privacy.retention import delete_expired
from firstread.server.review.tasks import review_when_due
from firstread.server.setup.tasks import continue_setup
from firstread.server.sync.alerts import alert_when_due
from firstread.server.sync.deliveries import deliver_due
from firstread.server.sync.fetcher import fetch_due
from firstread.server.sync.poller import poll_due
from firstread.server.tickets.imports import is_abandoned
from firstread.server.tickets.models import StoredMessage
from firstread.server.tickets.routing import process_batch, route_ahead, route_live
from firstread.server.tickets.second_readings import read_again

Lane = StoredMessage.Lane


def route_waiting() -> None:
    """Route live mail first, and then the messages of any import that was cut off."""
    while route_live() or any(map(_finish_abandoned, (Lane.HISTORY, Lane.IMPORT))):
        pass


def _finish_abandoned(lane: Lane) -> int:
    return process_batch(lane) if is_abandoned(lane) else 0


JOBS = [
    Job("routing", 1, route_waiting, is_shared=True),
    Job("overtaking", 1, route_ahead),
    # Shared, so that it also comes to a worker whose machine can prepare the reader.
    Job("reading again", 2, read_again, is_shared=True),
    Job("desk", 1, live.refresh),
    Job("setup", 1, continue_setup),
    Job("learning", 10, learn_when_due),
    Job("automation", 30, recheck_automation),
    Job("retention", 6 * 60 * 60, delete_expired),
    Job("expiry", 600, delete_expired_sign_ins),
    Job("drafts", 60, delete_published_drafts),
    Job("checking labels", 2, check_labels_when_asked),
    Job("incidents", 30, propose_incidents),
    Job("judge", 60, judge_when_due),
    Job("review", 5, review_when_due),
    Job("polling", 1, poll_due),
    Job("syncing", 1, fetch_due),
    Job("delivering", 1, deliver_due),
    Job("alerts", 5, alert_when_due),
]
