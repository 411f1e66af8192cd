"""Tickets in a language that the examples are not in, on a service that never waits for it."""

import itertools
import json
import shutil
import subprocess
import sys
import threading
import time

import httpx
import pytest
from django.utils import timezone
from tokenizers import Regex, Tokenizer, normalizers

from firstread.readers.local import multilingual
from firstread.readers.local.model import Source
from firstread.readers.local.training.cache import DeskCache
from firstread.reading import NOT_READY
from firstread.server.accounts.services import add_token
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.desks.readers import ServedTrainer, load_model
from firstread.server.learning.services import forget
from firstread.server.sync.models import Channel, Delivery
from firstread.server.tickets import actions, second_readings
from firstread.server.tickets.events import erase_replies, replay
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.second_readings import read_again
from firstread.server.tickets.spam import mark_as_spam, restore
from firstread.server.tickets.timeline import timeline
from firstread.util.progress import Progress
from tests.encoders.tiny_models import write_onnx
from tests.server.learning.conftest import ROOMS

OFFLINE = "Seit heute Morgen hat unser Gerät keine Verbindung mehr zum Netzwerk."
SKIMMER = "Jemand hat gestern Abend einen Aufsatz über den Kartenschlitz geklebt."
TAMPER = "tamper_or_security"
# Each theme's example, the words for it in both languages, and the encoder's token for those.
THEMES = {
    "connectivity": ("The terminal in the {} is off the network", "network|netzwerk", "laptop"),
    "consumable_supply": ("Please send more rolls for the {}", "rolls", "printer"),
    TAMPER: ("Someone put a skimmer on the one in the {}", "skimmer|aufsatz", "password"),
}
THREAD = {"from": "dee@example.invalid", "id": "T-1", "serial": "MX4-1"}
_PATIENCE_SECONDS = 120


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """An encoder that knows one word for each theme, in English and in German."""
    folder = write_onnx(tmp_path_factory.mktemp("bilingual"))
    tokenizer = Tokenizer.from_file(file := str(folder / "tokenizer.json"))
    known = "|".join(words for _, words, _ in THEMES.values())
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.Lowercase(),
            normalizers.Replace(Regex(rf"\b(?!{known})\w+|[^\w ]"), ""),
            *(normalizers.Replace(Regex(words), token) for _, words, token in THEMES.values()),
        ]
    )
    tokenizer.save(file)
    return folder


