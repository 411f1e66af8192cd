"""Filling the demo's store: a few weeks that were dealt with, and the last hour's mail."""

import json
import mailbox
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from django.utils import timezone

from firstread.intake.inputs import Intake
from firstread.message import Message
from firstread.server.accounts.models import Person, Role
from firstread.server.db.locks import write_transaction
from firstread.server.desks.customers import replace_customers
from firstread.server.desks.live import live
from firstread.server.tickets import actions
from firstread.server.tickets import actions as outcomes
from firstread.server.tickets.actions import OutcomeUpdate
from firstread.server.tickets.inbox import accept
from firstread.server.tickets.models import StoredMessage, StoredTicket
from firstread.server.tickets.routing import process_batch
from firstread.tables.table import TableOptions
from firstread.util.progress import Progress

_NAME = "demo"
_RECENT = timedelta(minutes=55)
_DAY = timedelta(days=1)


def fill(mail: Path, customers: Path, progress: Progress) -> Person:
    """Store the sample mail and customers, and return the lead who is to sign in."""
    spec, now = live.current.spec, timezone.now().replace(microsecond=0)
    replace_customers(spec, customers, TableOptions(), progress, _NAME)
    messages = [item for item in Intake(spec, now).from_path(mail) if isinstance(item, Message)]
    accept(_shifted(messages, now), StoredMessage.Lane.IMPORT, now, by=_NAME)
    while process_batch(StoredMessage.Lane.IMPORT):
        pass
    readings = _labelled_facts(mail)
    past = StoredTicket.objects.filter(received__lt=now - _RECENT).order_by("received")
    with write_transaction():
        for stored in past:
            facts = readings.get(stored.messages.earliest("pk").message.message_id)
            _deal_with(stored.pk, dict(zip(spec.facts, facts, strict=True)) if facts else {}, now)
    lead = Person(name=_NAME, role=Role.LEAD)
    lead.set_unusable_password()
    lead.save()
    return lead


def _shifted(messages: Sequence[Message], now: datetime) -> list[Message]:
    """Move the mail up to now. A sender's mail keeps its order, inside the repeat window."""
    last = max(message.received for message in messages)
    times: dict[int, datetime] = {}
    for place, message in enumerate(messages):
        if _is_past(message, place, messages):
            days_ago = 2 + (last - message.received).days * 2 // 3
            times[place] = message.received + ((now - message.received).days - days_ago + 1) * _DAY
        else:
            times[place] = now - _RECENT * (len(messages) - place) / (len(messages) + 1)
    # What was sent at one moment still is, or a redelivery would not be found.
    sent: dict[datetime, datetime] = {}
    return [
        replace(message, received=at, sent=sent.setdefault(message.sent_or_received, at))
        for place, message in enumerate(messages)
        for at in [times[place].replace(microsecond=0)]
    ]


def _is_past(message: Message, place: int, messages: Sequence[Message]) -> bool:
    """Whether a message goes in the weeks that were dealt with, and not in the last hour."""
    theirs = [other for other in messages if other.sender == message.sender]
    if len(theirs) == 1:
        return place % 4 == 2
    is_answered = any(message.message_id in other.references for other in theirs)
    is_followed = theirs[-1].received - message.received > 2 * _DAY
    return is_followed and not (is_answered or message.references)


def _labelled_facts(mail: Path) -> dict[str | None, list[object]]:
    """Return each sample's facts by Message-ID, from a header that no reader sees."""
    with closing(mailbox.mbox(mail, create=False)) as box:
        return {
            each["Message-ID"].strip("<>"): json.loads(each["X-Sample-Reading"])
            for each in box
            if each["X-Sample-Reading"]
        }


def _deal_with(number: int, facts: dict[str, object], now: datetime) -> None:
    """Correct, confirm and answer a past ticket, as an agent would have."""
    spec, stored = live.current.spec, StoredTicket.objects.get(pk=number)
    if facts and (facts != stored.ticket.case.reading.facts or not stored.priority):
        stored = actions.correct(number, None, _NAME, facts)
    # Spread by the number, so that every demo is the same and about one clock in eight is missed.
    taken = (stored.due_at - stored.received) * (1.3 if number % 8 == 0 else 0.1 * (number % 8))
    confirmed = stored.received + taken / 10
    if stored.priority:
        actions.confirm(number, None, _NAME, at=confirmed)
    else:
        queue = next(name for name in spec.queues if not spec.is_costly(name))
        actions.force(number, None, _NAME, queue, "Asked the customer what is wrong.", at=confirmed)
    answered = min(stored.received + taken, now)
    outcomes.record_response(number, None, _NAME, answered)
    if number % 5:
        outcome = OutcomeUpdate(exchanges=1 + number % 4, resolved=True)
        outcomes.record_outcome(number, None, _NAME, outcome, min(answered + taken, now))
