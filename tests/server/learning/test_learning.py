from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from firstread.readers.local.training import cache
from firstread.server.db import is_postgresql
from firstread.server.db.locks import query_column
from firstread.server.desks.live import live
from firstread.server.desks.models import LearnedReader
from firstread.server.learning.services import BusyError, forget, learning_lock
from firstread.server.learning.tasks import is_due, learn_now, learn_when_due
from firstread.server.learning.trainer import retrain
from firstread.server.privacy.retention import delete_expired
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.server.tickets.spam import mark_as_spam, restore
from firstread.util.progress import Progress
from tests.server.learning.conftest import confirm_as


def files(store):
    query = "SELECT substr(name, 9) FROM model_file WHERE starts_with(name, 'learned/')"
    in_database = query_column(query) if is_postgresql() else []
    return sorted([*in_database, *(path.name for path in (store / "learned").glob("*"))])


def an_hour_passes():
    LearnedReader.objects.update(created=F("created") - timedelta(minutes=61))
    StoredTicket.objects.update(confirmed_at=F("confirmed_at") - timedelta(minutes=61))


def test_the_job_trains_in_a_child_and_server_and_import_use_the_result(
    teach, has_learnt, cli, tmp_path, signed_in
):
    assert not has_learnt()
    teach(49)
    learn_when_due()
    assert not LearnedReader.objects.exists()
    teach(11)
    learn_when_due()
    live.refresh()
    attempt = LearnedReader.objects.get()
    assert (attempt.outcome, attempt.learnt, attempt.held_out) == ("adopted", 60, 30)
    assert has_learnt()
    assert not is_due("reader", live.current)
    assert "→ 30" in signed_in("auditor").get("/learning").text

    (tmp_path / "new.jsonl").write_text('{"body": "Our plotter is dead", "customer_id": "C"}\n')
    assert cli("import", tmp_path / "new.jsonl").returncode == 0
    assert StoredTicket.objects.last().ticket.case.reading.reader_version == attempt.version


def test_with_too_few_it_waits_and_goes_on_counting(teach, learn, store, signed_in):
    teach(49)
    learn_now("reader", "lee")
    assert (learn().outcome, files(store)) == ("too_few", [])
    assert not is_due("reader", live.current)
    assert "49 new since" in signed_in("lead").get("/learning").text
    teach(1)
    assert is_due("reader", live.current)


def test_copies_that_are_too_few_are_not_tried_again_and_again(write_many, learn):
    confirm_as(write_many([f"The printer is jammed, {number}" for number in range(50)]), "printer")
    assert is_due("reader", live.current)
    assert learn().outcome == "too_few"
    an_hour_passes()
    assert not is_due("reader", live.current)


def test_the_winner_learns_its_test_set_and_the_next_test_has_only_new_tickets(teach, learn):
    numbers = teach()
    assert sorted(learn().ticket_numbers) == numbers
    teach(49)
    assert learn().why.startswith("49 confirmed tickets are new")


def test_a_worse_reader_is_not_used(learn, mislead, store):
    mislead()
    attempt = learn()
    assert (attempt.outcome, files(store)) == ("rejected", [])
    assert attempt.new_score["themes_right"] < attempt.old_score["themes_right"]
    an_hour_passes()
    assert not is_due("reader", live.current)


def test_a_child_with_other_code_is_not_started_again_and_again(teach, monkeypatch):
    teach()
    monkeypatch.setattr(cache, "_digest_of_makers", lambda kind: "the code before an upgrade")
    learn_when_due()
    assert "restart the service" in LearnedReader.objects.last().why
    assert not is_due("reader", live.current)


def test_only_one_learns_at_a_time(desk):
    learn_now("reader", "lee")
    with learning_lock():
        learn_when_due()
        with pytest.raises(BusyError), learning_lock():
            pass
    assert not LearnedReader.objects.exists()


def test_an_attempt_that_was_cut_off_leaves_nothing_and_is_tried_later(desk, store):
    LearnedReader.objects.create(file="reader-1.npz", fit=live.current.fits.recipe("reader"))
    (store / "learned").mkdir()
    for name in (".reader-1.npz.draft", "vectors-1.npz"):
        (store / "learned" / name).touch()
    learn_when_due()
    assert (LearnedReader.objects.get().outcome, files(store)) == ("failed", [])
    an_hour_passes()
    assert is_due("reader", live.current)


