"""Making an outside call under the failure budget."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from firstread.failures.errors import Action, CallError, FailureReport, NotCalledError, Tier
from firstread.failures.state import Ledger, Pause, Tally
from firstread.util.backoff import backoff_seconds

ATTEMPTS = 3
# A rest lasts this many times the call that led to it, so that waiting is a small part of a run.
_REST_FACTOR = 10

_log = logging.getLogger("firstread.failures")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Policy:
    most_failures: int = 5
    window: timedelta = timedelta(hours=1)
    first_backoff_seconds: float = 0.5
    longest_wait_seconds: float = 20
    pause: timedelta = timedelta(hours=1)
    patience: timedelta = timedelta(seconds=15)
    """How long a service may fail without one success, before it is left to rest."""
    rest: timedelta = timedelta(seconds=30)
    """The least time for which this process then leaves the service alone."""


@dataclass(frozen=True)
class Clock:
    now: Callable[[], datetime] = lambda: datetime.now(UTC)
    sleep: Callable[[float], None] = time.sleep


class Budget:
    """One for each service. `account` changes with its credentials, and so lifts a pause."""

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
        self._resting_until: datetime | None = None
        self._failing_since: datetime | None = None
        self._worked_at = self._clock.now()

    def call(self, attempt: Callable[[], _Result]) -> _Result:
        """Raises the last CallError once it has been accounted for, or NotCalledError."""
        self.keep(self._check_open)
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
                    self._account_for(failure, attempts - 1)
                raise
            except CallError as error:
                failure = error
                if error.tier is not Tier.OPERATIONAL:
                    self._account_for(error, attempts)
                    raise
                self._failing_since = self._failing_since or max(tried_at, self._worked_at)
                if attempts == ATTEMPTS:
                    self._rest_if_down(began)
                    self._account_for(error, attempts)
                    raise
                self._clock.sleep(self._wait(error, attempts))
            else:
                self._failing_since, self._worked_at = None, self._clock.now()
                return result

    def keep(self, work: Callable[[], _Result]) -> _Result:
        """For reading and writing what the service's work keeps, which is never retried."""
        if self._halted_by:
            raise NotCalledError(f"{self._service} is halted: {self._halted_by.detail}")
        try:
            return work()
        except CallError as error:
            self._account_for(error, 1)
            raise

    def _check_open(self) -> None:
        now = self._clock.now()
        if self._resting_until and now < self._resting_until:
            raise NotCalledError(f"{self._service} keeps failing, and is being left alone")
        if pause := self._ledger.pauses(now).get(self._account):
            raise NotCalledError(f"it is paused after {pause.signal}; see `firstread failures`")

    def _rest_if_down(self, began: datetime) -> None:
        """Timeouts are slow to use up the budget, and every waiting call would pay for them."""
        now, policy = self._clock.now(), self._policy
        if now - (self._failing_since or now) >= policy.patience:
            rest = max(policy.rest, (now - began) * _REST_FACTOR)
            self._rest_until(now + min(rest, policy.pause))

    def _rest_until(self, until: datetime) -> None:
        self._resting_until = max(until, self._resting_until or until)

    def _wait(self, error: CallError, attempts: int) -> float:
        return backoff_seconds(
            attempts,
            first=self._policy.first_backoff_seconds,
            longest=self._policy.longest_wait_seconds,
            at_least=error.retry_after or 0,
            jitter=0.25,
        )

    def _account_for(self, error: CallError, attempts: int) -> None:
        # One at a time, so that eight calls that meet the same bad key raise one alarm.
        with self._lock:
            try:
                report = self._judge(error, attempts)
                if report and report.tier is not Tier.DATA_INTEGRITY:
                    self._ledger.add_report(report)
            except CallError as unrecorded:
                report = self._judge(unrecorded, 1)
        if report and report.action is not Action.SUPPRESSED:
            _log.error("%s", report)
            if self._notify:
                self._notify(report)

    def _judge(self, error: CallError, attempts: int) -> FailureReport | None:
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
        tally = self._ledger.count(signal, now, policy.most_failures, policy.window)
        if tally.count > policy.most_failures and error.tier is Tier.OPERATIONAL:
            self._rest_until(now + policy.rest)
        return report(Action.ESCALATED if tally.is_over_budget else Action.SUPPRESSED, tally)
