"""Gives each ticket its events, from its messages, its earlier decisions and the audit log.

What those events were given is not known, so each has only its result. The last, "upgraded", has
the ticket as it stands. This works on plain JSON, so that later changes to the code cannot alter it.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, NamedTuple

import django.db.models.deletion
from django.db import migrations, models
from django.utils import timezone

from firstread.language.detection import language_of
from firstread.server.migrations._add_column import add_column
from firstread.server.migrations._only_on import OnlyOn

Json = dict[str, Any]

_CHUNK = 500
_KIND_OF_CAUSE = {
    "a reply": "rerouted",
    "a correction": "corrected",
    "a forced queue": "forced",
    "its priors changed": "recounted",
    "it joined an incident": "recounted",
}
_KIND_OF_ACTION = {
    "confirmed": "confirmed",
    "corrected": "corrected",
    "first response": "responded",
    "outcome recorded": "outcome recorded",
    "marked as spam": "marked as spam",
    "restored": "restored",
    "joined an incident": "joined an incident",
    "dispatch held": "dispatch held",
}
_REWRITTEN = ("standing", "has_unread_reply", "words")


class _Event(NamedTuple):
    kind: str
    at: datetime
    actor: str
    result: Json
    message: int | None = None


def _add_events(apps: Any, schema_editor: Any) -> None:
    tickets, events = (
        apps.get_model("firstread", name) for name in ("StoredTicket", "TicketEvent")
    )
    last, now = 0, timezone.now()
    while chunk := list(tickets.objects.filter(pk__gt=last).order_by("pk")[:_CHUNK]):
        span, last = (chunk[0].pk, chunk[-1].pk), chunk[-1].pk
        messages = _by_ticket(apps, "StoredMessage", "ticket_id", span)
        decisions = _by_ticket(apps, "EarlierDecision", "of_id", span)
        audit = _by_ticket(apps, "AuditEntry", "ticket_number", span)
        rows = []
        for stored in chunk:
            thread = _thread(stored, messages[stored.pk])
            history = _history(stored, thread, decisions[stored.pk], audit[stored.pk])
            ticket = _ticket(stored, thread, history, audit[stored.pk])
            rows += [
                events(
                    ticket_id=stored.pk,
                    message_id=event.message,
                    kind=event.kind,
                    at=event.at,
                    actor=event.actor,
                    desk_version=event.result["desk_version"],
                    data="",
                    snapshot=_dumps(_without_words(event.result)),
                )
                for event in (*history, _Event("upgraded", now, "firstread", ticket))
            ]
            stored.standing, stored.has_unread_reply = _dumps(ticket), ticket["has_unread_reply"]
            stored.words = _words(stored, ticket["case"])
        events.objects.bulk_create(rows)
        with schema_editor.connection.cursor() as cursor:
            cursor.executemany(
                "UPDATE firstread_storedticket"
                " SET standing = %s, has_unread_reply = %s, words = %s WHERE id = %s",
                [[getattr(stored, name) for name in (*_REWRITTEN, "pk")] for stored in chunk],
            )


def _by_ticket(apps: Any, model: str, column: str, span: tuple[int, int]) -> dict[int, list[Any]]:
    rows = apps.get_model("firstread", model).objects
    found = defaultdict(list)
    for row in rows.filter(**{f"{column}__gte": span[0], f"{column}__lte": span[1]}).order_by("pk"):
        found[getattr(row, column)].append(row)
    return found


def _thread(stored: Any, messages: list[Any]) -> list[Any]:
    """The opening message, then the replies in the order in which they joined. Each gains `text`."""
    messages = [row for row in messages if row.data]
    for row in messages:
        row.fields = json.loads(row.data)
        parts = (row.fields[name].strip() for name in ("subject", "body"))
        row.text = "\n\n".join(filter(None, parts))
    # Every message of a spam ticket is held, so there its id and time tell the opening one.
    own = "held", stored.ref, stored.received
    openings = (m for m in messages if m.status == "routed" or (m.status, m.ref, m.received) == own)
    # An erasure could take the opening message and leave its ticket.
    opening = next(openings, SimpleNamespace(pk=None, text="", stored_at=stored.received))
    as_stored = [opening, *(row for row in messages if row is not opening)]
    if "\n\n".join(row.text for row in as_stored) == json.loads(stored.standing)["case"]["text"]:
        return as_stored
    return [opening, *sorted(as_stored[1:], key=lambda row: row.received)]


def _history(
    stored: Any, thread: list[Any], decisions: list[Any], audit: list[Any]
) -> list[_Event]:
    results = [
        json.loads(row.standing) | {"desk_version": row.desk_version}
        for row in (*decisions, stored)
    ]
    # When, then 0 for a reply, 1 for a decision or 2 for an audit entry, then which one.
    steps = [(row.replaced_at, 1, place) for place, row in enumerate(decisions)]
    steps += [(row.at, 2, place) for place, row in enumerate(audit)]
    joined = thread[0].stored_at
    for place, row in enumerate(thread[1:], 1):
        steps.append((joined := max(joined, row.stored_at), 0, place))

    result, later = results[0], iter(zip(decisions, results[1:], strict=True))
    history = [_Event("received", stored.received, "", result, thread[0].pk)]
    unlogged = None
    for at, source, place in sorted(steps):
        if source == 0:
            history.append(_Event("replied", thread[place].received, "", result, thread[place].pk))
        elif source == 1:
            decision, result = next(later)
            unlogged = _KIND_OF_CAUSE.get(decision.because, "rerouted"), decision.replaced_by
            if unlogged[0] == "forced" and result is results[-1]:
                result = result | {"forced": _forced(stored, result)}
            history.append(_Event(unlogged[0], at, unlogged[1], result))
        elif kind := _KIND_OF_ACTION.get((entry := audit[place]).action):
            how = entry.detail.get("how")
            # A correction and a forced queue each left both a decision and an entry.
            if unlogged == ("forced" if how == "forced" else kind, entry.actor):
                unlogged = None
                continue
            confirmation = how and {"how": how, "by": entry.actor, "at": at.isoformat()}
            history.append(_Event(kind, at, entry.actor, result | {"confirmation": confirmation}))
    # Only the last values of these were kept, and they hold from the last event that set them.
    outcome = {"outcome": stored.outcome, "resolved_at": _time(stored.resolved_at)}
    response = {"first_response_at": _time(stored.first_response_at)}
    for kind, values in (("outcome recorded", outcome), ("responded", response)):
        last = max((place for place, event in enumerate(history) if event.kind == kind), default=0)
        history[last:] = [event._replace(result=event.result | values) for event in history[last:]]
    return history


def _ticket(stored: Any, thread: list[Any], history: list[_Event], audit: list[Any]) -> Json:
    ticket: Json = json.loads(stored.standing)
    case, replies = ticket["case"], thread[1:]
    case |= {"text": thread[0].text, "replies": [row.text for row in replies]}
    case["sender"], case["language"] = stored.sender or None, language_of(thread[0].text)
    facts, first = case["reading"]["facts"], history[0].result["case"]
    corrected = {k: v for entry in audit for k, v in entry.detail.get("facts", {}).items()}
    # Where a reply has since replaced a person's value, the one that it left is not theirs.
    stated = [name for name, value in corrected.items() if facts.get(name, ...) == value]
    first_facts, first_customer = first["reading"]["facts"], first["record"]["customer_id"]
    is_awaiting = stored.state in ("open", "dispatch_held")
    was_held = stored.state == "resolved" and any(e.kind == "dispatch held" for e in history)
    is_moved = case["record"]["matched_by"] == "a person" and first_customer != stored.customer_id
    confirmation = {"how": stored.confirmed_how, "by": stored.confirmed_by}
    return ticket | {
        "desk_version": stored.desk_version,
        "revision": stored.revision,
        "last_reply_at": _time(max((row.received for row in replies), default=None)),
        "has_unread_reply": is_awaiting and bool(replies or stored.confirmed_at),
        "escalations": list(_escalations(history)),
        "confirmation": stored.confirmed_at and confirmation | {"at": _time(stored.confirmed_at)},
        "forced": _forced(stored, ticket),
        "stated_facts": stated,
        "overruled": [[k, v] for k, v in first_facts.items() if k in stated and v != facts[k]],
        "is_theme_confirmed": stored.confirmed_how == "single",
        "matched_customer": first_customer if is_moved else None,
        "was_corrected": stored.was_corrected,
        "is_spam": stored.state == "spam",
        "incident": stored.incident_id,
        "is_held": stored.state == "dispatch_held"
        or bool(was_held and stored.incident_id and not stored.confirmed_at),
        "is_sampled": stored.is_sampled,
        "is_history": stored.state == "history",
        "is_counted": stored.counts_as_repeat if stored.state == "history" else None,
        "first_response_at": _time(stored.first_response_at),
        "outcome": stored.outcome,
        "resolved_at": _time(stored.resolved_at),
    }


def _escalations(history: list[_Event]) -> Iterator[Json]:
    replied_at = history[0].at
    for before, event in pairwise(history):
        replied_at = event.at if event.kind == "replied" else replied_at
        was, now = (each.result["decision"]["due_hours"] for each in (before, event))
        if event.kind == "rerouted" and now < was:
            yield {"at": _time(replied_at), "hours_before": was}


def _forced(stored: Any, ticket: Json) -> Json | None:
    is_forced = ticket["decision"]["rule"] == "forced"
    return {"queue": stored.queue, "reason": stored.forced_because} if is_forced else None


def _words(stored: Any, case: Json) -> str:
    """A ticket whose customer was corrected is no longer found under the old one."""
    if case["record"]["matched_by"] != "a person":
        return str(stored.words)
    names = case["id"], stored.sender, stored.customer_id, case["record"]["serial"], stored.device
    return "\n".join(filter(None, [*names, case["text"], *case["replies"]]))[:200_000]


def _without_words(ticket: Json) -> Json:
    case = {
        name: value for name, value in ticket["case"].items() if name not in ("text", "replies")
    }
    return ticket | {"case": case}


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None


def _dumps(ticket: Json) -> str:
    return json.dumps(ticket, ensure_ascii=False, separators=(",", ":"))


class Migration(migrations.Migration):
    dependencies = [("firstread", "0003_postgresql")]

    operations = [
        migrations.CreateModel(
            "TicketEvent",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("message_id", models.BigIntegerField(null=True)),
                ("kind", models.TextField()),
                ("at", models.DateTimeField()),
                ("actor", models.TextField()),
                ("desk_version", models.TextField()),
                ("data", models.TextField()),
                ("snapshot", models.TextField()),
                (
                    "ticket",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="firstread.storedticket",
                    ),
                ),
            ],
        ),
        add_column(
            "storedticket",
            "has_unread_reply",
            models.BooleanField(db_default=False),
            "boolean NOT NULL DEFAULT false",
        ),
        add_column(
            "storedmessage",
            "submitted_by",
            models.TextField(db_default=""),
            "text NOT NULL DEFAULT ''",
        ),
        migrations.AlterField("storedticket", "state", models.TextField()),
        migrations.AlterField("storedticket", "confirmed_how", models.TextField(default="")),
        migrations.RunPython(_add_events),
        OnlyOn(
            "sqlite",
            [
                "CREATE TRIGGER event_is_fixed BEFORE UPDATE ON firstread_ticketevent"
                " BEGIN SELECT RAISE(ABORT, 'firstread_ticketevent is append-only'); END"
            ],
        ),
        OnlyOn(
            "postgresql",
            [
                # A table cannot be altered while checks of its keys are still to come.
                "SET CONSTRAINTS ALL IMMEDIATE",
                "CREATE TRIGGER event_is_fixed BEFORE UPDATE ON firstread_ticketevent"
                " FOR EACH ROW EXECUTE FUNCTION refuse_change()",
            ],
        ),
        migrations.DeleteModel("EarlierDecision"),
        migrations.RenameField("storedticket", "standing", "snapshot"),
        migrations.RenameModel("JudgeLesson", "JudgeExample"),
    ]
