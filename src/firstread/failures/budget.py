"""Outside calls with retries, a timeout, a circuit breaker, and a budget of failures."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from firstread.failures.errors import Action, CallError, FailureReport, NotCalledError, Tier
from firstread.failures.state import Ledger, Pause, Tally
from firstread.util.backoff import backoff_seconds

_ATTEMPTS = 3
# The breaker stays open this many times as long as the failed call took, so that waiting for a
# dead service is a small part of a run.
_COOLDOWN_FACTOR = 10

_log = logging.getLogger("firstread.failures")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Policy:
    max_failures: int = 5
    window: timedelta = timedelta(hours=1)
    first_backoff_seconds: float = 0.5
    longest_wait_seconds: float = 20
    pause: timedelta = timedelta(hours=1)
    outage_after: timedelta = timedelta(seconds=15)
    """How long a service may fail without one success, before the circuit breaker opens."""
    rest: timedelta = timedelta(seconds=30)
    """The shortest time for which the circuit breaker stays open."""


@dataclass(frozen=True)
class Clock:
    now: Callable[[], datetime] = lambda: datetime.now(UTC)
    sleep: Callable[[float], None] = time.sleep


class Budget:
    """Makes one service's calls, and records and escalates their failures.

    `account` identifies the credentials, so changing them lifts a pause. The circuit breaker and a
    halt belong to this process. Counts and pauses are shared through the ledger.
    """

    def __init__(
        self,
        service: str,
        account: str,
        ledger: Ledger,
        notify: Callable[[FailureReport], None] | None = None,
        policy: Policy | None = None,
        clock: Clock | None = None,
    ) -> None:
        self._service, self._account, self._ledger = service, account, ledger
        self._notify, self._policy, self._clock = notify, policy or Policy(), clock or Clock()
        self._lock = threading.Lock()
        self._halted_by: FailureReport | None = None
        self._open_until: datetime | None = None
        self._failing_since: datetime | None = None
        self._succeeded_at = self._clock.now()

    def call(self, attempt: Callable[[], _Result]) -> _Result:
        """Return the result of `attempt`, which is tried up to three times.

        Raises the last CallError once it has been recorded, or NotCalledError if the service is
        paused or halted, or its circuit breaker is open.
        """
        self.guard(self._check_available)
        began, attempts = self._clock.now(), 0
        failure: CallError | None = None
        while True:
            attempts += 1
            tried_at = self._clock.now()
            try:
                result = attempt()
            except NotCalledError:
                # A cap that stops a retry must not hide the failure that led to it.
                if failure:
                    self._record(failure, attempts - 1)
                raise
            except CallError as error:
                failure = error
                if error.tier is not Tier.OPERATIONAL:
                    self._record(error, attempts)
                    raise
                self._failing_since = self._failing_since or max(tried_at, self._succeeded_at)
                if attempts == _ATTEMPTS:
                    self._trip_if_down(began)
                    self._record(error, attempts)
                    raise
                self._clock.sleep(self._backoff(error, attempts))
            else:
                self._failing_since, self._succeeded_at = None, self._clock.now()
                return result

    def guard(self, work: Callable[[], _Result]) -> _Result:
        """Run `work` on the service's local state, without retries, and record any failure."""
        if self._halted_by:
            raise NotCalledError(f"{self._service} is halted: {self._halted_by.detail}")
        try:
            return work()
        except CallError as error:
            self._record(error, 1)
            raise

    def _check_available(self) -> None:
        now = self._clock.now()
        if self._open_until and now < self._open_until:
            raise NotCalledError(f"{self._service} keeps failing, and is being left alone")
        if pause := self._ledger.pauses(now).get(self._account):
            raise NotCalledError(f"it is paused after {pause.signal}; see `firstread failures`")

    def _trip_if_down(self, began: datetime) -> None:
        """Open the breaker in an outage, since timeouts are slow to use up the budget."""
        now, policy = self._clock.now(), self._policy
        if now - (self._failing_since or now) >= policy.outage_after:
            cooldown = max(policy.rest, (now - began) * _COOLDOWN_FACTOR)
            self._trip_until(now + min(cooldown, policy.pause))

    def _trip_until(self, until: datetime) -> None:
        self._open_until = max(until, self._open_until or until)

    def _backoff(self, error: CallError, attempts: int) -> float:
        return backoff_seconds(
            attempts,
            first=self._policy.first_backoff_seconds,
            longest=self._policy.longest_wait_seconds,
            at_least=error.retry_after or 0,
            jitter=0.25,
        )

    def _record(self, error: CallError, attempts: int) -> None:
        # One at a time, so that eight calls that meet the same bad key raise one alarm.
        with self._lock:
            try:
                report = self._apply_policy(error, attempts)
                if report and report.tier is not Tier.DATA_INTEGRITY:
                    self._ledger.add_report(report)
            except CallError as unrecorded:
                report = self._apply_policy(unrecorded, 1)
        if report and report.action is not Action.SUPPRESSED:
            _log.error("%s", report)
            if self._notify:
                self._notify(report)

    def _apply_policy(self, error: CallError, attempts: int) -> FailureReport | None:
        """Count, pause or halt, and return the report. None if it repeats a pause or halt."""
        policy, now, signal = self._policy, self._clock.now(), f"{self._service}.{error.kind}"

        def report(action: Action, tally: Tally | None = None) -> FailureReport:
            count, first = (tally.count, tally.first_seen) if tally else (1, now)
            return FailureReport(
                now, signal, error.tier, attempts, action, count, first, error.detail
            )

        if error.tier is Tier.DATA_INTEGRITY:
            if self._halted_by:
                return None
            self._halted_by = report(Action.HALTED)
            # The ledger may be the very thing that is broken.
            with suppress(CallError):
                self._ledger.add_report(self._halted_by)
            return self._halted_by
        if error.pauses:
            if self._account in self._ledger.pauses(now):
                return None
            self._ledger.pause(self._account, Pause(signal, now + policy.pause))
            return report(Action.PAUSED)
        tally = self._ledger.count(signal, now, policy.max_failures, policy.window)
        if tally.count > policy.max_failures and error.tier is Tier.OPERATIONAL:
            self._trip_until(now + policy.rest)
        return report(Action.ESCALATED if tally.is_over_budget else Action.SUPPRESSED, tally)


def with_timeout(seconds: float, work: Callable[[], _Result]) -> _Result:
    """Return the result of `work`, or raise CallError after `seconds` and abandon it."""
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    # A daemon, so that a request that was given up cannot keep the process alive.
    threading.Thread(target=run, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise CallError("timeout", Tier.OPERATIONAL)
    return outcome.result()
