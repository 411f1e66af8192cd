import json

import pytest

from firstread.evaluation.runs.comparison import compare, format_figure
from firstread.evaluation.runs.run import Latency, Run
from firstread.evaluation.usage import Usage


@pytest.fixture
def run(evaluate, row):
    """A run of eight rows, of which the first few are misread."""

    def make(wrong=0, **changes):
        reads = ["integration"] * wrong + ["connectivity"] * (8 - wrong)
        rows = [row(read, "connectivity", id=f"T{n}", body=f"t{n}") for n, read in enumerate(reads)]
        return Run.of(evaluate(*rows)).model_copy(update=changes)

    return make


def figure(comparison, name):
    return next(each for each in comparison.figures if each.name == name)


def timed(milliseconds, fastest=None, drift=0, timings=7):
    fastest = fastest or milliseconds
    return Latency(
        of="a ticket", milliseconds=milliseconds, fastest=fastest, timings=timings, drift=drift
    )


def test_the_exit_code_says_whether_a_figure_left_its_band(command, run, tmp_path):
    for name, each in {"a": run(), "b": run(), "c": run(1)}.items():
        each.save(tmp_path / name)
    assert command("compare", "a", "b").code == 0
    done = command("compare", "a", "c", "--format", "json", "--report")
    assert done.code == 1
    assert "all-correct" in json.loads(done.out)["outside"]
    assert "Against the first run" in (tmp_path / "report.html").read_text("utf-8")


def test_a_file_that_is_no_run_is_refused(command, write):
    done = command("compare", write({}), write({}))
    assert done.code == 2
    assert "not a run" in done.err


@pytest.mark.parametrize(
    "change", [{"body": "other"}, {"plan": "managed"}, {"gold": "integration"}]
)
def test_runs_on_different_data_are_refused(command, evaluate, row, tmp_path, change):
    Run.of(evaluate(row("connectivity"))).save(tmp_path / "a")
    Run.of(evaluate(row("connectivity", **change))).save(tmp_path / "b")
    done = command("compare", "a", "b")
    assert (done.code, done.out) == (2, "")
    assert "did not measure the same thing" in done.err


def test_rows_are_paired_whatever_their_order(evaluate, row):
    rows = row("connectivity", body="one"), row("connectivity", "integration", body="two")
    compared = compare(Run.of(evaluate(*rows)), Run.of(evaluate(*rows[::-1])))
    assert compared.only_first == compared.only_second == compared.outside == []


def test_the_difference_is_tested_on_the_rows_that_differ(run):
    compared = compare(run(), run(6))
    assert sorted(compared.only_first) == [f"T{n}" for n in range(6)]
    assert compared.p_value == 2 / 2**6


@pytest.mark.parametrize(("wrong", "verdict"), [(1, "within"), (2, "outside")])
def test_another_reader_or_an_llm_may_move_a_rate_by_one_row(run, wrong, verdict):
    usage = Usage("m", 8, 0, 1, 800, 80, None)
    for pair in (run(), run(wrong, reader="other")), (run(usage=usage), run(wrong, usage=usage)):
        assert figure(compare(*pair), "all-correct").verdict == verdict


def test_the_llms_own_routing_is_never_held_exact(run):
    rates = ({"raw all-correct": run(wrong).rates["all-correct"]} for wrong in (0, 1))
    assert compare(*(run(raw_rates=each) for each in rates)).outside == []


def test_what_is_sent_is_exact_and_what_comes_back_is_not(run):
    first, second = Usage("m", 8, 0, 1, 800, 80, 1), Usage("m", 8, 0, 1, 801, 999, 2)
    assert compare(run(usage=first), run(usage=second)).outside == ["input tokens"]


def test_a_missing_figure_is_not_zero_and_fails_nothing(run):
    compared = compare(run(), run(usage=Usage("m", 8, 0, 1, 800, 80, 0)))
    cost = figure(compared, "cost")
    assert (format_figure(cost.first), format_figure(cost.second), cost.verdict) == (
        "missing",
        "0",
        "missing",
    )
    assert compared.outside == []


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (timed(2), timed(90), "within"),
        (timed(100), timed(5000, fastest=120), "within"),
        (timed(100, drift=1), timed(600), "within"),
        (timed(5000), timed(100), "within"),
        (timed(100, timings=1), timed(5000, timings=1), "no band"),
        (timed(100), timed(600), "outside"),
    ],
)
def test_only_a_steady_slowdown_leaves_the_latency_band(run, first, second, verdict):
    compared = compare(run(latency=first), run(latency=second))
    assert figure(compared, "milliseconds for a ticket").verdict == verdict
