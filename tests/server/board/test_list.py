import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from firstread.server.board import queries
from firstread.server.db.models import Setting
from firstread.server.desks.live import live
from firstread.server.desks.shared import PROBLEM
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.search import search


def numbers(response, part="rows"):
    assert response.status_code == 200
    return [int(n) for n in re.findall(r'<tr id="ticket-(\d+)"', section(response, part))]


def section(response, part):
    pinned, _, rows = response.text.partition('id="found"')
    return rows if part == "rows" else pinned


def pages(client, url):
    while url:
        response = client.get(url)
        yield numbers(response)
        link = re.search(r'id="next-page" class="button" href="([^"]+)"', response.text)
        url = link and link[1].replace("&amp;", "&")


@pytest.fixture
def mixed(submit):
    submit(plan="standard")
    submit(plan="managed")
    submit(taking_payments=False)
    submit(issue_category="unclear")
    submit(issue_category="tamper_or_security", body="An overlay.")


def test_the_most_urgent_come_first_and_then_the_soonest_due(mixed, signed_in):
    assert numbers(signed_in().get("/")) == [5, 4, 3, 2, 1]


@pytest.mark.parametrize("query", ["queue=BILLING", "q=nothing", "show=resolved", "flag=x"])
def test_watched_values_and_refusals_show_under_any_filter(mixed, signed_in, query):
    response = signed_in().get(f"/?{query}")
    assert (numbers(response, "pinned"), numbers(response)) == ([5, 4], [])


@pytest.mark.parametrize("query", ["", "show=all", "q=offline", "plan=priority"])
def test_paging_shows_each_ticket_once_though_times_tie(submit, signed_in, monkeypatch, query):
    monkeypatch.setattr(queries, "PAGE_SIZE", 2)
    for _ in range(5):
        submit(received="2026-09-08T09:00:00Z")
    shown = list(pages(signed_in(), f"/?{query}"))
    assert [len(page) for page in shown] == [2, 2, 1]
    assert sorted(number for page in shown for number in page) == [1, 2, 3, 4, 5]


def test_a_rare_filter_stops_looking_and_offers_to_go_on(submit, signed_in, monkeypatch):
    monkeypatch.setattr(queries, "MAX_SCANNED", 2)
    monkeypatch.setattr(queries, "_FIRST_SCAN", 1)
    for plan in ("managed", "managed", "standard"):
        submit(plan=plan)
    assert list(pages(signed_in(), "/?plan=standard")) == [[], [3]]


@pytest.mark.sqlite_only
def test_every_query_of_the_list_and_a_ticket_seeks_an_index_and_sorts_nothing(mixed, signed_in):
    client = signed_in()
    with CaptureQueriesContext(connection) as captured:
        for query in (
            *("after=3_0_1", "queue=BILLING&plan=managed&after=0_0_1", "theme=unclear"),
            *("priority=P3", "show=all&after=9000000000000000_9", "show=resolved", "q=offline"),
            *("language=en&after=0_0_1", "language=de&queue=BILLING"),
        ):
            client.get(f"/?{query}")
            client.get(f"/tickets/3?{query}")
        client.get("/held")
    for query in captured.captured_queries:
        if re.search(r'FROM "firstread_(stored(?!mailbox)|audit|ticketevent)', query["sql"]):
            plan = str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {query['sql']}").fetchall())
            assert not re.search("SCAN firstread|TEMP B-TREE", plan), (query["sql"], plan)


@pytest.mark.parametrize("query", ['"', "offline OR x", "NEAR(", "words:x", "*", "\0", "x" * 9999])
def test_a_query_is_only_ever_text(submit, query):
    submit()
    assert search(query, 10) == []


def test_languages_can_be_filtered_by_name_once_there_are_two(submit, signed_in):
    client = signed_in()
    submit()
    submit(body="ok")
    assert "Any language" not in client.get("/").text
    submit(body="Das Terminal hat seit heute keine Verbindung.")
    response = client.get("/?language=de")
    assert '"en">English</option><option value="de" selected>German<' in response.text
    assert numbers(response) == [3]
    assert '<span id="language">German<' in client.get("/tickets/3").text
    assert 'id="language"' not in client.get("/tickets/2").text


def test_search_finds_stems_phrases_serials_and_numbers(submit, signed_in):
    submit(body="It keeps printing blank.", serial="MX4-282137")
    submit(body="A blank print.")
    assert search("prints", 10) == [2, 1]
    assert search('"printing blank"', 10) == search("mx4-282137", 10) == [1]
    assert signed_in().get("/", {"q": "#2"}).url == "/tickets/2"


@pytest.mark.parametrize("query", ["after=x", f"after={'9' * 30}_1_1", "show=x", "queue=%00"])
def test_a_mangled_address_still_shows_a_list(mixed, signed_in, query):
    assert signed_in().get(f"/?{query}").status_code == 200


def test_bulk_confirm_leaves_watched_values_refusals_and_changed_tickets(mixed, signed_in):
    ticked = ["1:1", "2:7", "4:1", "5:1", "99:1"]
    response = signed_in().post("/tickets/confirm", {"ticked": ticked}, follow=True)
    confirmed = StoredTicket.objects.filter(state="confirmed").values_list("pk", "confirmed_how")
    assert list(confirmed) == [(1, "bulk")]
    assert all(f"#{number} was left" in response.text for number in (2, 4, 5))


def test_navigation_follows_the_role_and_a_broken_desk_is_announced(signed_in, monkeypatch):
    monkeypatch.setattr(live, "problem", "desk.yaml:3: unknown queue")
    # On PostgreSQL, each request takes it from the database.
    Setting.put(PROBLEM, live.problem)
    agent, lead = (signed_in(role).get("/").text for role in ("agent", "lead"))
    assert 'href="/people"' in lead and 'href="/people"' not in agent
    assert "desk.yaml:3: unknown queue" in agent
