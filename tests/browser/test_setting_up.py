"""From an empty store to a desk of one's own, with no file edited and no command but `serve`."""

import os
import subprocess
import sys
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

from firstread.encoders import ENGLISH_ENCODER
from tests.browser.editing import add_priority_rule, publish, restore
from tests.connectors.imap.mock_imap import MockImap
from tests.server.setup.invented import THEMES, TICKETS, export, mail

SLOW = 180_000
PASSWORD = "spokes and sprockets"
# Enough that the likeliest get the keys, and the others have to be searched for.
OTHER_THEMES = ["Jobs", "Press", "Hire", "Lessons", "Events", "Gift cards", "Wholesale"]


@pytest.fixture(scope="module")
def server(chromium, from_hub, tmp_path_factory):
    from_hub(ENGLISH_ENCODER)
    environment = os.environ | {"FIRSTREAD_DATA": str(tmp_path_factory.mktemp("empty"))}
    command = [sys.executable, "-m", "firstread", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            link = next(line for line in process.stdout if line.startswith(url))
            yield {"url": url, "lead": link.strip()}
        finally:
            process.terminate()


@pytest.fixture
def mailbox():
    with ExitStack() as stack:
        mailbox = stack.enter_context(MockImap())
        stack.callback(mailbox.shutdown)
        mailbox.fault = lambda command: "NO refused" if "mistyped" in command else None
        yield mailbox


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def upload_an_export(page, tmp_path):
    with (huge := tmp_path / "all.mbox").open("wb") as file:
        file.truncate(70 * 2**20)
    page.get_by_label("Files to upload").set_input_files(huge)
    expect(page.get_by_role("alert")).to_contain_text("it has 70 MB, and the limit is 60 MB")
    (table := tmp_path / "export.csv").write_bytes(export(labelled=True))
    page.get_by_label("Files to upload").set_input_files(table)
    page.get_by_role("button", name="Upload", exact=True).click()
    page.get_by_label("Team or topic").select_option(label="None")
    expect(page.locator("#preview")).not_to_contain_text("Refunds")
    page.get_by_role("button", name="These are right").click()
    expect(page.get_by_text("36 tickets")).to_be_visible(timeout=SLOW)


def connect(page, mailbox):
    page.get_by_role("link", name="Connect a mailbox").click()
    page.get_by_label("Mail server").fill("127.0.0.1")
    page.get_by_label("User name").fill("help@example.invalid")
    page.get_by_label("Password").fill("mistyped")
    page.get_by_text("Folder, encryption and port").click()
    page.get_by_label("Encryption").select_option("plain")
    page.get_by_label("Port").fill(str(mailbox.port))
    page.get_by_role("button", name="Test and connect").click()
    expect(page.get_by_role("alert")).to_contain_text("refused that user name and password")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Test and connect").click()
    expect(page.get_by_text("1 ticket", exact=True)).to_be_visible(timeout=SLOW)


def label_by_keyboard(page):
    first = page.locator(".words").inner_text(timeout=SLOW)
    press(page, "1")
    press(page, "u")
    assert page.locator(".words").inner_text() == first
    press(page, "s")
    for _ in range(18):
        theme = TICKETS.get(page.locator(".words").inner_text(), "Repairs")
        page.keyboard.type(f"/{theme[:4].lower()}")
        press(page, "Enter")
        expect(page.locator(".last b")).to_have_text(theme)
    expect(page.locator("#estimate")).to_contain_text("likely between", timeout=SLOW)


def priority_of(page, text):
    page.goto("/try")
    page.get_by_label("The ticket").fill(text)
    page.get_by_role("button", name="Route it").click()
    return page.locator("#reader-local h2 .badge").inner_text()


def test_a_request_past_the_servers_own_limit_is_told_what_to_do(server):
    with closing(HTTPConnection(server["url"].removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", "/setup/tickets", headers={"Content-Length": str(2**30)})
        answer = connection.getresponse()
        assert answer.status == 413 and b"a request may have 64 MB" in answer.read()


def test_from_nothing_to_a_routed_ticket_then_a_changed_rule_and_back(
    chromium, server, faults, mailbox, tmp_path
):
    page = chromium.new_context(base_url=server["url"], timezone_id="Europe/Paris").new_page()
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    mailbox.inbox.add(mail("My brake is broken."), datetime.now(UTC) - timedelta(days=9))
    page.goto(server["lead"])
    page.get_by_role("link", name="Set up your desk").click()
    page.get_by_role("link", name="Start").click()
    upload_an_export(page, tmp_path)
    connect(page, mailbox)
    page.get_by_role("link", name="Next: themes").click()
    page.get_by_label("Name your themes").fill("\n".join([*THEMES, *OTHER_THEMES]))
    page.get_by_role("button", name="Next: label a few").click()
    label_by_keyboard(page)
    page.get_by_role("link", name="Next: priorities and hours").click()
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Paris")
    page.get_by_label("Refunds").select_option("high")
    page.get_by_label("Mon", exact=True).check()
    page.get_by_role("button", name="Save and go on").click()
    mailbox.inbox.add(mail("I was charged twice for my gloves, please refund the money.", 99))
    page.get_by_role("button", name="Go live").click()
    expect(page.get_by_text("Your desk is live")).to_be_visible(timeout=SLOW)

    ticket = page.locator("[data-row]", has_text="charged twice for my gloves")
    expect(ticket).to_contain_text("Refunds", timeout=SLOW)
    expect(ticket).to_contain_text("high")

    late = "The parcel with my birthday present has not arrived, the delivery is late."
    add_priority_rule(page, "birthdays", "birthday", "urgent")
    changed = publish(page)
    assert priority_of(page, late) == "urgent"
    restore(page, changed - 1)
    assert priority_of(page, late) == "normal"
