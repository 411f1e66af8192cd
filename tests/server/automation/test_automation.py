from datetime import timedelta

import pytest
from django.utils import timezone

from firstread.errors import InputError
from firstread.intake.inputs import Intake
from firstread.reading import Reading
from firstread.server.accounts.models import AuditEntry
from firstread.server.automation import services
from firstread.server.automation.evidence import bands_of, least_precision
from firstread.server.automation.models import AutoConfirm, FirstRouting
from firstread.server.automation.services import confidence_of, recheck_automation, turn_on
from firstread.server.desks.live import live
from firstread.server.incidents import services as incidents
from firstread.server.incidents.models import Incident
from firstread.server.tickets.actions import confirm, correct, force
from firstread.server.tickets.inbox import accept
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.routing import process_batch
from firstread.util.progress import Progress

QUEUE, THEME = "BILLING", "billing_or_account"
# The fewest agreements in a row that show 80%.
ENOUGH = 21


@pytest.fixture
def arrive(submit):
    def one(confidence=0.96, **fields):
        fields = {"issue_category": THEME, "confidence": confidence} | fields
        return submit(**fields).ticket

    return one


@pytest.fixture
def agree():
    def some(count=ENOUGH, how="single"):
        intake = Intake(live.current.spec, now := timezone.now())
        ids = [f"A-{StoredTicket.objects.count()}-{n}" for n in range(count)]
        fields = {"issue_category": THEME, "confidence": 0.96, "plan": "priority"}
        rows = [fields | {"id": id, "body": f"About invoice {id}", "customer_id": id} for id in ids]
        accept([intake.from_fields(row, "row") for row in rows], "live", now)
        process_batch("live")
        for ticket in StoredTicket.objects.filter(ref__in=ids):
            confirm(ticket.pk, None, "ada", how)

    return some


@pytest.fixture
def sample(monkeypatch):
    return lambda share: monkeypatch.setattr(services, "SAMPLE", share)


@pytest.fixture
def earned(agree, sample):
    agree()
    sample(0)
    assert turn_on(QUEUE, 0.8, "lee").threshold


def overrule(ticket):
    correct(ticket.pk, None, "ada", {"issue_category": "connectivity"})


def test_the_bound_is_exact_and_allows_for_the_grid():
    assert least_precision(90, 90) == pytest.approx(0.01 ** (1 / 90))
    assert least_precision(89, 89) < 0.95 < least_precision(90, 90)
    assert least_precision(0, 0) == 0


def test_the_probability_that_every_fact_is_right_comes_first():
    assert confidence_of(Reading({}, 0.99, "local", all_right=0.0)) == 0


def test_it_is_off_by_default_however_good_the_evidence(agree, arrive):
    agree()
    recheck_automation()
    assert arrive().state == "open"


def test_it_waits_until_it_is_earned(agree, arrive, sample, signed_in):
    sample(0)
    lead = signed_in("lead")
    lead.post("/automation/change", {"queue": QUEUE, "action": "on", "precision": "80"})
    agree(ENOUGH - 1)
    agree(3, how="bulk")
    recheck_automation()
    assert arrive().state == "open"
    assert "at least 1 more agreement." in lead.get("/automation").text
    agree(1)
    recheck_automation()
    assert arrive().confirmed_how == "auto"
    lead.post("/automation/change", {"queue": QUEUE, "action": "off"})
    assert arrive().state == "open"


def test_the_threshold_is_the_lowest_that_the_evidence_bears(agree, arrive, sample):
    sample(0)
    agree()
    force(arrive(0.85).pk, None, "ada", QUEUE, "To be sure")
    overrule(corrected := arrive(0.75))
    confirm(corrected.pk, None, "ada")
    counts = [(band.agreed, band.checked) for band in bands_of(QUEUE, "given", None)]
    assert counts == [(21, 23), (21, 22), (21, 21), (21, 21), (0, 0)]
    assert turn_on(QUEUE, 0.8, "lee").threshold == 0.9
    assert [arrive(each).state for each in (0.89, 0.9)] == ["open", "confirmed"]


def test_a_flagged_ticket_is_neither_confirmed_nor_evidence(earned, arrive):
    ticket = arrive(body="Please charge my card 4111 1111 1111 1111 for the invoice.")
    assert (ticket.queue, ticket.state, bool(ticket.flags)) == (QUEUE, "open", True)
    confirm(ticket.pk, None, "ada")
    assert bands_of(QUEUE, "given", None)[0].checked == ENOUGH


