import re

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=20_000)


def press(page, *keys):
    """The last key leads to another page."""
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


@pytest.fixture
def submit(agent, server):
    """Sends a row through the API, and returns its ticket's address."""

    def send(**row):
        headers = {"Authorization": f"Bearer {server['token']}"}
        answer = agent.request.post("/api/v1/tickets", data=row, headers=headers)
        return f"/tickets/{answer.json()['number']}"

    return send


def test_one_key_confirms_and_moves_on_within_the_filter(agent):
    agent.goto("/?queue=BILLING")
    expect(agent.locator("#pinned [data-row]")).to_have_count(2)
    press(agent, "j", "j", "j", "Enter")
    expect(agent.locator(".thread")).to_contain_text("First invoice")
    press(agent, "c")
    expect(agent.get_by_role("status")).to_contain_text("Confirmed #2: BILLING")
    expect(agent.locator(".thread")).to_contain_text("Second invoice")
    press(agent, "c")
    expect(agent.get_by_text("No ticket matches")).to_be_visible()


def test_a_correction_of_fact_and_customer_runs_the_rules_again(agent):
    agent.goto("/tickets/4")
    agent.keyboard.press("d")
    agent.locator("#customer").fill("CM-3046")
    expect(agent.locator("#device")).to_contain_text("MX4-282137")
    agent.keyboard.press("Escape")
    agent.keyboard.press("e")
    agent.keyboard.type("hard")
    press(agent, "Enter")
    expect(agent.locator("#queue")).to_have_text("FIELD_SWAP")
    expect(agent.locator("#correction")).to_contain_text("priority · MX-40 · MX4-282137")
    expect(agent.locator(".timeline li").first).to_contain_text("Corrected by agent")
    agent.locator("#fact-1").select_option("connectivity")
    expect(agent.locator("#confirm")).to_be_disabled()
    agent.get_by_text("Undo", exact=True).click()
    expect(agent.locator("#confirm")).to_be_enabled()


def test_the_second_agent_is_told_and_keeps_what_they_typed(agent, lead):
    for page in (agent, lead):
        page.goto("/tickets/5")
    press(lead, "c")
    agent.keyboard.press("f")
    agent.locator("#force-queue").select_option("BILLING")
    agent.locator("#reason").fill("It is really about a fee.")
    press(agent, "Enter")
    expect(agent.get_by_role("alert")).to_contain_text("confirmed by lead")
    expect(agent.locator("#reason")).to_have_value("It is really about a fee.")
    expect(agent.locator("#queue")).to_have_text("PAYMENTS_OPS")
    agent.locator("#reason").focus()
    press(agent, "Enter")
    expect(agent.get_by_role("status")).to_contain_text("Forced #5: BILLING")


def test_a_live_update_keeps_the_selection_and_the_ticks(agent, lead):
    agent.goto("/")
    agent.locator("#open-6").focus()
    agent.keyboard.press("x")
    lead.goto("/tickets/7")
    press(lead, "c")
    agent.evaluate("htmx.trigger('#live', 'refresh')")
    expect(agent.locator("#ticket-7")).to_have_count(0)
    expect(agent.locator("#open-6")).to_be_focused()
    expect(agent.locator(".selected")).to_have_id("ticket-6")
    press(agent, "Shift+C")
    expect(agent.get_by_text("Confirmed 1 ticket.")).to_be_visible()


def test_search_narrows_the_list_as_it_is_typed_and_help_opens(agent):
    agent.goto("/")
    agent.keyboard.press("/")
    agent.keyboard.type("rolls")
    expect(agent.locator("#found [data-row]")).to_have_count(1)
    expect(agent).to_have_url(re.compile(r"\?q=rolls$"))
    expect(agent.locator("#pinned")).to_contain_text("overlay")
    expect(agent.locator("#pinned .clock").first).to_have_text(re.compile(r"\dh \d\dm"))
    agent.keyboard.press("Escape")
    agent.keyboard.press("?")
    expect(agent.get_by_role("dialog")).to_be_visible()


def test_held_mail_is_restored_with_one_key(agent):
    agent.goto("/")
    press(agent, "g", "h")
    press(agent, "j", "r")
    expect(agent.get_by_role("status")).to_contain_text("Restored as ticket")
    expect(agent.get_by_text("No mail is held.")).to_be_visible()


