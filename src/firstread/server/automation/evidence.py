"""What people's decisions show about a queue's first routings."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import BooleanField, Case, Exists, F, OuterRef, Q, QuerySet, When
from django.utils import timezone

from firstread.server.automation.models import AutoConfirm, FirstRouting
from firstread.server.tickets.models import StoredTicket, TicketEvent

# Fixed beforehand, and few, since each one that is tried takes a share of the 5% risk.
GRID = (0.7, 0.8, 0.9, 0.95, 0.99)
_RISK = 0.05 / len(GRID)
_TOO_UNLIKELY = 0.01


def least_precision(agreed: int, checked: int) -> float:
    """Clopper and Pearson's one-sided bound, which holds for the whole grid with 95% confidence."""
    # Here, because importing it would slow every command that opens the store.
    from scipy.special import betaincinv

    return float(betaincinv(agreed, checked - agreed + 1, _RISK)) if agreed else 0.0


def agreements_needed(agreed: int, checked: int, precision: float, most: int) -> int | None:
    """How many more in a row would show the precision, if `most` would."""
    needed = bisect_left(
        range(most + 1), precision, key=lambda more: least_precision(agreed + more, checked + more)
    )
    return needed if needed <= most else None


def is_too_many(wrong: int, of: int, precision: float) -> bool:
    """Whether a queue with this precision would hardly ever have so many wrong."""
    from scipy.special import bdtrc

    return bool(wrong and bdtrc(wrong - 1, of, 1 - precision) < _TOO_UNLIKELY)


Fate = FirstRouting.Fate
How = StoredTicket.How

DAYS = 90
MOST_CHECKS = 2_000
# A short run catches a sudden fault, and a long one a slight one.
_RUNS = (20, 100, 500)

_STOOD = Q(ticket__queue=F("queue"), ticket__priority=F("priority"))
_SINGLE = Q(ticket__confirmed_how=How.SINGLE)
_TOUCHED = Q(
    Exists(TicketEvent.objects.filter(ticket=OuterRef("ticket"), kind__in=("corrected", "forced")))
)
# A correction takes a confirmation away, so it counts before anyone confirms again.
_OVERRULED = (
    Q(ticket__confirmed_how=How.FORCED)
    | Q(ticket__state=StoredTicket.State.SPAM)
    | (~_STOOD & _TOUCHED)
)
_AGREED = _SINGLE & _STOOD & ~_OVERRULED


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
        return agreements_needed(self.agreed, self.checked, precision, MOST_CHECKS)


def bands_of(queue: str, reader: str, since: datetime | None) -> list[Band]:
    """Not from what a machine confirmed: people come back only to its mistakes."""
    routings = _routings(queue, reader, since).exclude(fate=Fate.CONFIRMED)
    checks = _checked(routings).filter(confidence__gte=GRID[0])
    checked, agreed = dict.fromkeys(GRID, 0), dict.fromkeys(GRID, 0)
    for confidence, is_agreed in checks.values_list("confidence", _whether(_AGREED)).iterator():
        for threshold in GRID:
            if confidence >= threshold and checked[threshold] < MOST_CHECKS:
                checked[threshold] += 1
                agreed[threshold] += is_agreed
        if checked[GRID[-1]] == MOST_CHECKS:
            break
    return [Band(threshold, checked[threshold], agreed[threshold]) for threshold in GRID]


def earned_threshold(bands: list[Band], precision: float) -> float | None:
    return next((band.threshold for band in bands if band.least_precision >= precision), None)


def recent_mistakes(rule: AutoConfirm) -> dict[str, list[bool]]:
    """Whether each was wrong, newest first. Pooled, the two would overstate the mistakes."""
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
    for what, wrong in recent_mistakes(rule).items():
        for run in (wrong[:length] for length in _RUNS):
            if is_too_many(sum(run), len(run), rule.precision):
                return f"people disagreed with {sum(run)} of the last {len(run)} {what}"
    return None


def samples_waiting(queue: str) -> int:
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
