"""Running the judge. One run at a time holds a lease, and an interrupted run is resumed."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from firstread.desk.sections import JudgeSettings
from firstread.judge.judge import judge_findings
from firstread.judge.models import TreeThenLlm
from firstread.judge.tree import MOST_EXAMPLES, MOST_TREES, StoredTree, TrainingExample
from firstread.judge.verdict import Outcome, Reason, Verdict
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.live import live
from firstread.server.judge.document import describe_totals, run_totals
from firstread.server.judge.findings import bump_revision, finding_of, set_verdict
from firstread.server.judge.models import JudgeExample, JudgeRun, JudgeTree, StoredFinding
from firstread.server.links import board_url
from firstread.server.sync.models import Alert, Channel
from firstread.server.sync.registry import ALERTS
from firstread.server.tickets.actions import ConflictError

# The most finding numbers of one kind in a run's audit entry.
_LISTED = 100
_BATCH = 40
# Longer than a batch takes when every call to the LLM times out.
_LEASE = timedelta(minutes=15)
# These say nothing of the finding, so each run tries it again.
_TRANSIENT = (Reason.NO_ENDPOINT, Reason.MODEL_UNAVAILABLE, Reason.UNPARSEABLE)
_DUE = Q(outcome="") | Q(reason__in=[reason.value for reason in _TRANSIENT])


def _judge_settings() -> JudgeSettings:
    """Return the stored settings. A worker loads the desk by a version that leaves them out."""
    return JudgeSettings.model_validate_json(Setting.get("desk_judge") or "{}")


def judge_when_due(now: datetime | None = None) -> None:
    """Run the judge, unless it is running or has finished its run for the desk's day."""
    today = (now or timezone.now()).astimezone(live.current.spec.zone).date()
    if not JudgeRun.objects.filter(day=today, finished_at__isnull=False).exists():
        with suppress(ConflictError):
            run_judge("firstread", now, day=today)


def run_judge(by: str, now: datetime | None = None, *, day: date | None = None) -> JudgeRun:
    """Judge the waiting findings in batches, and return the run. `day` marks a daily run."""
    now, settings, zone = now or timezone.now(), _judge_settings(), live.current.spec.zone
    run, models = _begin(by, now, day), TreeThenLlm(settings, StoreMemory())
    due = StoredFinding.objects.filter(_DUE).order_by("pk")
    try:
        while rows := list(due.filter(pk__gt=run.reached)[:_BATCH]):
            # Outside any transaction, since the LLM may be slow.
            verdicts = judge_findings(list(map(finding_of, rows)), now, settings, zone, models)
            _save_batch(run, {row.pk: each for row, each in zip(rows, verdicts, strict=True)}, now)
        with write_transaction():
            _renew_lease(run)
            run.finished_at = max(now, timezone.now())
            run.save()
            _report(run)
            bump_revision()
    except Exception:
        # Give up the lease, so that the next call can resume at once.
        held = JudgeRun.objects.filter(pk=run.pk, leased_until=run.leased_until)
        held.update(leased_until=timezone.now())
        raise
    return run


@write_transaction()
def _begin(by: str, now: datetime, day: date | None) -> JudgeRun:
    """Take the lease on an interrupted run or a new one, or raise ConflictError."""
    if run := JudgeRun.objects.filter(finished_at=None).first():
        if run.leased_until > timezone.now():
            raise ConflictError("The judge is already running.")
    elif day and JudgeRun.objects.filter(day=day).exists():
        raise ConflictError("The judge has run today.")
    run = run or JudgeRun(day=day, by=by, started_at=now)
    run.leased_until = timezone.now() + _LEASE
    run.save()
    bump_revision()
    return run


@write_transaction()
def _save_batch(run: JudgeRun, verdicts: dict[int, Verdict], now: datetime) -> None:
    _renew_lease(run)
    # Read again: a lead may have marked one meanwhile, and that stands.
    for row in StoredFinding.objects.filter(_DUE, pk__in=verdicts).order_by("pk"):
        verdict = verdicts[row.pk]
        if verdict.outcome is Outcome.CONCUR:
            run.concurs += 1
        else:
            listed = run.dissents if verdict.outcome is Outcome.DISSENT else run.abstentions
            listed.append({"number": row.pk, "reason": verdict.reason.value})
            run.has_news |= row.reason != verdict.reason
        if row.reason != verdict.reason:
            set_verdict(row, verdict, now)
    run.reached = max(verdicts)
    run.save()
    bump_revision()


def _renew_lease(run: JudgeRun) -> None:
    if not JudgeRun.objects.filter(pk=run.pk, leased_until=run.leased_until).exists():
        raise ConflictError("Another process has taken this run over.")
    run.leased_until = timezone.now() + _LEASE


def _report(run: JudgeRun) -> None:
    """Audit a run, and alert on news. Call it in the transaction that ends the run."""
    totals, not_concurred = run_totals(run), [*run.dissents, *run.abstentions]
    if run.day and not any(totals.values()):
        return
    AuditEntry.add(
        run.by,
        "judge ran",
        run=run.pk,
        totals=totals,
        dissents=[each["number"] for each in run.dissents[:_LISTED]],
        abstentions=[each["number"] for each in run.abstentions[:_LISTED]],
        reasons=dict(Counter(each["reason"] for each in not_concurred)),
    )
    if run.has_news and Channel.objects.filter(name=ALERTS).exists():
        detail = f"{describe_totals(totals)}: {board_url()}/findings"
        Alert.objects.create(key=f"judge {run.pk}", kind="judge", detail=detail)


class StoreMemory:
    """Keeps the decision tree's training examples and trained trees in the database."""

    def examples(self) -> list[TrainingExample]:
        rows = JudgeExample.objects.all()
        return [TrainingExample(row.key, bytes.fromhex(row.features), row.supports) for row in rows]

    @write_transaction()
    def learn(self, examples: Sequence[TrainingExample]) -> None:
        for each in examples:
            values = {"features": each.features.hex(), "supports": each.supports}
            JudgeExample.objects.update_or_create(key=each.key, defaults=values)
        _keep_newest(JudgeExample, MOST_EXAMPLES)

    def trees(self) -> list[StoredTree]:
        return [StoredTree(row.hash, row.grown_from, row.arrays) for row in JudgeTree.objects.all()]

    @write_transaction()
    def keep(self, tree: StoredTree) -> None:
        JudgeTree.objects.update_or_create(grown_from=tree.grown_from, defaults=tree._asdict())
        _keep_newest(JudgeTree, MOST_TREES)


def _keep_newest(table: type[JudgeExample | JudgeTree], count: int) -> None:
    newest = table.objects.order_by("-pk").values_list("pk", flat=True)[:count]
    table.objects.exclude(pk__in=newest).delete()
