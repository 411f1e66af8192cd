import re

from firstread.server.tickets.models import StoredMessage, StoredTicket


def test_the_days_counts_add_up_and_spam_is_restored_on_its_own_clock(submit, signed_in):
    client, at = signed_in(), "2026-09-07T23:30:00Z"
    spam = submit(received=at)
    submit(received=at)
    submit(received=at, issue_category="")
    client.post("/tickets/1", {"action": "spam", "revision": 1})
    page = client.get("/held?day=2026-09-08").text
    counts = {label: int(count) for count, label in re.findall(r"<b>(\d+)</b> (\w+)", page)}
    assert counts.pop("Received") == sum(counts.values()) == 3
    assert counts["Held"] == counts["Failed"] == 1 and "Marked as spam by agent" in page
    assert "Restored as ticket" in client.post(f"/held/{spam.pk}/restore", follow=True).text
    assert StoredMessage.objects.get(pk=spam.pk).ticket.due_at == spam.ticket.due_at
    assert "not held" in client.post(f"/held/{spam.pk}/restore", follow=True).text
    assert "not a day" in client.get("/held?day=0001-01-01").text


def test_a_pasted_ticket_is_routed_and_not_stored_and_the_llm_is_shown_as_off(signed_in):
    form = {"body": "Please send more till rolls.", "reader": ["keywords", "llm"]}
    page = signed_in("auditor").post("/try", form).text
    assert "TIER1_REMOTE" in page and "<mark>" in page
    assert "FIRSTREAD_LLM_PROVIDER is missing" in page
    assert not StoredMessage.objects.exists() and not StoredTicket.objects.exists()
    assert "Paste a ticket" in signed_in().post("/try", {"body": " "}).text


def test_the_rulebook_is_shown_in_words(signed_in):
    page = signed_in().get("/rulebook").text
    assert "If the reader is less than 55% sure" in page
    assert signed_in().get("/rulebook?version=none").status_code == 404
