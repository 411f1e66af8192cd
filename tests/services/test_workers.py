import json
import random
import time
from datetime import datetime, timedelta

import httpx
import pytest

MESSAGES = 5000
WAITING = "firstread_storedmessage WHERE status = 'waiting'"
# The real command, with a reader that says what it reads, and then waits for as long as {} holds.
# Tests pace the workers so, since any sleep is too short on a busy machine.
PACED_READER = """
import os, pathlib, time
from firstread.readers.given import GivenReader
folder, unpaced = pathlib.Path(os.environ["PACING"]), GivenReader.read
def read(self, messages):
    from firstread.server.tickets.models import StoredMessage
    waiting = StoredMessage.objects.filter(status="waiting").count
    if messages:
        with open(folder / f"read-{{os.getpid()}}", "a") as log:
            print(len(messages), file=log)
        while {}:
            time.sleep(0.1)
    return unpaced(self, messages)
GivenReader.read = read
from firstread.cli import main; main()
"""
# The real command, with one more job, which notes when it begins and ends.
ONE_MORE_JOB = """
import os, time
from firstread.server.db.startup import configure; configure()
from firstread.server import jobs
def note(word):
    with open(os.environ["JOB_LOG"], "a") as log:
        log.write(word + "\\n")
def run():
    note("begun"); time.sleep(float(os.environ["JOB_SECONDS"])); note("ended")
    assert "JOB_FAILS" not in os.environ
jobs.JOBS.append(jobs.Job("noting", float(os.environ["JOB_EVERY"]), run))
from firstread.cli import main; main()
"""
# The database fails just as the first run of that job is to be recorded as finished.
LOSE_ONE_RESULT = """
from procrastinate.exceptions import ConnectorException
from procrastinate.manager import JobManager
finish, errors = JobManager.finish_job, [ConnectorException()]
async def finish_job(self, job, **options):
    if job.task_name == "noting" and errors:
        raise errors.pop()
    await finish(self, job, **options)
JobManager.finish_job = finish_job
"""
NOTING = "procrastinate_jobs WHERE task_name = 'noting'"


@pytest.fixture
def site(postgres_site):
    return postgres_site


def rows_of(count):
    """In no order of time, with repeats, replies and duplicates on every device."""
    rng = random.Random(7)
    shops = count // 8 + 1
    for number in range(count):
        shop = rng.randrange(shops)
        yield {
            "id": f"T-{number}",
            "from": f"shop{shop}@example.invalid",
            "serial": f"MX4-{shop}",
            "body": f"Report {rng.randrange(3)}.",
            "parent_id": f"thread-{shop}" if rng.random() < 0.2 else None,
            "received": str(datetime(2026, 9, 1) + timedelta(days=rng.randrange(25))),
            "issue_category": rng.choice(["connectivity", "hardware_fault", "unclear"]),
        }


def decided(done):
    """Without ticket numbers, in which a transaction that was cut off leaves a gap.

    Priors of one moment are listed in either order, and putting them in order is a revision.
    """
    assert done.returncode == 0, done.stderr
    return [
        line | {"number": None, "revision": None, "priors": sorted(line["priors"], key=str)}
        for line in map(json.loads, done.stdout.splitlines())
    ]


