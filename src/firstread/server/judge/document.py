"""The API's read-only document of findings and runs, built from the store each time."""

from datetime import datetime
from typing import Literal

from django.db.models import Count, QuerySet
from pydantic import BaseModel, Field

from firstread.judge.finding import Stance
from firstread.judge.verdict import Outcome, Reason
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.judge.findings import REVISION, UPDATED, finding_of
from firstread.server.judge.models import JudgeRun, StoredFinding

WAITING = "waiting"
_FINDINGS_LISTED = 1_000
_RUNS_LISTED = 100


class JudgedFinding(BaseModel):
    number: int
    id: str
    subject: str
    stance: Stance
    claim: str
    submitted_at: datetime
    outcome: Outcome | None = Field(description="Null until it is judged.")
    reason: Reason | None
    basis: str | None
    detail: str | None
    judged_at: datetime | None
    earlier: list[dict[str, str]] = Field(description="The verdicts that this one replaced.")


class Submitter(BaseModel):
    totals: dict[str, int] = Field(description="Each outcome, and `waiting`, over all findings.")
    findings: list[JudgedFinding] = Field(description=f"The newest {_FINDINGS_LISTED:,}.")


class Unsettled(BaseModel):
    number: int
    id: str | None = Field(description="Null once the finding has been deleted.")
    reason: Reason


class Run(BaseModel):
    number: int
    trigger: Literal["daily", "on-demand"]
    by: str
    started_at: datetime
    finished_at: datetime | None
    totals: dict[str, int]
    dissents: list[Unsettled]
    abstentions: list[Unsettled]


class Document(BaseModel):
    version: Literal[1] = Field(description="Of this document's shape.")
    revision: int = Field(description="Goes up with every change.")
    updated_at: datetime | None
    submitters: dict[str, Submitter]
    runs: list[Run] = Field(description=f"The newest {_RUNS_LISTED}.")


@write_transaction()
def build_document() -> Document:
    """Return the document. Writers are locked out, so that its revision fits its contents."""
    submitters, rows = {}, StoredFinding.objects
    for name in rows.order_by("submitter").values_list("submitter", flat=True).distinct():
        theirs = rows.filter(submitter=name)
        newest = theirs.order_by("-pk")[:_FINDINGS_LISTED].iterator(100)
        submitters[name] = Submitter(
            totals=outcome_totals(theirs), findings=list(map(serialize_finding, newest))
        )
    return Document(
        version=1,
        revision=Setting.get(REVISION) or 0,
        updated_at=Setting.get(UPDATED),
        submitters=submitters,
        runs=list(map(serialize_run, JudgeRun.objects.order_by("-pk")[:_RUNS_LISTED])),
    )


def outcome_totals(rows: QuerySet[StoredFinding]) -> dict[str, int]:
    """Return how many of `rows` have each outcome, and how many are waiting."""
    counts = dict(rows.order_by().values_list("outcome").annotate(Count("pk")))
    return {each.value: counts.get(each, 0) for each in Outcome} | {WAITING: counts.get("", 0)}


def serialize_finding(row: StoredFinding) -> JudgedFinding:
    """Return a stored finding as the API shows it."""
    finding = finding_of(row)
    return JudgedFinding(
        number=row.pk,
        id=row.ref,
        subject=finding.subject,
        stance=finding.stance,
        claim=str(finding.claim),
        submitted_at=row.submitted_at,
        outcome=row.outcome or None,
        reason=row.reason or None,
        basis=row.basis or None,
        detail=row.detail or None,
        judged_at=row.judged_at,
        earlier=row.earlier,
    )


def run_totals(run: JudgeRun) -> dict[str, int]:
    """Return how many verdicts of each outcome a run gave."""
    return {
        Outcome.CONCUR.value: run.concurs,
        Outcome.DISSENT.value: len(run.dissents),
        Outcome.UNABLE_TO_JUDGE.value: len(run.abstentions),
    }


def describe_totals(totals: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in totals.items())


def serialize_run(run: JudgeRun) -> Run:
    """Return a run as the API shows it."""
    numbers = [each["number"] for each in (*run.dissents, *run.abstentions)]
    ids = {n: row.ref for n, row in StoredFinding.objects.only("ref").in_bulk(numbers).items()}
    return Run(
        number=run.pk,
        trigger="daily" if run.day else "on-demand",
        by=run.by,
        started_at=run.started_at,
        finished_at=run.finished_at,
        totals=run_totals(run),
        dissents=[Unsettled(id=ids.get(each["number"]), **each) for each in run.dissents],
        abstentions=[Unsettled(id=ids.get(each["number"]), **each) for each in run.abstentions],
    )