def test_an_incidents_ticket_is_left_alone(earned, arrive):
    when = {"began": timezone.now(), "until": timezone.now() + timedelta(hours=1)}
    incident = Incident.objects.create(theme=THEME, customers=9, usual=0, **when)
    incidents.accept(incident.pk, "lee")
    ticket = arrive(received=timezone.now().isoformat())
    assert (ticket.incident, ticket.confirmed_how) == (incident, "bulk")
    assert not FirstRouting.objects.filter(ticket=ticket).exists()


def test_the_history_is_neither_confirmed_nor_evidence(earned, arrive):
    ticket = arrive(lane="history")
    assert (ticket.state, ticket.queue, ticket.confirmed_how) == ("history", QUEUE, "")
    assert not FirstRouting.objects.filter(ticket=ticket).exists()


def test_a_sample_is_kept_and_must_not_pile_up(earned, arrive, sample):
    sample(1)
    kept = [arrive() for _ in range(services.MAX_SAMPLES_WAITING)]
    assert all(each.is_sampled and each.state == "open" for each in kept)
    sample(0)
    assert arrive().state == "open"
    confirm(kept[0].pk, None, "ada")
    assert arrive().state == "confirmed"


def test_about_a_tenth_are_drawn():
    assert 800 < sum(services._is_sampled(StoredTicket(pk=n)) for n in range(10_000)) < 1_200


@pytest.mark.parametrize("share", [0, 1], ids=["later corrections", "the sample"])
def test_it_turns_itself_off_when_people_disagree(earned, arrive, sample, signed_in, share):
    sample(share)
    for ticket in [arrive() for _ in range(3)]:
        overrule(ticket)
    sample(0)
    assert arrive().state == "open"
    entry = AuditEntry.objects.get(action="automation turned off")
    assert "disagreed with 3 of the last 3" in entry.detail["because"]
    assert entry.detail["because"] in signed_in("auditor").get("/automation").text
    assert turn_on(QUEUE, 0.8, "lee").threshold is None


def test_mistakes_within_the_precision_leave_it_on(earned, arrive):
    tickets = [arrive() for _ in range(10)]
    overrule(tickets[-1])
    confirm(tickets[-1].pk, None, "ada")
    recheck_automation()
    assert arrive().confirmed_how == "auto"


def test_a_queue_that_becomes_costly_is_turned_off(earned, arrive, tmp_path):
    text = live.current.folder.source.text.replace(f"  {QUEUE}: {{", f"  {QUEUE}: {{costly: true, ")
    text = "\n".join(line for line in text.splitlines() if not line.startswith("  tuned"))
    (tmp_path / "desk.yaml").write_text(text)
    live.open(str(tmp_path), "given", Progress())
    assert arrive().state == "open"
    recheck_automation()
    assert AutoConfirm.objects.get().turned_off_because == "the queue is costly"


def test_the_keywords_reader_is_never_trusted(earned, arrive):
    live.open("payments", "keywords", Progress())
    ticket = arrive(body="Our invoice is wrong: the monthly rental fee on the invoice is too high.")
    assert (ticket.queue, ticket.state) == (QUEUE, "open")
    with pytest.raises(InputError, match="share of votes"):
        turn_on(QUEUE, 0.8, "lee")


@pytest.mark.parametrize(
    ("queue", "precision", "told"),
    [
        ("FIELD_SWAP", "95", "costly"),
        ("NEEDS_HUMAN_TRIAGE", "95", "no such queue"),
        (QUEUE, "0.95", "from 80% to 99.5%"),
        (QUEUE, "nan", "from 80% to 99.5%"),
        (QUEUE, "", "as a percentage"),
    ],
)
def test_a_wrong_request_is_explained(signed_in, queue, precision, told):
    form = {"queue": queue, "action": "on", "precision": precision}
    assert told in signed_in("lead").post("/automation/change", form, follow=True).text
    assert not AutoConfirm.objects.exists()


@pytest.mark.parametrize("role", ["agent", "auditor"])
def test_only_a_lead_turns_it_on(signed_in, role):
    form = {"queue": QUEUE, "action": "on", "precision": "95"}
    assert signed_in(role).post("/automation/change", form).status_code == 403
