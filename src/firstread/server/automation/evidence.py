"""What people's decisions show about a queue's first routings."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import BooleanField, Case, Exists, F, OuterRef, Q, QuerySet, When
from django.utils import timezone

from firstread.server.automation.models import AutoConfirm, FirstRouting
from firstread.server.tickets.models import StoredTicket, TicketEvent

Fate = FirstRouting.Fate
How = StoredTicket.How

# Fixed beforehand, and few, since each one that is tried takes a share of the 5% risk.
_THRESHOLDS = (0.7, 0.8, 0.9, 0.95, 0.99)
_RISK = 0.05 / len(_THRESHOLDS)
_SIGNIFICANCE = 0.01
DAYS = 90
_MAX_CHECKS = 2_000
# A short run catches a sudden fault, and a long one a slight one.
_RUNS = (20, 100, 500)

_UNCHANGED = Q(ticket__queue=F("queue"), ticket__priority=F("priority"))
_SINGLE = Q(ticket__confirmed_how=How.SINGLE)
_EDITED = Q(
    Exists(TicketEvent.objects.filter(ticket=OuterRef("ticket"), kind__in=("corrected", "forced")))
)
# A correction takes a confirmation away, so it counts before anyone confirms again.
_OVERRULED = (
    Q(ticket__confirmed_how=How.FORCED)
    | Q(ticket__state=StoredTicket.State.SPAM)
    | (~_UNCHANGED & _EDITED)
)
_AGREED = _SINGLE & _UNCHANGED & ~_OVERRULED


def least_precision(agreed: int, checked: int) -> float:
    """Return the one-sided Clopper-Pearson bound, at 95% confidence over all the thresholds."""
    # Here, because importing it would slow every command that opens the store.
    from scipy.special import betaincinv

    return float(betaincinv(agreed, checked - agreed + 1, _RISK)) if agreed else 0.0


def _is_too_many(wrong: int, of: int, precision: float) -> bool:
    """Return whether a queue with this precision would hardly ever have so many wrong."""
    from scipy.special import bdtrc

    return bool(wrong and bdtrc(wrong - 1, of, 1 - precision) < _SIGNIFICANCE)


@dataclass(frozen=True, slots=True)
class Band:
    """The tickets that people checked, at or above one confidence."""

    threshold: float
    checked: int
    agreed: int

    @property
    def least_precision(self) -> float:
        return least_precision(self.agreed, self.checked)

    def agreements_needed(self, precision: float) -> int | None:
        """Return how many more agreements in a row would show the precision, if not too many."""
        needed = bisect_left(
            range(_MAX_CHECKS + 1),
            precision,
            key=lambda more: least_precision(self.agreed + more, self.checked + more),
        )
        return needed if needed <= _MAX_CHECKS else None


def bands_of(queue: str, reader: str, since: datetime | None) -> list[Band]:
    """Return a band for each threshold, from the latest tickets that people checked."""
    # Without the auto-confirmed, since people come back only to the wrong ones among those.
    routings = _routings(queue, reader, since).exclude(fate=Fate.CONFIRMED)
    checks = _checked(routings).filter(confidence__gte=_THRESHOLDS[0])
    checked, agreed = dict.fromkeys(_THRESHOLDS, 0), dict.fromkeys(_THRESHOLDS, 0)
    for confidence, is_agreed in checks.values_list("confidence", _whether(_AGREED)).iterator():
        for threshold in _THRESHOLDS:
            if confidence >= threshold and checked[threshold] < _MAX_CHECKS:
                checked[threshold] += 1
                agreed[threshold] += is_agreed
        if checked[_THRESHOLDS[-1]] == _MAX_CHECKS:
            break
    return [Band(threshold, checked[threshold], agreed[threshold]) for threshold in _THRESHOLDS]


def earned_threshold(bands: list[Band], precision: float) -> float | None:
    """Return the lowest threshold at which the evidence shows this precision."""
    return next((band.threshold for band in bands if band.least_precision >= precision), None)


def recent_mistakes(rule: AutoConfirm) -> dict[str, list[bool]]:
    """Return whether each recent routing was wrong, newest first, by the kind of ticket.

    Pooling the sampled with the auto-confirmed would overstate the mistakes.
    """
    routings = _routings(rule.queue, rule.reader, rule.evidence_from)
    sampled, confirmed = (routings.filter(fate=fate) for fate in (Fate.SAMPLED, Fate.CONFIRMED))
    return {
        what: list(rows.values_list(_whether(wrong), flat=True)[: _RUNS[-1]])
        for what, rows, wrong in (
            ("sampled tickets that they checked", _checked(sampled), ~_AGREED),
            ("auto-confirmed tickets", confirmed, _OVERRULED),
        )
    }


def disagreement(rule: AutoConfirm) -> str | None:
    """Return a sentence if people have lately disagreed too often for the rule's precision."""
    for what, wrong in recent_mistakes(rule).items():
        for run in (wrong[:length] for length in _RUNS):
            if _is_too_many(sum(run), len(run), rule.precision):
                return f"people disagreed with {sum(run)} of the last {len(run)} {what}"
    return None


def samples_waiting(queue: str) -> int:
    """Return how many of the queue's sampled tickets nobody has checked yet."""
    unchecked = FirstRouting.objects.filter(ticket__state=StoredTicket.State.OPEN)
    return unchecked.filter(queue=queue, fate=Fate.SAMPLED).count()


def _routings(queue: str, reader: str, since: datetime | None) -> QuerySet[FirstRouting]:
    oldest = timezone.now() - timedelta(days=DAYS)
    rows = FirstRouting.objects.filter(
        queue=queue, reader=reader, at__gte=max(oldest, since or oldest)
    )
    return rows.order_by("-at")


def _checked(routings: QuerySet[FirstRouting]) -> QuerySet[FirstRouting]:
    return routings.filter(_SINGLE | _OVERRULED, ticket__incident=None)


def _whether(condition: Q) -> Case:
    return Case(When(condition, then=True), default=False, output_field=BooleanField())
