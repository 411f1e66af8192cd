"""The eight gates that come before any sum or model, in their order."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from fractions import Fraction

from firstread.errors import InputError
from firstread.judge.finding import Evidence, Finding, Stance, Unreadable
from firstread.judge.numbers import rounds_to, shown
from firstread.judge.restatements import Wording
from firstread.judge.verdict import Opinion, Reason
from firstread.tables.dates import Dates


def usable_evidence(
    finding: Finding, now: datetime, horizon: timedelta, zone: tzinfo
) -> list[Evidence] | Opinion:
    """Each gate sets aside the items that fail it, and stops the finding if none is left."""
    if finding.stance is Stance.UNDETERMINED:
        return _stop(Reason.SUBMITTER_UNDETERMINED, "The submitter takes no stance.")
    if not finding.evidence:
        return _stop(Reason.NO_EVIDENCE, "The finding came with no evidence.")

    # In UTC, or a change of the clocks would move the horizon by an hour.
    now, dates = now.astimezone(UTC), Dates(zone)
    times: dict[str, datetime] = {}
    items, causes = [], []
    for item in finding.evidence:
        try:
            if isinstance(item, Unreadable):
                raise InputError(item.unreadable)
            times[item.observed_at] = _observed(item, dates, now + horizon)
            items.append(item)
        except InputError as error:
            causes.append(str(error))
    if not items:
        return _stop(Reason.UNREADABLE, f"No item can be read ({causes[0]}).")

    subject = finding.subject.casefold()
    gates: list[tuple[Reason, Callable[[Evidence], bool], str]] = [
        (
            Reason.ANOTHER_SUBJECT,
            lambda item: item.subject.casefold() != subject,
            "None of the evidence is about the finding's subject.",
        ),
        (
            Reason.STALE,
            lambda item: now - times[item.observed_at] > horizon,
            f"The evidence is more than {horizon.days} days old.",
        ),
        (
            Reason.RESTATES_THE_CLAIM,
            Wording(finding).is_restated_by,
            "The evidence says nothing that the claim does not.",
        ),
        (
            Reason.ZERO_DENOMINATOR,
            lambda item: item.denominator == 0,
            "Nothing was counted.",
        ),
    ]
    for reason, fails, detail in gates:
        if not (items := [item for item in items if not fails(item)]):
            return _stop(reason, detail)

    for item in items:
        if item.value is not None and item.numerator is not None and item.denominator:
            exact = Fraction(item.numerator) / Fraction(item.denominator)
            if not rounds_to(exact, item.value):
                counts = f"{item.numerator} of {item.denominator} is {shown(exact)}"
                return _stop(Reason.DISAGREES_WITH_ITSELF, f"{counts}, not {item.value}.")
    return items


def _observed(item: Evidence, dates: Dates, latest: datetime) -> datetime:
    """A clock may run ahead, but a mistyped year would keep evidence fresh for ever."""
    try:
        moment = dates.parse(item.observed_at)
    except InputError:
        raise InputError("observed_at is not a time such as 2026-09-08T09:00:00Z") from None
    if moment is None or moment > latest:
        raise InputError("observed_at is far in the future")
    return moment


def _stop(reason: Reason, detail: str) -> Opinion:
    return Opinion(reason, "gate", detail)
