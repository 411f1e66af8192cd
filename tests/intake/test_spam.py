import csv
import shutil
import textwrap

import pytest

import firstread
from firstread import data
from firstread.desk.examples import read_examples
from firstread.desk.folder import read_desk
from firstread.intake.spam.model import edges_of
from firstread.readers.local.training.asides import read_asides

PITCH = (
    "Hi there, I hope you are well. Our award-winning agency helps companies like yours rank on "
    "the first page of Google and win more leads. Would you be open to a free 15-minute call?"
)
PHISH = (
    "Dear customer, your mailbox will be suspended within 24 hours. Click the link below to verify "
    "your identity and claim your free gift card. Act now, this exclusive offer expires tonight."
)
STRANGER = "someone@elsewhere.example.invalid"


@pytest.fixture(scope="module")
def payments():
    return firstread.load_desk("payments")


@pytest.fixture(scope="module")
def inbox():
    return firstread.load_desk("inbox")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(data.DESKS / "inbox", tmp_path / "desk")


def route(desk, text, **options):
    return desk.route(text, **{"reader": "keywords", "from": STRANGER} | options)


def is_held(desk, text, **options):
    return route(desk, text, **options).status == "held"


class Recording:
    name = "recording"

    def __init__(self, reader):
        self.reader, self.texts = reader, []

    def read(self, messages):
        self.texts += [message.text for message in messages]
        return self.reader.read(messages)


@pytest.mark.parametrize("text", [PITCH, PHISH])
def test_a_strangers_spam_is_held_on_both_desks(payments, inbox, text):
    assert is_held(payments, text)
    assert is_held(inbox, text)


def test_the_reason_names_words_of_the_message(inbox):
    cause, _, words = route(inbox, PITCH).reason.partition(": ")
    assert cause == "spam, from an unknown sender, by these words"
    assert words
    assert all(word in PITCH.lower() for word in words.split(", "))


@pytest.mark.parametrize(
    "text",
    [
        "URGENT!!! Our card machine is dead and we are losing money, call me now",
        "Could you send the invoice for March to accounts@shop.example.invalid from now on?",
        "The export crashes. The log is at https://paste.example.invalid/k2",
        "Is there a free trial?",
    ],
)
def test_a_strangers_ticket_is_let_in(payments, inbox, text):
    assert not is_held(payments, text)
    assert not is_held(inbox, text)


def test_a_known_customer_is_never_held(payments, tmp_path):
    customers = tmp_path / "customers.csv"
    customers.write_text(
        "customer_id,name,email,plan,device_family,serial\n"
        "CM-1001,Bramble Toys,kit@bramble.example.invalid,priority,CX-200,CX2-733081\n"
    )
    assert is_held(payments, PITCH, customers=customers)
    sender = {"from": "kit@bramble.example.invalid"}
    assert not is_held(payments, PITCH, customers=customers, **sender)


def test_a_held_message_reaches_no_reader(inbox):
    reader, ticket = Recording(inbox.reader("keywords")), "The export button crashes the app"
    routings = inbox.route_many([PITCH, ticket], reader=reader)
    assert [routing.status for routing in routings] == ["held", "routed"]
    assert reader.texts == [ticket]


@pytest.mark.parametrize(
    "text",
    [
        "Hola, el datáfono no enciende desde esta mañana y no podemos cobrar a los clientes.",
        "Guten Tag, unser Kartenterminal druckt seit gestern keine Belege mehr.",
        "決済端末の電源が入りません。至急交換をお願いします。",
    ],
)
def test_another_language_is_let_in_even_above_english_spam(payments, text):
    assert not is_held(payments, text)
    assert not is_held(payments, f"{text}\n\n{PITCH}")


@pytest.mark.parametrize("spam", [PITCH, PHISH])
@pytest.mark.parametrize("layout", ["{spam} {sign}.", "{sign}\n{spam}"])
@pytest.mark.parametrize(
    "sign", ["There is a skimmer on our terminal", "A man we did not book swapped the card machine"]
)
def test_one_sentence_of_a_watched_value_lets_spam_in(payments, spam, layout, sign):
    assert not is_held(payments, layout.format(spam=spam, sign=sign))


