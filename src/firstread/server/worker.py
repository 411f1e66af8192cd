"""A worker process: procrastinate's workers, started again whenever the database comes back."""

import asyncio
import atexit
import logging
import os
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NoReturn

import procrastinate
import psycopg
from django.db import close_old_connections, connection
from procrastinate.exceptions import ConnectorException

from firstread.server.config import libpq_parameters
from firstread.server.db.locks import advisory_lock
from firstread.server.desks.customers import directory_of
from firstread.server.desks.live import live
from firstread.server.jobs import JOBS, Job, attempt, rest_after
from firstread.server.tickets.turns import STOPPING

STALLED_SECONDS = 30
_DIVISORS_OF_60 = (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30)
# The seconds are cron's sixth field.
_PERIODS = {
    **{n: f"* * * * * */{n}" for n in _DIVISORS_OF_60},
    **{n * 60: f"*/{n} * * * *" for n in _DIVISORS_OF_60},
    **{n * 3600: f"0 */{n} * * *" for n in (1, 2, 3, 4, 6, 8, 12)},
    24 * 3600: "0 0 * * *",
}
# A job that runs more often than this keeps its connection.
_OFTEN_SECONDS = 2


def cron_of(every_seconds: float) -> str:
    """The longest period that cron can state and that is no longer than this one."""
    return _PERIODS[max((each for each in _PERIODS if each <= every_seconds), default=1)]


class Runner:
    """One job in this process, on a thread of its own so that no other job waits for it."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.busy = threading.Lock()
        self._thread = ThreadPoolExecutor(1, job.name)
        self._failures, self._rests_until = 0, 0.0

    async def run(self, timestamp: int) -> None:
        """Cancelling this leaves the thread to finish, so a long job never holds up a restart."""
        if time.monotonic() >= self._rests_until and self.busy.acquire(blocking=False):
            await asyncio.shield(asyncio.wrap_future(self._thread.submit(self._run)))

    def _run(self) -> None:
        try:
            self._failures = 0 if attempt(self.job.name, self._step) else self._failures + 1
            self._rests_until = time.monotonic() + rest_after(self._failures)
            if self.job.every_seconds > _OFTEN_SECONDS:
                connection.close()
        finally:
            self.busy.release()

    def _step(self) -> None:
        close_old_connections()
        live.follow()
        if self.job.is_shared:
            self.job.run()
            return
        # Not procrastinate's lock, which an outage can leave held in a living worker's name.
        with advisory_lock(f"job {self.job.name}", wait=False) as is_alone:
            if is_alone:
                self.job.run()


def add_tasks(app: procrastinate.App, queue: str, runners: Sequence[Runner]) -> None:
    for runner in runners:
        # With no queueing lock, whose every refusal is an error in PostgreSQL's log.
        task = app.task(name=runner.job.name, queue=queue)(runner.run)
        app.periodic(cron=cron_of(runner.job.every_seconds))(task)


def add_retry_of_stalled_jobs(app: procrastinate.App, queue: str) -> None:
    @app.periodic(cron=cron_of(10))
    @app.task(name="retry stalled jobs", queue=queue)
    async def retry(timestamp: int) -> None:
        for job in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=STALLED_SECONDS):
            await app.job_manager.retry_job(job)


_GRACE_SECONDS = 8
_RECONNECT_SECONDS = 2
# A tick that passed while no worker ran is made up for.
_LONGEST_DELAY_SECONDS = 24 * 60 * 60
_log = logging.getLogger(__name__)


def work() -> NoReturn:
    live.current.reader.read([])
    directory_of(live.current)
    connection.close()
    runners = [Runner(job) for job in JOBS]
    _log.info("Working with desk %s.", live.current.spec.version)
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(_work(runners))
    STOPPING.set()
    deadline = time.monotonic() + _GRACE_SECONDS
    for runner in runners:
        runner.busy.acquire(timeout=max(deadline - time.monotonic(), 0))
    # Every job is safe to cut off, and a normal exit would wait for the longest of them.
    atexit._run_exitfuncs()
    os._exit(0)


async def _work(runners: Sequence[Runner]) -> None:
    """Shared work has a queue of its own and one slot, so that it goes to a worker that is free."""
    both = asyncio.gather(
        _keep_working("shared", [each for each in runners if each.job.is_shared], 1),
        _keep_working("scheduled", [r for r in runners if not r.job.is_shared], len(runners) + 1),
    )
    with suppress(NotImplementedError):
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, both.cancel)
    await both


def app_for(queue: str, runners: Sequence[Runner]) -> procrastinate.App:
    connector = procrastinate.PsycopgConnector(
        kwargs=libpq_parameters(connection.settings_dict), min_size=1, max_size=2, timeout=5
    )
    app = procrastinate.App(
        connector=connector, periodic_defaults={"max_delay": _LONGEST_DELAY_SECONDS}
    )
    add_tasks(app, queue, runners)
    if queue == "scheduled":
        add_retry_of_stalled_jobs(app, queue)
    return app


async def _keep_working(queue: str, runners: Sequence[Runner], slots: int) -> None:
    task = asyncio.current_task()
    # An outage while it stops would otherwise be taken for a reason to start again.
    while task and not task.cancelling():
        try:
            async with app_for(queue, runners).open_async() as app:
                await app.run_worker_async(
                    queues=[queue],
                    concurrency=slots,
                    delete_jobs="always",
                    install_signal_handlers=False,
                    fetch_job_polling_interval=1,
                    update_heartbeat_interval=5,
                    stalled_worker_timeout=STALLED_SECONDS,
                    shutdown_graceful_timeout=0.5,
                )
        except (ConnectorException, psycopg.Error) as error:
            _log.warning("The %s queue cannot be reached: %s", queue, error.__cause__ or error)
        await asyncio.sleep(_RECONNECT_SECONDS)
