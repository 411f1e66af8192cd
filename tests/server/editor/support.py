"""A lead who fills in the editor's forms as a browser would."""

import json

from lxml import html

from firstread.server.accounts.models import Person
from firstread.server.desks.live import live
from firstread.server.editor.drafts import Workspace

SHOP = """\
# A shop.
name: shop
main_fact: topic
facts:
  topic:
    values:
      # Most of our mail.
      delivery: {phrases: [parcel, deliver*]}
      refund: {phrases: [refund*]}  # Slow.
      fraud:
watched:
  fraud: {flag: possible_fraud}
queues: {warehouse: {}, accounts: {}}
refusal: TRIAGE
priorities: [urgent, normal]
plans:
  everyone: {hours: {urgent: 2, normal: 24}}
default_plan: everyone
queue_rules:
  - {id: unsure, when: [{topic: null}, {confidence_below: 0.55}], queue: TRIAGE}
  - id: by_topic
    table:
      - {when: {topic: delivery}, queue: warehouse}
      - {when: {topic: refund}, queue: accounts}
      - {when: {topic: fraud}, queue: accounts}
priority_rules:
  # Money first.
  - {id: stolen, when: {topic: fraud}, priority: urgent}
  - {id: twice, when: {mentions: charged ... twice}, priority: urgent}
  - {id: the_rest, priority: normal}
cases:
  - {name: a parcel, reading: {topic: delivery}, expect: {queue: warehouse, sla_hours: 24}}
"""


class Lead:
    def __init__(self, client, name):
        self.client, self.name = client, name

    @property
    def desk(self):
        return Workspace.of(Person.objects.get(name=self.name))

    def read(self, url):
        return words_of(self.client.get(url))

    def open(self, url):
        return self.client.get(url)

    def press(self, page, button, **typed):
        """Press a button on a page, or on the page at a URL, and return the next page."""
        page = self.open(page) if isinstance(page, str) else page
        found = html.fromstring(page.text).xpath("//main//button")
        pressed = next(b for b in found if button in (b.get("aria-label") or b.text_content()))
        form = next(pressed.iterancestors("form"))
        values = {}
        for name, value in form.form_values():
            values.setdefault(name, []).append(value.removeprefix("\n"))
        if pressed.get("name"):
            values[pressed.get("name")] = pressed.get("value")
        here = f"{page.request['PATH_INFO']}?{page.request['QUERY_STRING']}"
        url = pressed.get("formaction") or form.get("action") or here
        return self.client.post(url, values | typed, follow=True)

    def save(self, page, **typed):
        return words_of(self.press(page, "Save to draft", **typed))

    def remove(self, page, **typed):
        return words_of(self.press(page, "Remove from the draft", **typed))

    def publish(self):
        said = words_of(self.press("/desk/publish", "Publish"))
        assert "Published version" in said, said
        live.refresh()
        return live.current.folder


def words_of(response):
    assert response.status_code == 200
    main = html.fromstring(response.text).find(".//main")
    for block in main.iter("li", "td", "th", "small"):
        block.text = f" {block.text or ''}"
    return " ".join(main.text_content().split())


def ticks(*values):
    return [json.dumps(value) for value in values]
