"""Cards in every field of a message, and the keys that must stay as they are."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from firstread.desk.folder import read_desk
from firstread.intake.customers.directory import Directory
from firstread.intake.redaction import mask_key, redact, restore_listed
from firstread.message import Attachment, Device, Message, Record

CARD = "4012888888881881"
SAME_LAST_FOUR = "4012888888701881"
FLAGS = ("payment_data_masked",)
PLAIN = Message("1", "a.csv:2", datetime(2026, 9, 15, tzinfo=UTC), body="Please refund")


@pytest.mark.parametrize("card", [CARD, "4012 8888 8888 1881", f"visa-{CARD}", f"{CARD} 04/27 737"])
@pytest.mark.parametrize(
    "fields",
    [
        *(
            lambda card, name=name: {name: card}
            for name in ("id", "subject", "body", "full_body", "sender", "channel", "message_id")
        ),
        lambda card: {"sender": f"{card}@example.invalid"},
        lambda card: {"references": ("7", card)},
        lambda card: {"record": Record(serial=card)},
        lambda card: {"record": Record(customer_id=card)},
        lambda card: {"labels": {"queue": card, "flags": [{"a": card}], "theme": int(CARD)}},
        lambda card: {"attachments": (Attachment(f"{card}.pdf", f"{card}.pdf"),)},
    ],
)
def test_a_card_is_masked_in_every_field(fields, card):
    masked = redact(replace(PLAIN, **fields(card)))
    assert "8888" not in repr(masked) and "737" not in repr(masked)
    assert masked.flags == FLAGS and redact(masked) == masked


@pytest.mark.parametrize(
    "key",
    [
        *("MX4-282137", "CID-4821", "PIN 2040", "356938035643809", "8944100030123456789"),
        *("4222222222222", "30569309025904", "6205500000000000004", "4111111111111112"),
        *(f"ORD-{CARD}", f"SN{CARD}", f"zendesk:{CARD}", "402-4111111-1111111"),
    ],
)
def test_real_keys_stay_even_if_they_pass_the_luhn_check(key):
    message = replace(PLAIN, id=key, record=Record(key, serial=key), references=(key,))
    assert redact(message) == message


def test_masked_keys_stay_apart_and_replies_still_find_their_parent():
    first = redact(replace(PLAIN, id=CARD))
    reply = redact(replace(PLAIN, id=SAME_LAST_FOUR, references=(CARD,)))
    assert reply.id.startswith("[card ending 1881]") and reply.id != first.id
    assert reply.references == (first.id,)


def test_a_tag_depends_on_a_private_secret(monkeypatch, tmp_path):
    here = mask_key(CARD)
    monkeypatch.setenv("FIRSTREAD_HOME", str(tmp_path))
    there = mask_key(CARD)
    assert (tmp_path / "masking-key").stat().st_mode & 0o077 == 0
    monkeypatch.setenv("FIRSTREAD_MASKING_KEY", (tmp_path / "masking-key").read_text())
    monkeypatch.setenv("FIRSTREAD_HOME", str(tmp_path / "another"))
    assert here != there == mask_key(CARD)


def test_only_a_listed_serial_is_given_back():
    directory = Directory(read_desk("payments").spec)
    directory.add_device("CM-1", Device(CARD, None, "managed"))
    listed = replace(PLAIN, record=Record(serial=CARD))
    assert restore_listed(redact(listed), directory) == listed
    with_card = restore_listed(redact(replace(listed, body="4111 1111 1111 1111")), directory)
    assert (with_card.record.serial, with_card.flags) == (CARD, FLAGS)
    other = redact(replace(PLAIN, record=Record(serial=SAME_LAST_FOUR)))
    assert restore_listed(other, directory) == other


@pytest.mark.parametrize(
    "turns",
    [
        ["4012 8888", "Go on", "8888 1881", "Thanks"],
        ["4012", "Yes", "8888", "Yes", "8888", "And the last 4?", "1881", "Thanks"],
        ["4012", "4012, yes", "8888", "8888, yes", "8888", "8888, yes", "1881", "1881, thanks"],
        ["it starts 4012 8888", "4012 8888, go on", "then 8888 1881", "So 8888 1881, thanks"],
        ["40 12 88 88", "Go on", "88 88 18 81", "Thanks"],
    ],
)
@pytest.mark.parametrize("opening", ["What is the card number?", "How can I help?"])
@pytest.mark.parametrize("clock", ["", "[2026-09-15 10:02] "])
def test_a_card_split_over_turns_is_in_neither_text(turns, opening, clock):
    lines = (f"{clock}{('Agent', 'Customer')[n % 2]}: {t}" for n, t in enumerate([opening, *turns]))
    masked = redact(replace(PLAIN, body="\n".join(lines), channel="chat"))
    assert "88" not in (masked.body + masked.full_body).replace("ending 1881", "")
    assert "[card ending 1881]" in masked.body and masked.flags == FLAGS
    assert masked.full_body.count(f"{clock}Agent: ") == len(turns) // 2 + 1
