"""The cache, the daily cap and concurrency."""

import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from datetime import UTC, datetime

from firstread.failures.state import Ledger
from firstread.llm.usage import UsageLog
from tests.llm.fake_provider import MODEL, Says, error
from tests.llm.tiny_desk import PRINTER, tickets


def sql(home, statement):
    with closing(sqlite3.connect(home / "state.sqlite3", isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def test_the_same_text_is_asked_once(provider, route, read):
    route("It jams", "It jams")
    assert read("It jams").call.from_cache
    assert len(provider.requests) == 1


def test_another_text_model_or_desk_version_is_asked_again(provider, route, setting, folder):
    route()
    route("It sticks")
    setting(LLM_MODEL="other")
    route()
    (desk := folder / "desk.yaml").write_text(desk.read_text().replace("0.55", "0.5"))
    route()
    assert len(provider.requests) == 4


def test_a_failure_is_not_cached(provider, route):
    provider.play("Hello!", PRINTER)
    assert [route()[0].status for _ in range(2)] == ["failed", "routed"]


def test_a_damaged_answer_halts_the_llm(provider, route, own_home):
    route()
    sql(own_home, "UPDATE llm_answers SET call = '[1'")
    assert "damaged" in route()[0].reason
    assert Ledger().reports()[0].tier == "data_integrity"


def test_a_call_is_recorded_even_if_its_reply_is_useless(provider, route, own_home):
    (own_home / "rates.csv").write_text(f"model,input,output\n{MODEL},1000,0\n")
    provider.play(Says("{", "truncated"))
    route()
    recorded = sql(own_home, "SELECT model, input, output, cost, seconds > 0 FROM llm_calls")
    assert recorded == [(MODEL, 1000, 50, 1, 1)]


def test_cached_answers_are_given_after_the_cap(provider, route, setting):
    setting(LLM_DAILY_CAP=1)
    route()
    new, old = route("It sticks", "It jams")
    assert "cap of 1" in new.reason
    assert (old.status, len(provider.requests)) == ("routed", 1)


def test_retries_count_against_the_cap_and_are_still_reported(provider, route, setting):
    setting(LLM_DAILY_CAP=2)
    provider.play(error(503))
    route()
    assert len(provider.requests) == Ledger().reports()[0].attempts == 2


def test_the_cap_starts_again_each_day():
    days = [datetime(2026, 9, day, tzinfo=UTC) for day in (8, 8, 9)]
    assert [UsageLog().take_request(day, 1) for day in days] == [True, False, True]


def test_the_cap_holds_across_processes(provider, setting, folder, tmp_path):
    setting(LLM_DAILY_CAP=15)
    all_started = threading.Barrier(2, timeout=60)

    def once_all_have_started(_):
        all_started.wait()
        return PRINTER

    provider.play(once_all_have_started, once_all_have_started, PRINTER)
    runs = []
    for start in (0, 100):
        (file := tmp_path / f"{start}.csv").write_text("\n".join(["body", *tickets(20, start)]))
        command = "route", file, "--desk", folder, "--reader", "llm", "--format", "jsonl"
        runs.append(
            subprocess.Popen([sys.executable, "-m", "firstread", *command], stdout=subprocess.PIPE)
        )
    printed = b"".join(each.communicate()[0] for each in runs)
    assert len(provider.requests) == printed.count(b'"routed"') == 15
    assert printed.count(b"cap of 15") == 25


def test_calls_overlap_up_to_the_limit_and_keep_their_order(provider, route, setting):
    setting(LLM_CONCURRENCY=3)
    together, places = threading.Barrier(3, timeout=10), threading.Semaphore(3)

    def in_threes(request):
        assert places.acquire(blocking=False)
        together.wait()
        places.release()
        return PRINTER | {"confidence": int(request.ticket.split()[1]) / 10}

    provider.play(PRINTER | {"confidence": 0}, in_threes)
    assert [each.confidence for each in route(*tickets(7))] == [n / 10 for n in range(7)]
    assert len(provider.requests) == 7
