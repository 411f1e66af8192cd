"""A worker process, which runs the background jobs of a store on PostgreSQL."""

import logging
from dataclasses import replace
from functools import partial
from typing import NoReturn

from django.db import connection

from firstread.server.db.jobs import Job
from firstread.server.db.queue import run_worker
from firstread.server.desks.customers import directory_of
from firstread.server.desks.live import live
from firstread.server.jobs import JOBS
from firstread.server.tickets.turns import STOPPING

_log = logging.getLogger(__name__)


def work() -> NoReturn:
    """Load the reader and the customer list, and run jobs until the process is told to stop."""
    live.current.reader.read([])
    directory_of(live.current)
    connection.close()
    _log.info("Working with desk %s.", live.current.spec.version)
    run_worker([replace(job, work=partial(_with_active_desk, job)) for job in JOBS], STOPPING)


def _with_active_desk(job: Job) -> None:
    live.follow()
    job.work()
