"""Rates with confidence intervals, McNemar's test and calibration error."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

_Z_95 = 1.959964


@dataclass(frozen=True, slots=True)
class Rate:
    """A count out of a total."""

    count: int
    of: int

    @classmethod
    def among(cls, outcomes: Iterable[bool]) -> "Rate":
        """Return the rate of true outcomes."""
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    @property
    def share(self) -> float | None:
        """The proportion, or None when the total is zero."""
        return self.count / self.of if self.of else None

    @property
    def percent(self) -> str:
        return "n/a" if self.share is None else f"{self.share:.1%}"

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval, which stays sound near 0% and 100%."""
        return self._wilson(_Z_95) if self.of else None

    def bounds(self, confidence: float) -> tuple[float, float]:
        """Return Wilson's interval at that confidence, or (0, 1) when the total is zero."""
        return self._wilson(NormalDist().inv_cdf((1 + confidence) / 2)) if self.of else (0, 1)

    def _wilson(self, z: float) -> tuple[float, float]:
        centre = self.count + z**2 / 2
        reach = z * math.sqrt(self.count * (self.of - self.count) / self.of + z**2 / 4)
        scale = self.of + z**2
        return max(0.0, (centre - reach) / scale), min(1.0, (centre + reach) / scale)

    def to_dict(self) -> dict[str, object]:
        return {"count": self.count, "of": self.of, "rate": self.share, "interval": self.interval}


def mcnemar(only_first: int, only_second: int) -> float:
    """Return the exact two-sided p-value, from the rows that only one of two readers got right."""
    disagreements = only_first + only_second
    term = tail = 1
    for count in range(min(only_first, only_second)):
        term = term * (disagreements - count) // (count + 1)
        tail += term
    return min(1.0, 2 * tail / (1 << disagreements))


def calibration_error(results: Iterable[tuple[float, bool]], bins: int = 10) -> float | None:
    """Return the mean gap between confidence and accuracy, over bins of equal width."""
    gaps, total = [0.0] * bins, 0
    for confidence, right in results:
        gaps[min(int(confidence * bins), bins - 1)] += confidence - right
        total += 1
    return sum(map(abs, gaps)) / total if total else None
