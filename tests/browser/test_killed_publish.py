"""The server is killed while a lead's version is being trained."""

import os
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

DESK = """\
name: helpdesk
main_fact: topic
hold_spam: false
facts:
  topic:
    values:
      laptop: {phrases: [laptop]}
queues: {repairs: , facilities: }
refusal: triage
priorities: [normal]
plans: {everyone: {hours: {normal: 8}}}
default_plan: everyone
queue_rules:
  - {id: rest, queue: repairs}
priority_rules:
  - {id: all, priority: normal}
"""
# Training waits for a file, so that the test decides when it ends.
SERVER = """
import os, time
from firstread.server.db.startup import configure; configure()
from firstread.server.desks.served import LiveDesk
train = LiveDesk._train
def held(self, served):
    while served.number > 1 and not os.path.exists("go"): time.sleep(0.05)
    train(self, served)
LiveDesk._train = held
from firstread.cli import main; main()
"""
WITH_PHONES = DESK.replace(
    "    values:\n", "    values:\n      phone: {phrases: [phone]}\n"
).replace("queue_rules:\n", "queue_rules:\n  - {id: p, when: {topic: phone}, queue: facilities}\n")


@contextmanager
def serving(folder):
    """Yield the server's address and output, and then kill it."""
    arguments = "serve", "--port", "0", "--desk", "./desk", "--reader", "keywords"
    with subprocess.Popen(
        [sys.executable, "-c", SERVER, *arguments],
        cwd=folder,
        env=os.environ | {"FIRSTREAD_DATA": str(folder / "data")},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process.stdout.readline().split()[-1], process.stdout
        finally:
            process.kill()


def routing_of_a_phone(page, url):
    page.goto(f"{url}/try")
    page.get_by_label("The ticket").fill("My phone is dead.")
    page.get_by_role("button", name="Route it").click()
    return page.locator("#reader-keywords")


def test_one_whole_version_routes_after_a_kill(chromium, tmp_path):
    (desk := tmp_path / "desk").mkdir()
    (desk / "desk.yaml").write_text(DESK)
    page = chromium.new_page()
    in_use = page.locator(".versions tbody .badge.ok")
    with serving(tmp_path) as (url, output):
        page.goto(next(line for line in output if line.startswith(url)).strip())
        page.wait_for_url(lambda at: "/sign-in" not in at)
        page.goto(f"{url}/replay")
        page.fill("#draft", WITH_PHONES)
        page.get_by_role("button", name="Replay").click()
        expect(page.get_by_text("Added the theme phone")).to_be_visible(timeout=20_000)
        page.goto(f"{url}/desk/publish")
        page.get_by_role("button", name="Publish", exact=True).click()
        expect(page.get_by_text("Published version 2.")).to_be_visible(timeout=20_000)
    with serving(tmp_path) as (url, _):
        expect(routing_of_a_phone(page, url)).to_contain_text("repairs", timeout=20_000)
        assert (desk / "desk.yaml").read_text() == DESK
        page.goto(f"{url}/desk/versions")
        expect(in_use).to_have_count(1)
        expect(page.locator("#version-1 .badge")).to_have_text("in use")
        (tmp_path / "go").touch()
        expect(page.locator("#version-2 .badge")).to_have_text("in use", timeout=60_000)
        expect(in_use).to_have_count(1)
        expect(routing_of_a_phone(page, url)).to_contain_text("facilities", timeout=20_000)