def test_a_lead_accepts_a_proposed_incident_and_its_tickets_are_confirmed(lead):
    lead.goto("/?theme=connectivity")
    expect(lead.locator("#found [data-row]")).to_have_count(30)
    lead.get_by_role("link", name="Review it").click()
    lead.get_by_role("button", name="Accept").click()
    expect(lead.get_by_text("Accepted by lead")).to_be_visible()
    lead.goto("/?theme=connectivity&show=confirmed")
    expect(lead.locator("#found .badge", has_text="incident")).to_have_count(30)
    expect(lead.get_by_text("Possible incident")).to_have_count(0)


def test_a_lead_reaches_every_page_at_any_width(lead):
    was = lead.viewport_size
    lead.goto("/")
    for width in (320, 700, 1000):
        lead.set_viewport_size({"width": width, "height": 700})
        for menu in lead.locator(".top .menu").all():
            menu.locator("summary").click()
            for link in lead.locator(".top a:visible").all():
                box = link.bounding_box()
                assert 0 <= box["x"] <= width - box["width"]
            lead.keyboard.press("Escape")
            assert not menu.locator("a").first.is_visible()
    lead.set_viewport_size(was)


def test_a_drafts_mistake_leads_to_its_line_and_its_fix_is_replayed(lead):
    lead.goto("/replay")
    text = lead.input_value("#draft")
    lead.fill("#draft", text.replace("queue: BILLING", "queue: BILING"))
    lead.keyboard.press("Control+Enter")
    lead.locator("[data-line]").click()
    lead.keyboard.insert_text(
        "      - {when: {issue_category: billing_or_account}, queue: FIELD_SWAP}"
    )
    lead.keyboard.press("Control+Enter")
    lead.get_by_role("heading", name="Costly dispatches").wait_for()


def test_a_reply_suggests_a_theme_and_the_timeline_tells_it_all(agent, submit):
    sender = {"customer_id": "S", "body": "The receipts come out blank."}
    agent.goto(submit(id="S-1", issue_category="hardware_fault", **sender))
    agent.locator("#fact-1").select_option("consumable_supply")
    agent.locator("#apply").click()
    expect(agent.locator("#queue")).to_have_text("TIER1_REMOTE")
    sender["body"] = "There is an overlay on it too."
    submit(parent_id="S-1", issue_category="tamper_or_security", **sender)
    expect(agent.get_by_text("since you opened it: the customer replied")).to_be_visible()
    agent.get_by_role("link", name="See it as it is now").click()
    suggestion = agent.get_by_label("Suggested theme")
    expect(suggestion).to_contain_text("agent chose consumable_supply")
    suggestion.get_by_role("button", name="Change to tamper_or_security").click()
    expect(agent.locator("#queue")).to_have_text("FRAUD_RISK")
    expect(suggestion).to_have_count(0)
    expect(agent.locator(".timeline li")).to_contain_text(
        [
            "consumable_supply → tamper_or_security",
            "The customer replied through token:shop",
            "hardware_fault → consumable_supply",
            "Received through token:shop",
        ]
    )


def test_the_second_to_write_an_answer_sees_the_first_and_undoes_nothing(agent, lead, submit):
    url = submit(body="Where is my invoice?", issue_category="billing_or_account")
    for page, answer in ((lead, "Sent it\nagain."), (agent, "It is in the portal.")):
        page.goto(url)
        page.keyboard.press("o")
        page.keyboard.type(answer)
    lead.get_by_label("At risk").check()
    lead.locator("#answer").focus()
    for page in (lead, agent):
        press(page, "Control+Enter")
    expect(agent.locator(".clash")).to_contain_text("lead also changed the answer")
    expect(agent.locator(".clash .words")).to_have_text(["Sent it again.", "It is in the portal."])
    agent.get_by_role("button", name="Save the outcome").click()
    expect(agent.get_by_role("status")).to_contain_text("The outcome is recorded")
    expect(agent.get_by_label("At risk")).to_be_checked()
    expect(agent.locator(".timeline li").first).to_contain_text("again. → It is in the portal.")
