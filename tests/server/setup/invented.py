"""A few dozen invented tickets of a bicycle shop, in three themes."""

import csv
import io
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

_THINGS = [
    "helmet",
    "saddle",
    "pump",
    "lock",
    "lamp",
    "basket",
    "bell",
    "tyre",
    "chain",
    "pedal",
    "mirror",
    "bottle",
]
_WORDINGS = {
    "Refunds": (
        "Please refund my money for the {}, I was charged twice.",
        "I returned the {} last week and want a refund of my money.",
    ),
    "Delivery": (
        "The parcel with my {} has not arrived. Where is the delivery?",
        "Your courier lost the parcel, so the delivery of my {} is late.",
    ),
    "Repairs": (
        "The {} on my bike is broken. Can your workshop repair it?",
        "My {} has snapped and is broken, please book a repair at the workshop.",
    ),
}
THEMES = list(_WORDINGS)
# Each text, with its theme.
TICKETS = {
    wordings[number % 2].format(thing): theme
    for number, thing in enumerate(_THINGS)
    for theme, wordings in _WORDINGS.items()
}
CARD = "4111 1111 1111 1111"


def export(*, labelled=False, headings=("Ref", "Email", "Created", "Message", "Team"), more=()):
    out, now = io.StringIO(), datetime.now(UTC)
    rows = [
        (f"B-{n}", f"rider{n}@example.invalid", f"{now - timedelta(days=n):%Y-%m-%d %H:%M}", *pair)
        for n, pair in enumerate([*TICKETS.items(), *more])
    ]
    csv.writer(out).writerows(row[: 5 if labelled else 4] for row in (headings, *rows))
    return out.getvalue().encode()


def mail(text, number=0):
    return (
        f"From: rider{number}@example.invalid\r\nTo: help@example.invalid\r\n"
        f"Date: {format_datetime(datetime.now(UTC))}\r\nMessage-ID: <{number}@example.invalid>\r\n"
        f"\r\n{text}\r\n"
    ).encode()


def mbox(texts):
    separator = b"From rider@example.invalid Mon Sep  7 09:00:00 2026\r\n"
    return b"".join(separator + mail(text, n) + b"\r\n" for n, text in enumerate(texts))