def test_killed_workers_and_a_restarted_database_end_as_a_serial_run(site, postgres, cli, tmp_path):
    def start_worker():
        code = PACED_READER.format('waiting() <= int((folder / "floor").read_text())')
        return site.start("worker", code=code, PACING=str(tmp_path))

    def work_down_to(left):
        """They are still in full flight when this returns."""
        (new := tmp_path / "new").write_text(str(max(left - 300, 0)))
        new.replace(tmp_path / "floor")
        site.wait_until(lambda: site.count(WAITING) <= left)

    rows, rng = list(rows_of(MESSAGES)), random.Random()
    site.accept(rows)
    (tmp_path / "floor").write_text(str(MESSAGES))
    workers, restart_at = [start_worker() for _ in range(3)], rng.randrange(1, 4)
    for kills in range(6):
        site.wait_for_workers(3 + kills)
        work_down_to(MESSAGES - 600 * kills - rng.randrange(300, 600))
        time.sleep(rng.uniform(0, 0.2))
        victim = workers.pop(rng.randrange(3))
        assert victim.poll() is None, site.log
        victim.kill()
        if kills == restart_at:
            postgres.crash()
            postgres.start()
            # With no new worker yet, so the two that saw it happen must carry on.
            work_down_to(site.count(WAITING) - 1)
        assert site.count(WAITING), "it was over too soon to prove anything"
        workers.append(start_worker())
    work_down_to(0)
    assert [worker.poll() for worker in workers] == [None] * 3
    for worker in workers:
        worker.kill()

    (table := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    on_sqlite = {"FIRSTREAD_DATA": str(tmp_path / "serial")}
    assert cli("import", table, "--reader", "given", env=on_sqlite).returncode == 0
    raced, serial = decided(site.run("export")), decided(cli("export", env=on_sqlite))
    # Line by line, since pytest would take minutes to show how two such lists differ.
    for row, ours, theirs in zip(rows, raced, serial, strict=True):
        assert (ours["id"], ours) == (row["id"], theirs)
    assert {line["status"] for line in raced} == {"routed", "reply", "duplicate"}
    assert max(line["repeat_count"] or 0 for line in raced) >= 3
    tickets = sum(line["status"] == "routed" for line in raced)
    assert site.count("firstread_storedticket") == tickets
    assert postgres.password not in site.log


def test_workers_share_the_reading_and_read_nothing_twice(site, tmp_path):
    site.accept(list(rows_of(640)))
    code = PACED_READER.format('len(list(folder.glob("read-*"))) < 2')
    for _ in range(2):
        site.start("worker", code=code, PACING=str(tmp_path))
    site.wait_until(lambda: not site.count(WAITING))
    first, second = (log.read_text().split() for log in tmp_path.glob("read-*"))
    assert sum(map(int, first + second)) == 640


def test_a_scheduled_job_runs_in_one_worker_at_a_time(site, tmp_path):
    (log := tmp_path / "job").touch()
    job = {"JOB_LOG": str(log), "JOB_EVERY": "1", "JOB_SECONDS": "1.5"}
    workers = [site.start("worker", "--reader", "given", code=ONE_MORE_JOB, **job) for _ in "ab"]
    site.wait_for_workers(2)
    site.wait_until(lambda: site.count("procrastinate_workers") == 4)
    log_was = len(log.read_text().split())
    site.wait_until(lambda: len(log.read_text().split()) >= log_was + 4)
    for worker in workers:
        worker.terminate()
    assert [worker.wait(60) for worker in workers] == [0, 0]
    words = log.read_text().split()
    assert words == ["begun", "ended"] * (len(words) // 2)


def test_the_job_of_a_killed_worker_is_run_again(site, tmp_path):
    (log := tmp_path / "job").touch()
    job = {"JOB_LOG": str(log), "JOB_EVERY": "86400"}
    first = site.start("worker", "--reader", "given", code=ONE_MORE_JOB, **job, JOB_SECONDS="600")
    site.wait_until(log.read_text)
    first.kill()
    first.wait()
    site.query("UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 hour'")
    site.start("worker", code=ONE_MORE_JOB, **job, JOB_SECONDS="0")
    site.wait_until(lambda: "ended" in log.read_text())


def test_a_failing_job_is_retried_by_the_queue_and_does_not_pile_up(site, postgres, tmp_path):
    job = {"JOB_LOG": str(tmp_path / "job"), "JOB_EVERY": "1", "JOB_SECONDS": "1.5"}
    logged = len(postgres.log)
    site.start("worker", "--reader", "given", code=ONE_MORE_JOB, **job, JOB_FAILS="yes")
    site.wait_for_workers(1)
    site.wait_until(lambda: site.count(f"{NOTING} AND attempts >= 3"))
    assert site.count(NOTING) == 1
    assert "The noting job failed" in site.log
    assert "ERROR" not in postgres.log[logged:]


def test_a_lock_is_freed_though_the_end_of_its_run_was_not_recorded(site, tmp_path):
    (log := tmp_path / "job").touch()
    job = {"JOB_LOG": str(log), "JOB_EVERY": "1", "JOB_SECONDS": "0"}
    site.start("worker", "--reader", "given", code=LOSE_ONE_RESULT + ONE_MORE_JOB, **job)
    site.wait_until(lambda: log.read_text().count("ended") >= 3)
    assert "update_heartbeats failed" in site.log


def test_a_long_job_does_not_keep_a_worker_from_stopping_and_is_queued_again(site, tmp_path):
    (log := tmp_path / "job").touch()
    job = {"JOB_LOG": str(log), "JOB_EVERY": "1", "JOB_SECONDS": "600"}
    worker = site.start("worker", "--reader", "given", code=ONE_MORE_JOB, **job)
    site.wait_until(log.read_text)
    worker.terminate()
    assert worker.wait(60) == 0
    assert site.query(f"SELECT status::text FROM {NOTING}") == [("todo",)]


def test_a_server_runs_no_jobs_follows_the_desk_and_outlives_an_outage(site, postgres, desk):
    file = desk / "desk.yaml"
    server = site.start("serve", "--port", "0", "--desk", desk, "--reader", "given")
    address = server.stdout.readline().split()[-1]
    token = site.run("token", "add", "test", "--scope", "submit").stdout.split()[0]
    rows = rows_of(40)

    def submit():
        answer = httpx.post(
            f"{address}/api/v1/tickets",
            json=next(rows),
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            timeout=60,
        )
        assert answer.status_code == 201, answer.text
        return answer.json()["desk_version"]

    before = submit()
    file.write_text(file.read_text().replace("repeat_window_days: 30", "repeat_window_days: 31"))
    postgres.crash()
    try:
        health = httpx.get(f"{address}/api/v1/health", trust_env=False, timeout=60)
    finally:
        postgres.start()
    assert health.status_code == 503
    assert submit() == before
    site.start("worker")
    site.wait_until(lambda: site.count("firstread_deskversion") == 2)
    assert submit() != before
