"""The desk's editor, in Chromium."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.editing import add_priority_rule, publish, restore


def priority_of(lead, server, body):
    ticket = {"body": body, "issue_category": "billing_or_account"}
    bearer = {"authorization": f"Bearer {server['token']}"}
    httpx.post(f"{server['url']}/api/v1/tickets", json=ticket, headers=bearer).raise_for_status()
    lead.goto("/")
    return lead.locator("[data-row]", has_text=body)


def type_at_the_top(lead, words):
    lead.press("#draft", "Control+Home")
    lead.keyboard.insert_text(words)


def test_a_rule_is_changed_by_form_published_and_restored(lead, server):
    add_priority_rule(lead, "invoices_first", "invoice*", "P1")
    lead.reload()
    lead.get_by_role("link", name="Preview and publish").click()
    expect(lead.locator("#changes")).to_contain_text("mentions “invoice*”, make it P1")
    expect(lead.get_by_role("heading", name="2 of 37 tickets would move.")).to_be_visible()
    assert publish(lead) == 2
    expect(priority_of(lead, server, "A third invoice.")).to_contain_text("P1", timeout=20_000)

    assert restore(lead, 1) == 3
    expect(lead.locator("#version-3")).to_contain_text("Removed the priority rule invoices_first")
    expect(priority_of(lead, server, "A fourth invoice.")).to_contain_text("P3", timeout=20_000)


@pytest.mark.parametrize("status", [None, 500, 403])
def test_a_failed_replay_leaves_no_old_result(lead, faults, status):
    lead.goto("/replay")
    lead.get_by_role("button", name="Replay").click()
    expect(lead.locator("#result")).to_contain_text("Nothing would move", timeout=20_000)
    with lead.route(
        "**/replay", lambda route: route.fulfill(status=status) if status else route.abort()
    ):
        lead.get_by_role("button", name="Replay").click()
        expect(lead.locator("#result")).to_contain_text("there is no result to show")
    expect(lead.locator("#result")).not_to_contain_text("would move")
    faults.clear()


def test_a_ticket_page_says_when_it_cannot_look_up_a_customer(lead, faults):
    lead.goto("/tickets/1")
    with lead.route("**/tickets/devices*", lambda route: route.abort()):
        lead.locator("#customer").fill("CM")
        expect(lead.locator("#devices")).to_contain_text("cannot be reached")
    faults.clear()


def test_what_was_typed_outlasts_a_reload_and_an_expired_session(lead, faults):
    lead.goto("/replay")
    text = lead.input_value("#draft")
    type_at_the_top(lead, "# first\n")
    expect(lead.locator("#saved")).to_have_text("Saved to your draft.")
    lead.reload()
    expect(lead.locator("#draft")).to_have_value(f"# first\n{text}")

    cookies = lead.context.cookies()
    lead.context.clear_cookies(name="firstread_session")
    type_at_the_top(lead, "# second\n")
    lead.keyboard.press("Control+Enter")
    lead.wait_for_url("**/sign-in?next=/replay")
    lead.context.add_cookies(cookies)
    lead.goto("/replay")
    expect(lead.locator("#saved")).to_have_text("Saved to your draft.")
    expect(lead.locator("#draft")).to_have_value(f"# second\n# first\n{text}")
    faults.clear()
