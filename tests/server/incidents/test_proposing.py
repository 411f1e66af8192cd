from datetime import timedelta

import pytest
from django.utils import timezone

from firstread.errors import DeskError
from firstread.server.desks.live import live
from firstread.server.incidents import services
from firstread.server.incidents.models import Incident
from firstread.server.incidents.tasks import propose_incidents
from firstread.server.tickets.models import StoredTicket


def test_five_customers_bring_one_proposal_and_it_changes_no_ticket(proposed):
    assert (proposed.theme, proposed.customers) == ("connectivity", 5)
    assert propose_incidents() == []
    assert set(StoredTicket.objects.values_list("state", "incident")) == {("open", None)}


@pytest.mark.parametrize(
    "fields",
    [
        {"customer_id": "NOISY"},
        {"customer_id": "", "serial": ""},
        {"issue_category": "tamper_or_security"},
        {"issue_category": "unclear"},
        {"confidence": 0.3},
        {"lane": "history"},
        {"minutes_ago": 600},
    ],
    ids=str,
)
def test_these_are_never_an_incident(report, fields):
    for _ in range(7):
        report(**fields)
    assert propose_incidents() == []


def test_what_happens_every_day_at_this_hour_is_no_incident(report):
    for days in range(4):
        for _ in range(5):
            report(minutes_ago=days * 24 * 60 + 10, lane="history" if days else "live")
    assert propose_incidents() == []


def test_a_dismissed_theme_comes_back_early_only_if_it_doubles(proposed, report):
    services.dismiss(proposed.pk, "lead")
    for _ in range(4):
        report()
    assert propose_incidents() == []
    report()
    assert len(propose_incidents()) == 1


def test_a_closed_incident_is_not_proposed_again_from_its_own_tickets(accepted):
    services.close(accepted.pk, "lead")
    assert propose_incidents() == []


def test_a_proposal_that_nobody_answers_lapses(proposed):
    propose_incidents(timezone.now() + timedelta(hours=13))
    assert Incident.objects.get().state == "lapsed"


def test_the_desk_file_sets_the_numbers(tmp_path, report, payments_rules):
    def serve(section):
        (tmp_path / "desk").mkdir(exist_ok=True)
        text = f"{payments_rules}\nincidents: {section}\n"
        (tmp_path / "desk" / "desk.yaml").write_text(text, "utf-8")
        live.open(str(tmp_path / "desk"), "given")

    with pytest.raises(DeskError, match="customers"):
        serve("{customers: 1}")
    for _ in range(3):
        report()
    serve("{customers: 3, chance: 0.01, propose: false}")
    assert propose_incidents() == []
    serve("{customers: 3, chance: 0.01, window_minutes: 30}")
    assert [each.window_minutes for each in propose_incidents()] == [30]
