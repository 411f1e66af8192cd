"""Storing findings and their verdicts. Each change raises the document's revision."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from django.utils import timezone

from firstread.judge.finding import MOST_CHARACTERS, Evidence, Finding
from firstread.judge.tree import claim_key
from firstread.judge.verdict import Outcome, Reason, Verdict
from firstread.masking import mask
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.db.queries import in_chunks
from firstread.server.judge.models import JudgeExample, StoredFinding
from firstread.server.tickets.actions import ConflictError

REVISION, UPDATED = "judge_revision", "judge_updated"


def bump_revision() -> None:
    """Raise the document's revision. Call it in the write transaction that makes the change."""
    Setting.put(REVISION, str(int(Setting.get(REVISION) or 0) + 1))
    Setting.put(UPDATED, timezone.now().isoformat())


def finding_of(row: StoredFinding) -> Finding:
    return Finding.model_validate_json(row.data)


def submit(finding: Finding, submitter: str) -> tuple[StoredFinding, bool]:
    """Store a finding, masked, and return its row and whether it is new.

    A verdict is on one text, so an id that is in use for another raises ConflictError.
    """
    data = _masked(finding).model_dump_json(exclude_defaults=True)
    with write_transaction():
        row, is_new = StoredFinding.objects.get_or_create(
            submitter=submitter, ref=finding.id, defaults={"data": data}
        )
        if row.data != data:
            raise ConflictError("a different finding has this id; give the new one its own")
        if is_new:
            bump_revision()
    return row, is_new


def set_verdict(row: StoredFinding, verdict: Verdict | None, now: datetime) -> None:
    """Replace a finding's verdict, keeping the old one in `earlier`. None makes it wait again."""
    if row.judged_at:
        was = {"outcome": row.outcome, "reason": row.reason, "basis": row.basis}
        row.earlier.append(was | {"judged_at": row.judged_at.isoformat()})
    row.judged_at = now if verdict else None
    for name in ("outcome", "reason", "basis", "detail"):
        setattr(row, name, str(getattr(verdict, name, "")))
    row.save()


@write_transaction()
def mark_out_of_scope(number: int, lead: str) -> None:
    row = StoredFinding.objects.get(pk=number)
    if row.outcome == Outcome.OUT_OF_SCOPE:
        raise ConflictError("It is already out of scope.")
    AuditEntry.add(lead, "finding marked out of scope", finding=number, was=row.outcome)
    reason, detail = Reason.MARKED_BY_A_LEAD, f"{lead} marked it out of scope."
    set_verdict(
        row, Verdict(row.ref, reason.outcome, reason, f"lead:{lead}", detail), timezone.now()
    )
    bump_revision()


@write_transaction()
def put_back(number: int, lead: str) -> None:
    """Put a finding back in scope, to be judged in the next run."""
    row = StoredFinding.objects.get(pk=number)
    if row.outcome != Outcome.OUT_OF_SCOPE:
        raise ConflictError("Only a finding that is out of scope can be put back.")
    AuditEntry.add(lead, "finding put back in scope", finding=number)
    set_verdict(row, None, timezone.now())
    bump_revision()


def finding_texts() -> Iterator[tuple[int, str, str]]:
    """Yield each finding's number, subject and text, to be searched for a person.

    Figures are left out, since a customer's id may be a number such as 31.
    """
    for row in StoredFinding.objects.order_by("pk").iterator():
        finding = finding_of(row)
        items = [f"{e.subject} {e.text}" for e in finding.evidence if isinstance(e, Evidence)]
        yield row.pk, finding.subject, " ".join([finding.subject, finding.claim.text, *items])


def delete_findings(numbers: Sequence[int]) -> int:
    """Delete findings and the training examples of their claims, and return how many."""
    for part in in_chunks(numbers):
        with write_transaction():
            rows = StoredFinding.objects.filter(pk__in=part)
            for claim in {finding_of(row).claim.text for row in rows} - {""}:
                JudgeExample.objects.filter(key__startswith=claim_key(claim)).delete()
            rows.delete()
            bump_revision()
    return len(numbers)


def _masked(finding: Finding) -> Finding:
    def safe(text: str) -> dict[str, str]:
        # A mask can be longer than what it hides.
        return {"text": mask(text)[:MOST_CHARACTERS]}

    evidence = tuple(
        item.model_copy(update=safe(item.text)) if isinstance(item, Evidence) else item
        for item in finding.evidence
    )
    claim = finding.claim.model_copy(update=safe(finding.claim.text))
    return finding.model_copy(update={"claim": claim, "evidence": evidence})
