import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from prometheus_client.parser import text_string_to_metric_families


def test_health_is_open_and_tells_nothing():
    assert Client(headers={"host": "localhost"}).get("/api/v1/health").json() == {"status": "ok"}


def test_metrics_count_what_waits_for_a_person(api, submit):
    queue = submit(received="2026-01-05T10:00:00Z").ticket.queue
    submit()
    api.send(f"/tickets/{submit().ticket_id}/confirm", {"revision": 1})
    found = {
        (sample.name.removeprefix("firstread_"), sample.labels.get("queue")): sample.value
        for family in text_string_to_metric_families(api.fetch("/metrics").text)
        for sample in family.samples
    }
    assert found["tickets_total", None] == 3
    assert (found["tickets_unconfirmed", queue], found["tickets_unconfirmed_past_due", queue]) == (
        2,
        1,
    )
    assert found["request_seconds_count", None] > 0


@pytest.mark.sqlite_only
def test_metrics_scan_no_table_of_tickets_or_messages(api):
    with CaptureQueriesContext(connection) as queries:
        api.fetch("/metrics")
    for query in [each["sql"] for each in queries]:
        steps = [row[3] for row in connection.cursor().execute(f"EXPLAIN QUERY PLAN {query}")]
        assert not [step for step in steps if step.startswith("SCAN firstread_stored")], query
