"""The eight gates, which reject unusable evidence before any arithmetic or model sees it."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from fractions import Fraction

from firstread.errors import InputError
from firstread.judge.arithmetic import format_number, is_on_metric, rounds_to
from firstread.judge.finding import Claim, Evidence, Finding, Stance, Unreadable
from firstread.judge.verdict import Opinion, Reason
from firstread.tables.dates import Dates
from firstread.util.text import split_words

NEGATIONS = frozenset(
    split_words(
        "no not never none nothing nobody neither nor without cannot can't won't don't doesn't"
        " didn't isn't aren't wasn't weren't hasn't haven't hadn't couldn't false"
    )
)
# Grammar, and the words with which people insist.
_FILLER = frozenset(
    split_words(
        "a an the is are was were be been has have had it its this that of as at to and i we our"
        " yes indeed really clearly definitely obviously certainly true so again claim evidence"
        " finding think believe confirm confirms confirmed say says said stated note"
    )
)
_COMPARING = split_words("above below over under least most than more less greater equal or")
_ORDERING = NEGATIONS | {"than", "before", "after", "because", "causes", "caused"}
_SIGNS = str.maketrans({">": " above ", "<": " below "})


def usable_evidence(
    finding: Finding, now: datetime, horizon: timedelta, zone: tzinfo
) -> list[Evidence] | Opinion:
    """Return the items that pass every gate, or else the opinion that ends the finding.

    Each gate drops the items that fail it. The gate that drops the last item gives the reason.
    """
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
            ClaimWords(finding).is_restated_by,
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
                counts = f"{item.numerator} of {item.denominator} is {format_number(exact)}"
                return _stop(Reason.DISAGREES_WITH_ITSELF, f"{counts}, not {item.value}.")
    return items


def _observed(item: Evidence, dates: Dates, latest: datetime) -> datetime:
    """Return the item's time. Reject one past `latest`, as a mistyped year never goes stale."""
    try:
        moment = dates.parse(item.observed_at)
    except InputError:
        raise InputError("observed_at is not a time such as 2026-09-08T09:00:00Z") from None
    if moment is None or moment > latest:
        raise InputError("observed_at is far in the future")
    return moment


def _stop(reason: Reason, detail: str) -> Opinion:
    return Opinion(reason, "gate", detail)


class ClaimWords:
    """Detects evidence that only restates a finding's claim."""

    def __init__(self, finding: Finding) -> None:
        self._claim, self._subject = finding.claim, set(split_words(finding.subject))
        self._words = self._words_except_subject(_claim_text(finding.claim))
        self._known = set(self._words)

    def is_restated_by(self, item: Evidence) -> bool:
        if item.denominator is not None:
            return False
        if item.value is not None:
            return item.value == self._claim.threshold and is_on_metric(item, self._claim)
        words = self._words_except_subject(item.text)
        if not (said := set(words)):
            return True
        # The same words can deny the claim, by dropping a "not" or swapping sides of a "than".
        if not said <= self._known or said & NEGATIONS != self._known & NEGATIONS:
            return False
        if self._claim.is_quantitative or not said & _ORDERING:
            return True
        return list(dict.fromkeys(words)) == [w for w in dict.fromkeys(self._words) if w in said]

    def _words_except_subject(self, text: str) -> list[str]:
        return [word for word in content_words(text) if word not in self._subject]


def content_words(text: str) -> list[str]:
    """Return the words of `text` without grammar and filler."""
    return [word for word in split_words(text.translate(_SIGNS)) if word not in _FILLER]


def _claim_text(claim: Claim) -> str:
    """Return every word in which the claim might be restated."""
    if claim.threshold is None:
        return claim.text
    percent = f"{(claim.threshold * 100).normalize():f} percent"
    return " ".join([str(claim), claim.text, percent, *_COMPARING])
