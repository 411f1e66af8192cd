from firstread.server.desks.publishing import active
from tests.server.review.conftest import TROUBLE


def test_a_review_on_the_command_line_is_published_and_a_dry_run_is_not(desk, fill, command):
    fill("integration", TROUBLE)
    before = active()
    assert command("review", "--month", "2026-09", "--dry-run").exit_code == 0
    assert active() == before
    result = command("review", "--month", "2026-09")
    assert (active().source, active().author) == ("review", "command line"), result.output
    assert (desk / "desk.yaml").read_text() == active().text != before.text
    assert "desk-versions" not in result.stdout
    assert command("revert", "2026-09-c1", "--desk", desk).exit_code == 0
    assert (desk / "desk.yaml").read_text() == active().text == before.text
