import pytest

import firstread
from firstread.cli.views.routings import show_routings

BROKEN = {
    "id": "a-very-long-export-from-the-helpdesk.csv:12",
    "subject": "Printer [bold]",
    "body": "\x1b[2J is broken " * 40,
    "received": "2026-09-08 09:00",
    "label": "hardware_fault",
}


@pytest.fixture
def show(capsys, monkeypatch):
    def run(tickets, width=80):
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.delenv("FORCE_COLOR", raising=False)
        desk = firstread.load_desk("payments")
        show_routings(desk.spec, desk.route_many(tickets, reader="given"))
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("width", [80, 160])
def test_the_table_fits_and_cuts_only_ids_and_text(show, width):
    unsure = BROKEN | {"id": BROKEN["id"] + "3", "confidence": 0.1}
    out = show([BROKEN, unsure, BROKEN | {"plan": "gold"}], width)
    assert max(map(len, out.splitlines())) <= width
    for whole in ("FIELD_SWAP", "NEEDS_HUMAN_TRIAGE", "P2 24h", "Wed 09 Sep 09:00", ".csv:12"):
        assert whole in out
    assert "unknown_customer" in out and "hardware_fault 100%" in out
    assert out.endswith("3 messages: 1 routed, 1 refused, 1 failed.\n")


def test_a_tickets_text_cannot_style_or_clear_the_terminal(show):
    out = show([BROKEN, BROKEN])
    assert "[bold]" in out and "\x1b" not in out


def test_a_single_ticket_is_shown_with_its_reason(show):
    assert "base_table" in show([BROKEN])