def test_a_report_that_quotes_a_scam_is_let_in(payments, inbox):
    report = f'Is this from you?\n\n"{PHISH}"'
    assert not is_held(payments, report)
    assert not is_held(inbox, report)


def test_a_watched_value_without_examples_is_known_by_its_phrases(folder):
    for path in folder.glob("examples*"):
        path.unlink()
    (folder / "examples.csv").write_text("body,topic\nWhere is my invoice?,billing\n")
    with (folder / "desk.yaml").open("a") as file:
        file.write("\nwatched:\n  bug: {flag: possible_bug, chance: 0.05}\n")
    desk = firstread.load_desk(folder)
    assert is_held(desk, PITCH)
    assert not is_held(desk, f"{PITCH} Crashed.")


def test_a_desk_can_turn_the_filter_off(folder):
    with (folder / "desk.yaml").open("a") as file:
        file.write("\nhold_spam: false\n")
    assert not is_held(firstread.load_desk(folder), PITCH)


def test_a_desk_without_examples_holds_no_spam(folder):
    for path in folder.glob("examples*"):
        path.unlink()
    assert not is_held(firstread.load_desk(folder), PITCH)


def test_a_desks_own_junk_is_learnt(folder):
    notice = (
        "The allotment society minutes for {} are attached. The committee discussed the compost "
        "heap, the hosepipe rota and the marrow competition, and the treasurer was absent again."
    )
    assert not is_held(firstread.load_desk(folder), notice.format("June"))
    with (folder / "junk.csv").open("w", newline="") as file:
        months = ["January", "February", "March", "April", "May"]
        csv.writer(file).writerows([["body"], *([notice.format(month)] for month in months)])
    assert is_held(firstread.load_desk(folder), notice.format("June"))


def test_a_default_record_does_not_switch_the_filter_off(payments):
    (routing,) = payments.route_many([PITCH], reader="keywords", record={"plan": "standard"})
    assert routing.status == "held"


@pytest.mark.parametrize(
    "note",
    ["Our whole office has been sent this in your name.", "Could this be a fake? I nearly paid."],
)
@pytest.mark.parametrize("layout", ["{note}\n\n{spam}", "{spam}\n\n{note}"])
def test_a_scam_is_let_in_with_a_note_in_other_words(payments, inbox, note, layout):
    assert not is_held(payments, layout.format(note=note, spam=PHISH))
    assert not is_held(inbox, layout.format(note=note, spam=PHISH))


def test_a_desk_holds_next_to_none_of_another_trades_tickets(payments):
    tickets = [{"body": each.text} for each in read_examples(read_desk("inbox"))[:300]]
    routings = payments.route_many(tickets, reader="keywords")
    assert sum(routing.status == "held" for routing in routings) <= 1


def test_the_shared_asides_name_nothing_of_the_payments_desk():
    spec = read_desk("payments").spec
    shared = " ".join(data.corpus_texts("asides", "claim", "note", "argue"))
    names = [*spec.queues, *(value for value in spec.main.values if "_" in value), "managed plan"]
    assert [name for name in names if name in shared] == []
    assert "FIELD_SWAP" in " ".join(read_asides(read_desk("payments"))["note"])


def test_wrapped_mail_is_judged_by_whole_sentences():
    assert edges_of(textwrap.fill(PHISH, 72)) == edges_of(PHISH)


def test_a_pitch_that_only_names_a_watched_subject_is_held(payments):
    offer = "Order today and get a free security camera, with a money back guarantee!"
    assert is_held(payments, f"{PITCH} {offer}")


@pytest.mark.parametrize(
    "text",
    [
        "Dear Sir, kindly give our new buyer access to the supplier portal and activate her email.",
        "Please add the warehouse lead's address to the delivery notifications for this customer.",
    ],
)
def test_a_colleagues_request_for_access_is_let_in(payments, inbox, text):
    assert not is_held(payments, text)
    assert not is_held(inbox, text)
