import re

import pytest

from firstread.evaluation.runs.page import calibration_curve, coverage_curve, write_page
from firstread.evaluation.runs.run import Run
from firstread.evaluation.usage import Usage


@pytest.fixture
def page(evaluate, tmp_path):
    def render(*rows, **changes):
        run = Run.of(evaluate(*rows)).model_copy(update=changes)
        write_page(path := tmp_path / "page.html", run, 500)
        return path.read_text("utf-8")

    return render


def test_a_tickets_text_stays_text_and_nothing_is_fetched(page, row):
    markup = '<script>alert(1)</script><img src="x.png"> {{ 7 * 7 }}'
    html = page(row("connectivity", "integration", body=markup, id="<iframe>"))
    assert "&lt;script&gt;" in html
    assert "{{ 7 * 7 }}" in html
    assert not re.search(r"<(script|img|link|iframe)|url\(|https?:", html)


def test_cost_is_scaled_to_the_volume_and_says_what_it_lacks(page, row):
    usage = Usage("m", 1, 0, 1, 1000, 50, None)
    html = page(row("connectivity"), row("integration"), usage=usage, unanswered=1)
    assert re.search(r"input tokens<[^>]+>250,000", html)
    assert re.search(r"rate card<[^>]+>missing", html)
    assert "too low" in html


def test_a_file_without_gold_readings_has_no_matrix_or_calibration(page):
    html = page({"text": "qq", "issue_category": "connectivity", "gold": {"queue": "BILLING"}})
    assert html.count("Missing: ") == 2


def test_the_curves_follow_confidence(evaluate, row):
    sure, wrong = row("connectivity"), row("connectivity", "integration", confidence=0.6)
    rows = Run.of(evaluate(wrong, sure, sure, sure)).rows
    assert calibration_curve(rows) == [(0.6, 0, 1), (1, 1, 3)]
    assert coverage_curve(rows) == [(0.75, 1, 3), (1, 0.75, 4)]
