import pytest
from django.utils import timezone

from firstread.server.judge.document import build_document
from firstread.server.judge.models import JudgeRun, StoredFinding
from tests.judge.support import counts, finding, worded


def test_a_finding_waits_until_another_token_runs_the_judge(caller):
    monitor, reader = caller("findings"), caller("verdicts")
    fresh = counts(observed_at=timezone.now().isoformat())
    sent = monitor.send("/findings", finding(fresh))
    monitor.send("/findings", finding(id="F-2"))
    assert (sent.status_code, sent.json()["outcome"]) == (201, None)
    before = reader.fetch("/findings").json()

    run = caller("judge").send("/judge", {}).json()
    assert run["totals"] == {"concur": 1, "dissent": 0, "unable-to-judge": 1}
    assert run["abstentions"] == [{"number": 2, "id": "F-2", "reason": "no-evidence"}]
    assert reader.get(sent["Location"]).json()["outcome"] == "concur"

    document = reader.fetch("/findings").json()
    assert list(document) == ["version", "revision", "updated_at", "submitters", "runs"]
    assert document["revision"] > before["revision"]
    assert document["updated_at"] > before["updated_at"]
    assert document["runs"][0]["abstentions"] == run["abstentions"]
    totals = document["submitters"]["helpdesk1"]["totals"]
    assert totals == run["totals"] | {"out-of-scope": 0, "waiting": 0}
    assert reader.fetch("/findings").json() == document


@pytest.mark.parametrize("scopes", [["findings"], ["findings", "judge"], ["submit"]])
def test_the_judging_route_tells_a_submitter_that_submitters_do_not_judge(caller, scopes):
    answer = caller(*scopes).send("/judge", {})
    assert answer.status_code == 403
    assert "submitters do not judge" in answer.json()["detail"]
    assert not JudgeRun.objects.exists()


def test_an_id_belongs_to_one_finding_of_one_submitter(caller):
    monitor, other = caller("findings"), caller("findings")
    sent = [(monitor, 31), (monitor, 31), (monitor, 32), (other, 32)]
    answers = [who.send("/findings", finding(counts(n))).status_code for who, n in sent]
    assert answers == [201, 200, 409, 201]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (finding(outcome="concur"), "submitters do not judge"),
        (finding(stance="sure"), "stance: expected"),
        (finding(id=None), "id is missing"),
        ([finding(), finding()], "expected one finding"),
        ("", "expected one finding"),
        ("{", "not valid JSON"),
        pytest.param("[" * 50_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_finding_is_refused_with_its_cause(caller, body, cause):
    answer = caller("findings").send("/findings", body)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert build_document().revision == 0


def test_a_card_number_is_not_stored(caller):
    caller("findings").send("/findings", worded("Card 4111 1111 1111 1111 \0 \ud800 was refused."))
    assert "4111 1111" not in StoredFinding.objects.get().data