def test_a_learned_reader_outlasts_a_broken_folder(teach, learn, edit, has_learnt):
    teach()
    learn()
    edit('"topic": "laptop"', '"topic": "kettle"', "examples.jsonl")
    live.open(None, "local", Progress())
    assert live.problem and has_learnt()


def test_a_rollback_stands_until_a_lead_resumes(teach, learn, has_learnt, signed_in):
    teach()
    form = {"kind": "reader", "action": "roll-back", "attempt": learn().pk}
    assert signed_in("auditor").post("/learning/change", form).status_code == 403
    lead = signed_in("lead")
    lead.post("/learning/change", form)
    live.refresh()
    assert not has_learnt()
    assert "no longer in use" in lead.post("/learning/change", form, follow=True).text
    an_hour_passes()
    assert not is_due("reader", live.current)
    assert learn().outcome == "rejected"
    for action in ("resume", "learn"):
        lead.post("/learning/change", form | {"action": action})
    assert is_due("reader", live.current)


def test_a_damaged_file_gives_way_to_the_desks_own_reader(teach, learn, has_learnt, store):
    teach()
    if is_postgresql():
        query_column(
            "UPDATE model_file SET content = 'PK' WHERE name = %s", f"learned/{learn().file}"
        )
    else:
        (store / "learned" / learn().file).write_bytes(b"PK")
    assert not has_learnt()
    assert is_due("reader", live.current)


def test_forgetting_removes_just_the_models_that_learnt_from_a_ticket(
    teach, learn, has_learnt, store
):
    numbers = teach(50)
    attempt = learn()
    numbers += teach(1)
    (store / "learned").mkdir(exist_ok=True)
    for name in ("vectors-1.npz", "vectors_multilingual-1.npz"):
        (store / "learned" / name).touch()
    assert (forget([numbers[-1]], []), files(store)) == (0, [attempt.file])
    assert (forget([numbers[0]], []), files(store)) == (1, [])
    live.refresh()
    assert not has_learnt()
    assert is_due("reader", live.current)
    # Too few are left for a test, and they have already passed one.
    StoredTicket.objects.filter(pk__in=numbers[:5]).delete()
    assert (learn().learnt, has_learnt()) == (46, True)


def test_a_model_goes_with_the_tickets_that_retention_deletes(
    teach, learn, has_learnt, store, monkeypatch
):
    teach()
    attempt = learn()
    monkeypatch.setenv("FIRSTREAD_RETENTION_DAYS", "30")
    delete_expired(timezone.now() + timedelta(days=29))
    assert attempt.file in files(store)
    delete_expired(timezone.now() + timedelta(days=31))
    live.refresh()
    assert (files(store), has_learnt()) == ([], False)


def test_an_erasure_during_training_spoils_the_attempt(teach, store):
    first = teach()[0]

    class Erasing(Progress):
        def start(self, task, total=None):
            forget([], StoredMessage.objects.filter(ticket=first).values_list("pk", flat=True))

    with learning_lock():
        assert "erased meanwhile" in retrain("reader", Erasing()).why
    assert files(store) == []


def test_the_spam_filter_learns_from_what_people_restore_and_mark(write_in, learn, edit, store):
    def stranger(body):
        return write_in(body, customer_id=None)

    pitch = (
        "Boost your website ranking today with our SEO experts. We guarantee first page results,"
        " more traffic and more leads for your business. Reply now for a free quote{}."
    )
    odd = (
        "The quince jelly circle meets again by the old mill pond, and we would like you to bring"
        " your ladle, your apron and your jars along with you this {}."
    )
    held = stranger(pitch.format(""))
    assert held.status == "held"
    restore(held.pk, "ada")
    for day in ("Monday", "Tuesday", "Friday"):
        mark_as_spam(stranger(odd.format(day)).ticket_id, None, "ada")
    assert learn("spam").outcome == "adopted"
    assert stranger(odd.format("Sunday")).status == "held"
    edit("      laptop:\n", "      laptop:\n      kettle:\n")
    assert stranger(odd.format("Saturday")).status == "held"
    assert is_due("spam", live.current)
    assert (forget([], [held.pk]), files(store)) == (1, [])
