"""Machines that share a PostgreSQL database, and no folder."""

import shutil
import subprocess

import pytest

DESK = """\
name: helpdesk
main_fact: topic
hold_spam: false
facts: {topic: {values: {laptop: , printer: }}}
queues: {desk: }
refusal: triage
priorities: [normal]
plans: {everyone: {hours: {normal: 8}}}
default_plan: everyone
queue_rules: [{id: rest, queue: desk}]
priority_rules: [{id: all, priority: normal}]
"""
EXAMPLES = """\
text,topic,from
My laptop will not turn on,laptop,
The laptop screen is cracked,laptop,
The xylophonist dropped the laptop,laptop,dee@example.invalid
The printer is jammed,printer,
The printer is out of toner,printer,
"""
# What the editor does in a web process.
ADD_A_THEME = """
from firstread.cli.store import opened_store
with opened_store():
    from firstread.server.desks.publishing import latest, publish
    text = latest().text.replace("laptop: ,", "laptop: , phone: ,")
    rows = b"text,topic\\nMy phone is dead,phone\\nThe phone will not ring,phone\\n"
    publish({"desk.yaml": text.encode(), "examples-2.csv": rows}, base=latest().number, by="ana")
"""


@pytest.fixture
def site(postgres_site):
    return postgres_site


@pytest.fixture
def machine(tmp_path):
    def settings(name):
        home = tmp_path / "machines" / name
        return {"FIRSTREAD_HOME": str(home), "FIRSTREAD_DATA": str(home / "service")}

    return settings


def active(site):
    return site.query("SELECT source FROM firstread_publication WHERE state = 'active'")[0][0]


def test_one_machine_edits_another_trains_and_a_third_routes(site, machine, tmp_path):
    (desk := tmp_path / "desk").mkdir()
    (desk / "desk.yaml").write_text(DESK)
    (desk / "examples.csv").write_text(EXAMPLES)
    (ticket := tmp_path / "ticket.txt").write_text("The printer is jammed again")
    on_sqlite = machine("first") | {"FIRSTREAD_DATABASE_URL": ""}
    assert (
        site.run("import", ticket, "--desk", desk, "--reader", "keywords", **on_sqlite).returncode
        == 0
    )
    assert site.run("move-to-postgres", **machine("first")).returncode == 0
    old_copy = desk.rename(tmp_path / "old")
    shutil.rmtree(tmp_path / "machines" / "first")

    worker = site.start("worker", **machine("worker"))
    site.wait_for_workers(1)
    assert site.start(code=ADD_A_THEME, **machine("web")).wait(120) == 0, site.log
    site.wait_until(lambda: active(site) == "editor")
    erased = site.run("person", "erase", "dee@example.invalid", "--yes", **machine("web"))
    assert "examples 1" in erased.stdout, erased.stderr
    site.wait_until(lambda: active(site) == "erasure")
    worker.terminate()

    ticket.write_text("My phone will not ring")
    assert site.run("import", ticket, **machine("third")).returncode == 0
    assert site.count("firstread_storedticket WHERE theme = 'phone'") == 1
    search = ["grep", "-rlia", "xylophon", tmp_path / "machines"]
    assert not subprocess.run(search, capture_output=True).stdout

    # A machine that joins with the folder as it first was undoes neither change.
    old_copy.rename(desk)
    site.start("worker", "--desk", desk, **machine("late"))
    site.wait_for_workers(2)
    assert active(site) == "erasure"
    assert "phone" in (desk / "desk.yaml").read_text()
    assert "xylophon" not in (desk / "examples.csv").read_text()
    (desk / "desk.yaml").write_text((desk / "desk.yaml").read_text().replace(": 8", ": 9"))
    site.wait_until(lambda: active(site) == "folder")
