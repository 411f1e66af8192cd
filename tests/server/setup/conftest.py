"""A store that waits for its desk, with no encoder to be had and no spam filter: both are slow."""

import threading

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.utils import instrumented_test_render

from firstread import starter
from firstread.intake.gate import FullGate
from firstread.labelling import pool
from firstread.server.db.models import Setting
from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.setup.models import Setup, SetupTheme, SetupUpload
from firstread.server.setup.services import open_setup
from firstread.server.setup.suggestions import encoded
from firstread.server.setup.tasks import continue_setup
from firstread.util.progress import Progress
from tests.server.setup import invented


class Lead:
    """Does in the pages what a lead does, and runs the jobs that would follow."""

    def __init__(self, client):
        self.client = client

    def see(self, path):
        return self.client.get(path, follow=True).text

    def post(self, path, **fields):
        answer = self.client.post(path, fields, follow=True)
        for thread in threading.enumerate():
            if thread.name == "upload":
                thread.join()
        return answer

    def work(self):
        for _ in range(20):
            continue_setup()
            live.refresh()
            if not (setup := Setup.current()) or not setup.is_busy:
                return
        raise AssertionError("the job never finished")

    def upload(self, **files):
        sent = [SimpleUploadedFile(name.replace("_", "."), data) for name, data in files.items()]
        return self.post("/setup/tickets", files=sent).text

    def confirm(self, **corrected):
        table = SetupUpload.objects.filter(state="unconfirmed").first()
        answer = self.post(f"/setup/tickets/{table.pk}", **table.columns | corrected)
        self.work()
        return answer.text

    def bring(self, **options):
        self.upload(export_csv=invented.export(**options))
        self.confirm()

    def themes(self, action="save", tick=(), renames=(), **fields):
        for theme in SetupTheme.objects.all():
            fields[f"name-{theme.pk}"] = dict(renames).get(theme.name, theme.name)
            fields[f"about-{theme.pk}"] = theme.description
            fields |= {f"tick-{theme.pk}": "on"} if theme.name in tick else {}
        return self.post("/setup/themes", action=action, **fields)

    def name_themes(self):
        self.themes(new="\n".join(invented.THEMES))
        self.work()

    def label(self, count, theme_of=invented.TICKETS.get):
        for _ in range(count):
            if not (ticket := self.client.get("/setup/labels").context["ticket"]):
                self.work()
                ticket = self.client.get("/setup/labels").context["ticket"]
            theme = SetupTheme.objects.get(name=theme_of(ticket.text))
            self.client.post("/setup/labels", {"ticket": ticket.pk, "theme": theme.pk})
        self.work()

    def go_live(self):
        self.post("/setup/live")
        self.work()
        assert not (setup := Setup.current()), setup.problem


@pytest.fixture(autouse=True)
def waiting(store, monkeypatch):
    # So that an answer has its template's context.
    monkeypatch.setattr("django.template.Template._render", instrumented_test_render)
    monkeypatch.setattr(FullGate, "_spam", None)
    monkeypatch.setattr(pool, "encoder_for", lambda texts: None)
    monkeypatch.setattr(starter, "encoder_for", lambda texts: "null")
    live.open(None, "keywords", Progress())
    Setting.put(publishing.NAMED, "")
    assert open_setup()
    yield
    encoded.forget()


@pytest.fixture
def lead(signed_in):
    return Lead(signed_in("lead"))
