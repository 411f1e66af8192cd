import pytest
from scipy.stats import binomtest

from firstread.util.statistics import Rate, calibration_error, mcnemar


@pytest.mark.parametrize(("count", "of"), [(0, 1), (0, 20), (7, 20), (20, 20), (2771, 3080)])
def test_the_interval_is_wilsons(count, of):
    expected = binomtest(count, of).proportion_ci(method="wilson")
    assert Rate(count, of).interval == pytest.approx(tuple(expected), abs=1e-6)


def test_a_rate_of_nothing_is_unknown_and_not_zero():
    rate = Rate.among([])
    assert (rate.share, rate.interval, rate.percent) == (None, None, "n/a")


@pytest.mark.parametrize(("a", "b"), [(0, 1), (6, 0), (5, 5), (3, 12), (70, 4), (1100, 1000)])
def test_mcnemar_is_the_exact_binomial_test(a, b):
    assert mcnemar(a, b) == pytest.approx(binomtest(a, a + b).pvalue, rel=1e-9, abs=0)


def test_readers_that_never_disagree_do_not_differ():
    assert mcnemar(0, 0) == 1


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    assert calibration_error([(0.75, True)] * 3 + [(0.75, False)]) == 0
    assert calibration_error([(1.0, True), (1.0, False)]) == 0.5
    assert calibration_error([]) is None
