from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection

from firstread.server.accounts.models import AuditEntry
from firstread.server.desks.live import live
from firstread.server.judge import tasks
from firstread.server.judge.document import build_document
from firstread.server.judge.findings import mark_out_of_scope
from firstread.server.judge.models import JudgeExample, JudgeRun, StoredFinding
from firstread.server.judge.tasks import judge_when_due, run_judge
from firstread.server.privacy.erasure import erase
from firstread.server.privacy.export import export_personal_data
from firstread.server.privacy.personal_data import find_personal_data
from firstread.server.privacy.retention import delete_expired
from firstread.server.sync.alerts import message_for
from firstread.server.sync.models import Alert, Channel
from firstread.server.tickets.actions import ConflictError
from firstread.util.progress import Progress
from tests.judge.support import NOW, counts, finding, inspections, reads_inspections, worded


def outcomes():
    return list(StoredFinding.objects.order_by("pk").values_list("outcome", flat=True))


def before_each_batch(monkeypatch, step):
    real = tasks.judge_findings
    monkeypatch.setattr(tasks, "judge_findings", lambda *given: (step(), real(*given))[1])


def test_the_judge_runs_once_on_each_of_the_desks_days():
    run_judge("kim", NOW)
    for hour in (9, 22, 23):
        judge_when_due(datetime(2026, 9, 10, hour, 30, tzinfo=UTC))
    days = JudgeRun.objects.order_by("pk").values_list("day__day", flat=True)
    assert list(days) == [None, 10, 11]


def test_workers_that_start_together_make_one_run(three):
    def work(_):
        judge_when_due(NOW)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert JudgeRun.objects.get().concurs == 1
    assert AuditEntry.objects.filter(action="judge ran").count() == 1


def test_a_run_reports_its_dissents_and_abstentions_as_one_event(three, put):
    Channel.objects.create(name="alerts", kind="alerts")
    put(worded(id="F-4"))
    run_judge("kim", NOW)
    event = AuditEntry.objects.get(action="judge ran").detail
    assert (event["dissents"], event["abstentions"]) == ([2], [3, 4])
    # The last is tried again, and that it still has no model is no news.
    assert len(run_judge("kim", NOW).abstentions) == 1
    assert "1 concur, 1 dissent, 2 unable-to-judge" in message_for([Alert.objects.get()])[1]


def test_a_run_that_was_cut_off_goes_on_where_it_stopped(three, monkeypatch):
    monkeypatch.setattr(tasks, "_BATCH", 2)
    before_each_batch(monkeypatch, iter([1]).__next__)
    with pytest.raises(StopIteration):
        judge_when_due(NOW)
    assert outcomes() == ["concur", "dissent", ""]
    monkeypatch.undo()
    judge_when_due(NOW)
    (run,) = build_document().runs
    assert run.finished_at
    assert run.totals == {"concur": 1, "dissent": 1, "unable-to-judge": 1}


def test_during_a_run_no_other_starts_and_a_leads_mark_stands(three, monkeypatch):
    def meanwhile():
        mark_out_of_scope(three[0].pk, "kim")
        with pytest.raises(ConflictError, match="already running"):
            run_judge("sam", NOW)

    before_each_batch(monkeypatch, meanwhile)
    assert run_judge("kim", NOW).concurs == 0
    assert outcomes() == ["out-of-scope", "dissent", "unable-to-judge"]


def test_a_finding_that_lacked_a_model_is_judged_once_there_is_one(put, request):
    put(worded())
    run_judge("kim", NOW)
    request.getfixturevalue("provider").play({"supports": True})
    run_judge("kim", NOW)
    row = StoredFinding.objects.get()
    assert (row.outcome, row.earlier[0]["reason"]) == ("concur", "no-inference-endpoint-configured")


def test_an_edit_of_the_desk_applies_and_the_tree_learns_from_the_store(
    put, provider, tmp_path, payments_rules
):
    (path := tmp_path / "desk" / "desk.yaml").parent.mkdir()
    path.write_text(payments_rules, "utf-8")
    live.open(str(path), "given", Progress())
    path.write_text(payments_rules + "\njudge: {tree_precision: 0.5}\n", "utf-8")
    live.refresh()
    provider.play(reads_inspections)
    *past, new = inspections(49)
    put(*past)
    run_judge("kim", NOW)
    put(new)
    assert run_judge("kim", NOW).concurs == 1
    assert StoredFinding.objects.last().basis.startswith("tree:")


def test_a_finding_that_names_a_person_is_exported_and_erased_with_its_lesson(put, provider):
    provider.play({"supports": False})
    put(worded("Dee@example.invalid rang twice."), finding(counts(), id="F-2"))
    run_judge("kim", NOW)
    assert JudgeExample.objects.exists()
    assert find_personal_data("31").findings == []
    (exported,) = export_personal_data(find_personal_data("dee@example.invalid"), "kim")["findings"]
    assert (exported["id"], exported["outcome"]) == ("F-1", "dissent")
    assert erase("dee@example.invalid", "kim").counts["findings"] == 1
    assert "F-1" not in build_document().model_dump_json()
    assert (outcomes(), JudgeExample.objects.count()) == (["concur"], 0)


def test_retention_deletes_old_verdicts_and_keeps_what_waits(three, put, monkeypatch):
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "30")
    run_judge("kim", NOW)
    put(finding(id="F-4"))
    delete_expired(NOW + timedelta(days=29))
    assert len(outcomes()) == 4
    delete_expired(NOW + timedelta(days=31))
    assert outcomes() == [""]
