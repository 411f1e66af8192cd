"""What a lead does in the editor, for the tests that drive a browser through it."""

from playwright.sync_api import expect


def add_priority_rule(page, name, phrase, priority):
    page.goto("/desk/rules")
    page.get_by_role("link", name="Add a priority rule").click()
    page.get_by_label("Test to add").select_option(label="The ticket mentions")
    page.get_by_role("button", name="Add the test").click()
    page.get_by_role("textbox", name="The ticket mentions").fill(phrase)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Priority", exact=True).select_option(priority)
    page.get_by_role("button", name="Save to draft").click()
    expect(page.get_by_text(f"Added the priority rule {name}")).to_be_visible(timeout=20_000)


def publish(page):
    """Publish the draft, and return the version's number once it is in use."""
    if not page.url.endswith("/desk/publish"):
        page.get_by_role("link", name="Preview and publish").click()
    page.get_by_role("button", name="Publish", exact=True).click()
    return _newest_once_in_use(page)


def restore(page, number):
    page.goto("/desk/versions")
    page.get_by_role("link", name=f"Version {number}", exact=True).click()
    page.get_by_role("button", name="Restore this version").click()
    return _newest_once_in_use(page)


def _newest_once_in_use(page):
    page.wait_for_url("**/desk/versions")
    newest = page.locator(".versions tbody tr").first
    expect(newest.locator(".badge")).to_have_text("in use", timeout=120_000)
    return int(newest.get_attribute("id").removeprefix("version-"))
