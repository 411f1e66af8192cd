"""Follows the tutorial in Chromium, and saves its pictures beside this file.

Run `python docs/tutorial/pictures.py`, with the dev extra installed and Chromium on PATH.
"""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, expect, sync_playwright

HERE = Path(__file__).parent
TICKETS = HERE / "tickets.csv"
THEMES = [
    *("Email", "Joiners & Leavers", "Laptop", "Network / VPN"),
    *("Password & MFA", "Printer", "Security", "Software"),
]
LABELS = 60


def picture(page: Page, name: str, height: int) -> None:
    page.mouse.move(0, 0)
    page.screenshot(
        path=HERE / f"{name}.png", clip={"x": 0, "y": 48, "width": 1040, "height": height}
    )


def label(page: Page) -> None:
    """Answer as the sample's Category column does, and skip a ticket that has none of ours."""
    with TICKETS.open(encoding="utf-8-sig") as table:
        known = {row["Description"].strip(): row["Category"] for row in csv.DictReader(table)}
    for _ in range(LABELS):
        words = page.locator(".words").inner_text()
        theme = next((theme for text, theme in known.items() if text and text in words), "")
        with page.expect_navigation():
            page.keyboard.press(str(THEMES.index(theme) + 1) if theme in THEMES else "s")
    expect(page.locator("#estimate[hx-get]")).to_have_count(0, timeout=60_000)


def follow(page: Page) -> None:
    page.get_by_role("link", name="Set up your desk").click()
    page.get_by_role("link", name="Start").click()
    page.get_by_label("Files to upload").set_input_files(TICKETS)
    page.get_by_role("button", name="Upload", exact=True).click()
    page.get_by_label("Team or topic").select_option("")
    expect(page.locator("#preview")).not_to_contain_text("Team or topic")
    picture(page, "columns", 560)
    page.get_by_role("button", name="These are right").click()
    page.locator(".upload .badge").wait_for()
    page.get_by_role("link", name="Next: themes").click()
    page.get_by_label("Name your themes").fill("\n".join(THEMES))
    page.get_by_role("button", name="Next: label a few").click()
    label(page)
    print(page.locator("#estimate").inner_text())
    picture(page, "labelling", 565)
    page.get_by_role("link", name="Next: priorities and hours").click()
    page.get_by_label("Security").select_option("urgent")
    page.get_by_label("Words that make it high").fill("cannot work, nobody can")
    for day in ("Mon", "Tue", "Wed", "Thu", "Fri"):
        page.get_by_label(day, exact=True).check()
    page.get_by_label("Closed on the holidays of").select_option("GB-ENG")
    page.get_by_label("The desk's name").fill("IT helpdesk")
    picture(page, "hours", 615)
    page.get_by_role("button", name="Save and go on").click()
    page.get_by_role("button", name="Go live").click()
    page.get_by_text("Your desk is live").wait_for()
    page.get_by_role("link", name="Try", exact=True).click()
    page.get_by_label("The ticket").fill(
        "Nobody can print, the copier on the second floor is jammed"
    )
    page.get_by_role("button", name="Route it").click()
    expect(page.locator("#reader-local h2")).to_have_text("Printer high")


def main() -> None:
    serve = [sys.executable, "-m", "firstread", "serve", "--port", "0"]
    with TemporaryDirectory() as data, sync_playwright() as playwright:
        store = {"FIRSTREAD_DATA": data, "FIRSTREAD_DATABASE_URL": "", "FIRSTREAD_URL": ""}
        with subprocess.Popen(
            serve, stdout=subprocess.PIPE, text=True, env=os.environ | store
        ) as server:
            try:
                link = next(line for line in server.stdout if line.startswith("http"))
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                size = {"width": 1040, "height": 800}
                page = browser.new_page(viewport=size, timezone_id="Europe/London", locale="en-GB")
                page.set_default_timeout(300_000)
                page.goto(link.strip())
                follow(page)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
