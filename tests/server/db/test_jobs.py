import threading

import pytest
from django.db import OperationalError

from firstread.server.db import jobs
from firstread.server.db.jobs import Job
from firstread.server.db.queue import cron_of


def test_a_thread_backs_off_while_its_job_fails_and_then_keeps_its_period():
    class Stop(threading.Event):
        def wait(self, timeout):
            waits.append(timeout)
            if not divisors:
                self.set()

    waits, divisors = [], [0, 0, 0, 1, 0]
    jobs._repeat(Job("dividing", 1.5, lambda: 1 / divisors.pop(0)), Stop())
    assert waits == [1.5, 2, 4, 1.5, 1.5]


def test_backoff_is_capped_but_never_shortens_the_period():
    assert [Job("a", every, print).delay_after(1000) for every in (1, 600)] == [60, 600]


def test_an_outage_is_explained_without_a_traceback(monkeypatch):
    def work():
        raise OperationalError("database is locked")

    logged = []
    monkeypatch.setattr(jobs._log, "handle", logged.append)
    with pytest.raises(OperationalError):
        Job("routing", 1, work).run()
    [record] = logged
    assert "The routing job failed" in record.getMessage()
    assert "What was stored before is safe" in record.getMessage() and not record.exc_info


def test_a_period_that_cron_cannot_state_is_shortened():
    assert [cron_of(n) for n in (0.5, 45, 600)] == [
        "* * * * * */1",
        "* * * * * */30",
        "*/10 * * * *",
    ]