@pytest.fixture
def desk(store, tmp_path, payments_rules, encoder):
    (folder := tmp_path / "desk").mkdir()
    # So few examples make an unsure reader.
    lines = payments_rules.replace("0.55", "0.2").splitlines()
    place = lines.index("reader:") + 1
    lines[place:place] = [f"  {key}: {encoder}" for key in ("encoder", "multilingual")]
    (folder / "desk.yaml").write_text("\n".join([*lines, "hold_spam: false\n"]), "utf-8")
    rows = [
        {"text": text.format(room), "issue_category": theme}
        for (theme, (text, _, _)), room in itertools.product(THEMES.items(), ROOMS)
    ]
    (folder / "examples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    live.may_wait = False
    live.open(str(folder), "local", Progress())
    return folder


def finish_preparing():
    for thread in threading.enumerate():
        if thread.name == "multilingual":
            thread.join(_PATIENCE_SECONDS)


@pytest.fixture
def get_ready(desk, monkeypatch):
    """The reader is not ready for other languages until this is called, which reads again too."""
    allowed, train = threading.Event(), ServedTrainer.train_for_other_languages

    def held_up(trainer):
        assert allowed.wait(_PATIENCE_SECONDS)
        return train(trainer)

    def ready():
        allowed.set()
        finish_preparing()
        read_again()

    monkeypatch.setattr(ServedTrainer, "train_for_other_languages", held_up)
    yield ready
    allowed.set()
    finish_preparing()


def now(stored):
    stored.refresh_from_db()
    assert replay(stored) == stored.ticket
    return stored


def kinds(stored):
    return list(stored.events.order_by("pk").values_list("kind", flat=True))


def test_a_ticket_is_refused_at_once_and_later_routed_as_if_the_reader_had_been_ready(
    submit, get_ready
):
    at = timezone.now().isoformat()
    early = submit(body=OFFLINE, received=at).ticket
    read_again()
    assert now(early).ticket.case.reading.unreadable == f"it is in German, and {NOT_READY}"
    assert submit(body="Please send more rolls").ticket.priority
    get_ready()
    late = submit(body=OFFLINE + "!", received=at).ticket
    assert (now(early).theme, early.state) == ("connectivity", "open") and early.priority
    assert (early.ticket.decision, early.due_at) == (late.ticket.decision, late.due_at)
    entry = timeline(early)[0]
    assert entry.title == "read again, now that the reader is ready for it"
    assert ("queue", "NEEDS_HUMAN_TRIAGE", early.queue) in [
        (each.what, each.before, each.after) for each in entry.changes
    ]


def test_it_is_read_again_once_and_written_back_only_when_confirmed(submit, get_ready):
    Channel.objects.create(name="hook", kind=Channel.Kind.RECEIVER)
    stored = submit(body=OFFLINE).ticket
    get_ready()
    assert not Delivery.objects.exists()
    actions.confirm(stored.pk, None, "ana")
    read_again()
    assert (kinds(stored), Delivery.objects.count()) == (["received", "read again", "confirmed"], 1)


@pytest.mark.parametrize(
    "decide",
    [
        lambda number: actions.correct(number, None, "ana", {"issue_category": "hardware_fault"}),
        lambda number: actions.force(number, None, "ana", "TIER1_REMOTE", "I speak German."),
        lambda number: mark_as_spam(number, None, "ana"),
    ],
)
@pytest.mark.parametrize("is_during_the_reading", [False, True])
def test_what_a_person_decided_meanwhile_stands(
    submit, get_ready, monkeypatch, decide, is_during_the_reading
):
    stored, read = submit(body=OFFLINE).ticket, second_readings._read
    if is_during_the_reading:
        monkeypatch.setattr(second_readings, "_read", lambda *a: (read(*a), decide(stored.pk))[0])
    else:
        decide(stored.pk)
    get_ready()
    assert len(kinds(stored)) == 2 and "read again" not in kinds(stored)
    assert not now(stored).awaits_reader


def test_a_ticket_that_comes_back_from_spam_is_read_again(submit, get_ready):
    row = submit(body=OFFLINE)
    mark_as_spam(row.ticket.pk, None, "ana")
    get_ready()
    restore(row.pk, "ana")
    read_again()
    assert now(row.ticket).priority


def test_repeats_are_counted_once_the_earlier_tickets_are_read(submit, get_ready):
    texts = OFFLINE, f"Schon wieder! {OFFLINE}", "The terminal is off the network"
    tickets = [submit(body=text, serial="MX4-1").ticket for text in texts]
    get_ready()
    assert [now(each).ticket.repeat_count for each in tickets] == [1, 2, 3]


@pytest.mark.parametrize("reply", [SKIMMER, "Someone put a skimmer on it"])
def test_what_a_reply_brings_outlasts_the_new_reading_of_its_ticket(submit, get_ready, reply):
    stored = submit(body=OFFLINE, **THREAD).ticket
    assert submit(body=reply, **THREAD).ticket == stored
    get_ready()
    assert (now(stored).theme, stored.ticket.case.replies) == (TAMPER, (reply,))
    assert not stored.awaits_reader


def test_an_early_reply_to_a_confirmed_ticket_still_raises_the_alarm(submit, get_ready):
    stored = submit(body="The terminal is off the network", **THREAD).ticket
    actions.confirm(stored.pk, None, "ana")
    submit(body=SKIMMER, **THREAD)
    assert now(stored).theme == "connectivity"
    get_ready()
    assert (now(stored).theme, stored.confirmed_by) == (TAMPER, "")


def test_a_reply_that_was_erased_is_not_read_again(submit, get_ready):
    stored = submit(body=OFFLINE, **THREAD).ticket
    submit(body=SKIMMER, **THREAD).delete()
    with write_transaction():
        erase_replies(StoredTicket.objects.get(), "ana")
    get_ready()
    assert (now(stored).theme, stored.awaits_reader) == ("connectivity", False)


def test_a_ticket_that_cannot_be_read_again_holds_up_no_other(submit, get_ready, monkeypatch):
    broken, sound = submit(body=SKIMMER).ticket, submit(body=OFFLINE).ticket
    decide = second_readings._decide
    monkeypatch.setattr(
        second_readings,
        "_decide",
        lambda served, stored, cases: 1 / 0 if stored == broken else decide(served, stored, cases),
    )
    get_ready()
    assert (now(broken).queue, broken.awaits_reader) == ("NEEDS_HUMAN_TRIAGE", False)
    assert now(sound).theme == "connectivity"


def test_an_english_ticket_with_a_german_sentence_waits_for_the_reader(submit, get_ready):
    english = "Please send more rolls, as we have run out of them and there are none in the back."
    stored = submit(body=f"{english} {english} {SKIMMER}").ticket
    assert stored.ticket.case.reading.unreadable == f"part of it is in German, and {NOT_READY}"
    get_ready()
    assert now(stored).theme == TAMPER or "possible_tamper" in stored.ticket.decision.flags


def test_a_restart_prepares_the_reader_again_for_the_tickets_that_wait(submit, desk, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(multilingual.Multilingual, "_run", lambda self, attempt: None)
        stored = submit(body=OFFLINE).ticket
        finish_preparing()
    live.open(str(desk), "local", Progress())
    read_again()
    finish_preparing()
    read_again()
    assert now(stored).priority
    live.open(str(desk), "local", Progress())
    assert submit(body=SKIMMER).ticket.priority


def test_the_try_page_does_not_wait(signed_in, get_ready):
    def tried():
        return signed_in().post("/try", {"body": OFFLINE, "reader": ["local"]}).text

    assert NOT_READY in tried()
    get_ready()
    page = tried()
    assert NOT_READY not in page and "connectivity" in page


def test_nothing_is_kept_of_an_example_that_goes_during_the_training(submit, desk, monkeypatch):
    train_on, examples = ServedTrainer.train_on, live.current.folder.path / "examples.jsonl"

    def erased_meanwhile(*arguments, **options):
        examples.write_text(examples.read_text().partition("\n")[2])
        shutil.rmtree(DeskCache(live.current.folder).folder)
        return train_on(*arguments, **options)

    monkeypatch.setattr(ServedTrainer, "train_on", erased_meanwhile)
    stored = submit(body=OFFLINE).ticket
    finish_preparing()
    assert not list(DeskCache(live.current.folder).folder.iterdir())
    assert now(stored).awaits_reader


def test_a_learned_reader_reads_them_and_has_its_own_heads_from_its_next_training(
    submit, get_ready, learn, store
):
    faults = itertools.product(("off", "not on", "missing"), ("old", "new", "big", "red"), ROOMS)

    def learned():
        for fault in itertools.islice(faults, 60):
            stored = submit(body="It is {} the network, the {} one in the {}".format(*fault)).ticket
            actions.correct(stored.pk, None, "ana", {"issue_category": "connectivity"})
            actions.confirm(stored.pk, None, "ana")
        attempt = learn()
        assert attempt.outcome == "adopted", attempt.why
        return attempt

    assert Source.MULTILINGUAL not in load_model(learned().file).vectors
    early = submit(body=SKIMMER).ticket
    get_ready()
    assert now(early).theme == TAMPER
    # As on a machine that did not prepare the reader itself.
    for vectors in DeskCache(live.current.folder).folder.glob("vectors*"):
        vectors.unlink()
    attempt = learned()
    assert submit(body=OFFLINE).ticket.ticket.case.reading.reader_version == attempt.version
    forget([attempt.ticket_numbers[0]], [])
    assert not list((store / "learned").iterdir())


@pytest.mark.postgres_only
def test_one_worker_trains_for_other_languages_for_all_and_needs_no_folder(
    submit, desk, tmp_path, monkeypatch
):
    def work_on(machine):
        monkeypatch.setenv("FIRSTREAD_HOME", str(tmp_path / machine))
        live.follow(afresh=True)
        for _ in range(2):
            read_again()
            finish_preparing()

    desk.rename(tmp_path / "away")
    work_on("first")
    early = submit(body=OFFLINE).ticket
    work_on("first")
    assert now(early).priority
    work_on("second")
    assert submit(body=SKIMMER).ticket.priority


def test_an_import_waits_for_the_reader(desk, table, command):
    command("import", table("rows.jsonl", [{"body": OFFLINE}]), "--reader", "local")
    stored = StoredTicket.objects.get()
    assert stored.priority and kinds(stored) == ["received"]


@pytest.mark.sqlite_only
def test_a_real_server_answers_at_once_and_reads_again_by_itself(desk):
    headers = {"authorization": f"Bearer {add_token('shop', ['submit'], 'ana')}"}
    serve = [sys.executable, "-m", "firstread", "serve", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = f"{server.stdout.readline().split()[-1]}/api/v1/tickets"
            row, deadline = {"body": OFFLINE}, time.monotonic() + _PATIENCE_SECONDS
            httpx.post(url, json=row, headers=headers, trust_env=False, timeout=_PATIENCE_SECONDS)
            while not (stored := StoredTicket.objects.get()).priority:
                assert time.monotonic() < deadline
                time.sleep(0.1)
        finally:
            server.terminate()
    assert kinds(stored) == ["received", "read again"]
