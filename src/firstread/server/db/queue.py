"""Running background jobs on PostgreSQL, where procrastinate queues, locks and retries them.

Each job is a periodic task. It has a `lock`, so that one worker runs it at a time, unless it is
shared. A run that fails stays in the queue, and is retried with backoff.
"""

import asyncio
import atexit
import logging
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import psycopg
from django.db import connection
from procrastinate import App, BaseRetryStrategy, PsycopgConnector, RetryDecision
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job as QueuedRun
from procrastinate.manager import JobManager

from firstread.server.config import libpq_parameters
from firstread.server.db.jobs import Job

_SHARED, _SCHEDULED = "shared", "scheduled"
_STALLED_SECONDS = 30
_GRACE_SECONDS = 8
_RECONNECT_SECONDS = 2
# A run that fell due while no worker was up is made up for, within this long.
_LONGEST_DELAY_SECONDS = 24 * 60 * 60
_DIVISORS_OF_60 = (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30)
# The seconds are cron's sixth field.
_PERIODS = {
    **{n: f"* * * * * */{n}" for n in _DIVISORS_OF_60},
    **{n * 60: f"*/{n} * * * *" for n in _DIVISORS_OF_60},
    **{n * 3600: f"0 */{n} * * *" for n in (1, 2, 3, 4, 6, 8, 12)},
    24 * 3600: "0 0 * * *",
}
_log = logging.getLogger(__name__)


def run_worker(jobs: Sequence[Job], stopping: threading.Event) -> NoReturn:
    """Run jobs until SIGTERM or SIGINT. Then set `stopping`, allow a grace period, and exit."""
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(_work_both_queues(jobs, stopping))
    # A normal exit would wait for the thread of the longest job.
    atexit._run_exitfuncs()
    os._exit(0)


async def _work_both_queues(jobs: Sequence[Job], stopping: threading.Event) -> None:
    shared = {job: ThreadPoolExecutor(1, job.name) for job in jobs if job.is_shared}
    scheduled = {job: ThreadPoolExecutor(1, job.name) for job in jobs if not job.is_shared}
    loop = asyncio.get_running_loop()
    terminated = loop.create_future()
    with suppress(NotImplementedError):
        loop.add_signal_handler(signal.SIGTERM, terminated.cancel)
    async with asyncio.TaskGroup() as queues:
        # One slot, so that shared work goes to a worker that is free.
        queues.create_task(_work_queue(_SHARED, shared, slots=1))
        queues.create_task(_work_queue(_SCHEDULED, scheduled, slots=len(scheduled) + 1))
        try:
            await terminated
        finally:
            stopping.set()


async def _work_queue(queue: str, threads: dict[Job, ThreadPoolExecutor], slots: int) -> None:
    """Run procrastinate's worker, which stops at an outage, and start it again afterwards."""
    task = asyncio.current_task()
    # An outage while it is being cancelled must not be taken for a reason to start again.
    while task and not task.cancelling():
        try:
            async with _app(queue, threads).open_async() as app:
                await app.run_worker_async(
                    queues=[queue],
                    concurrency=slots,
                    delete_jobs="always",
                    install_signal_handlers=False,
                    fetch_job_polling_interval=1,
                    update_heartbeat_interval=5,
                    stalled_worker_timeout=_STALLED_SECONDS,
                    shutdown_graceful_timeout=_GRACE_SECONDS,
                )
        except (ConnectorException, psycopg.Error) as error:
            _log.warning("The %s queue cannot be reached: %s", queue, error.__cause__ or error)
        await asyncio.sleep(_RECONNECT_SECONDS)


def _app(queue: str, threads: dict[Job, ThreadPoolExecutor]) -> App:
    connector = PsycopgConnector(
        kwargs=libpq_parameters(connection.settings_dict), min_size=1, max_size=2, timeout=5
    )
    app = App(connector=connector, periodic_defaults={"max_delay": _LONGEST_DELAY_SECONDS})
    app.job_manager = _JobManager(connector)
    for job, thread in threads.items():
        _add_task(app, queue, job, thread)
    if queue == _SCHEDULED:
        _add_stalled_job_recovery(app)
    return app


def _add_task(app: App, queue: str, job: Job, thread: ThreadPoolExecutor) -> None:
    lock = None if job.is_shared else job.name

    @app.periodic(cron=cron_of(job.every_seconds))
    @app.task(name=job.name, queue=queue, lock=lock, retry=_Backoff(job))
    async def run(timestamp: int) -> None:
        # Async, since procrastinate cannot abort a synchronous task, and so would wait for a long
        # job before it stopped or restarted. An abort leaves the thread to finish by itself.
        await asyncio.wrap_future(thread.submit(job.run))


def _add_stalled_job_recovery(app: App) -> None:
    """Queue again what a dead worker was running, which also frees its lock."""

    @app.periodic(cron=cron_of(10))
    @app.task(name="retry stalled jobs", queue=_SCHEDULED)
    async def retry(timestamp: int) -> None:
        for run in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=_STALLED_SECONDS):
            await app.job_manager.retry_job(run)


def cron_of(every_seconds: float) -> str:
    """Return the cron line with the longest period that is no longer than this one."""
    return _PERIODS[max((each for each in _PERIODS if each <= every_seconds), default=1)]


class _Backoff(BaseRetryStrategy):
    """Retries a job for as long as it fails."""

    def __init__(self, job: Job) -> None:
        self._delay_after = job.delay_after

    def get_retry_decision(self, *, exception: BaseException, job: QueuedRun) -> RetryDecision:
        return RetryDecision(retry_in={"seconds": round(self._delay_after(job.attempts + 1))})


class _JobManager(JobManager):
    """Procrastinate's queries, with guards against a pile-up and against a lock left held."""

    _lost_result: ConnectorException | None = None

    async def defer_periodic_job(
        self, job: QueuedRun, periodic_id: str, defer_timestamp: int
    ) -> int | None:
        """Queue a run, unless one is waiting already or holds the lock.

        A `queueing_lock` would do this with a unique index. Each of its refusals is an error in
        PostgreSQL's log, and it refuses the retry of a failed run if the next one is waiting.
        """
        pending = ("todo", "doing") if job.lock else ("todo",)
        if any(run.status in pending for run in await self.list_jobs_async(task=job.task_name)):
            return None
        return await super().defer_periodic_job(job, periodic_id, defer_timestamp)

    async def finish_job(self, *arguments: Any, **options: Any) -> None:
        with self._recording_result():
            await super().finish_job(*arguments, **options)

    async def retry_job(self, *arguments: Any, **options: Any) -> None:
        with self._recording_result():
            await super().retry_job(*arguments, **options)

    async def update_heartbeat(self, worker_id: int) -> None:
        """Fail if a run's result was not recorded, which makes the worker start afresh.

        Such a run keeps its lock, and is only recovered once its worker is gone.
        """
        if self._lost_result:
            raise self._lost_result
        await super().update_heartbeat(worker_id)

    @contextmanager
    def _recording_result(self) -> Iterator[None]:
        try:
            yield
        except ConnectorException as error:
            self._lost_result = error
