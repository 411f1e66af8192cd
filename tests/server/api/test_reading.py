import pytest

from firstread.server.tickets.spam import mark_as_spam


def ids(answer):
    return [line["id"] for line in answer.json()["items"]]


def test_a_cursor_visits_each_ticket_once_while_more_arrive(api, submit):
    for _ in range(3):
        submit()
    first = api.fetch("/tickets", limit=2, order="newest")
    submit()
    last = api.fetch("/tickets", limit=2, order="newest", cursor=first.json()["next"])
    assert (ids(first), ids(last), last.json()["next"]) == (["T-3", "T-2"], ["T-1"], None)


def test_tickets_are_filtered(api, submit):
    submit(received="2026-03-01T10:00:00Z")
    other = submit(issue_category="hardware_fault", customer_id="CM-2", plan="standard").ticket
    for query in (
        {"theme": "hardware_fault"},
        {"queue": other.queue},
        {"plan": "standard", "state": "open"},
        {"customer_id": "CM-2"},
        {"serial": "mx4 100002"},
        {"id": "T-2"},
        {"since": "2026-03-02"},
    ):
        assert ids(api.fetch("/tickets", **query)) == ["T-2"], query
    assert ids(api.fetch("/tickets", until="2026-03-02T00:00:00Z")) == ["T-1"]


@pytest.mark.parametrize(
    "query",
    [{"qeue": "X"}, {"queue": "X"}, {"state": "x"}, {"limit": 0}, {"cursor": "x"}, {"since": "x"}],
)
def test_a_mistaken_filter_is_named(api, query):
    answer = api.fetch("/tickets", **query)
    assert answer.status_code == 422
    assert next(iter(query)) in answer.json()["detail"]


def test_replies_and_held_mail_are_messages_and_not_tickets(api, submit):
    ticket = submit(**{"from": "dee@example.invalid"}).ticket
    submit(parent_id="T-1", serial="MX4-100001", **{"from": "dee@example.invalid"})
    spam = submit().ticket
    mark_as_spam(spam.pk, None, "agent")
    assert ids(api.fetch("/tickets")) == ["T-1"]
    assert ids(api.fetch("/messages", ticket=ticket.pk)) == ["T-1", "T-2"]
    assert ids(api.fetch("/messages", status="held")) == ["T-3"]
    assert api.fetch(f"/tickets/{ticket.pk}").json()["id"] == "T-1"
    for number in (spam.pk, 99, 10**30):
        assert api.fetch(f"/tickets/{number}").status_code == 404


def test_tickets_can_be_listed_by_language(api, submit):
    submit()
    submit(body="Das Terminal hat seit heute keine Verbindung.")
    (line,) = api.fetch("/tickets", language="de").json()["items"]
    assert (line["id"], line["language"]) == ("T-2", "de")
    refused = api.fetch("/tickets", language="German")
    assert (refused.status_code, "write 'de'" in refused.json()["detail"]) == (422, True)
