"""What a delivery changes in a helpdesk. The dry run prints the plan that sending carries out."""

import re
from dataclasses import dataclass
from datetime import datetime

from firstread.connectors.base import ClashError, Helpdesk, RemoteTicket
from firstread.connectors.settings import HelpdeskSettings
from firstread.server.desks.live import live
from firstread.server.sync.comments import MARKER_START
from firstread.server.sync.links import OUR_FIELD, detect_edits
from firstread.server.sync.mapping import helpdesk_name
from firstread.server.sync.models import Delivery, Link

_TRIES_AFTER_A_CLASH = 3


@dataclass(frozen=True, slots=True)
class Plan:
    fields: dict[str, str]
    tags: list[str]
    note: str | None


def reason_to_skip(remote: RemoteTicket | None) -> str | None:
    """Return why a ticket cannot be written to, if it cannot."""
    if not remote:
        return "it was deleted in the helpdesk"
    return "it is closed in the helpdesk" if remote.closed_at else None


def plan(
    settings: HelpdeskSettings,
    helpdesk: Helpdesk,
    delivery: Delivery,
    link: Link,
    remote: RemoteTicket,
) -> Plan:
    """Return what is still to do, so that a retry repeats nothing. Call `detect_edits` first."""
    routing = delivery.routing
    queue, priority = live.current.spec.names_of_queue(routing["queue"]), [routing["priority"]]
    wanted = {
        "group": helpdesk_name(queue, settings.queues, helpdesk.groups),
        "priority": helpdesk_name(priority, settings.priorities, helpdesk.priorities),
    }
    differing = {f: value for f, value in wanted.items() if value and value != getattr(remote, f)}
    left = [field for field in differing if _was_edited_by_a_person(link, field, delivery)]
    tags = _tags(delivery) if settings.has_tags else []
    is_noted = any(_marker(delivery) in comment.text for comment in remote.comments)
    return Plan(
        {field: value for field, value in differing.items() if field not in left},
        # One that we added and is gone was removed by a person.
        [tag for tag in tags if tag not in (*remote.tags, *link.wrote_tags)],
        None if is_noted else _note(delivery, left),
    )


def write(
    settings: HelpdeskSettings, helpdesk: Helpdesk, delivery: Delivery, link: Link
) -> str | None:
    """Write a delivery to its ticket, or return why not. The caller holds the link's lease."""
    for _ in range(_TRIES_AFTER_A_CLASH):
        remote = helpdesk.fetch(link.remote_id)
        if not remote or reason_to_skip(remote):
            return reason_to_skip(remote)
        link.save(update_fields=detect_edits(link, remote))
        todo = plan(settings, helpdesk, delivery, link, remote)
        try:
            if todo.fields:
                _assign(helpdesk, link, remote, todo.fields)
            if todo.tags:
                helpdesk.add_tags(remote, todo.tags)
                link.wrote_tags += todo.tags
                link.save(update_fields=["wrote_tags"])
            if todo.note:
                helpdesk.add_private_note(remote, todo.note, _marker(delivery))
        except ClashError:
            continue
        return None
    raise ClashError("the ticket kept changing in the helpdesk")


def _assign(helpdesk: Helpdesk, link: Link, remote: RemoteTicket, fields: dict[str, str]) -> None:
    link.writing = fields
    link.save(update_fields=["writing"])
    try:
        helpdesk.assign(remote, fields.get("group"), fields.get("priority"))
    except ClashError:
        link.writing = {}
        link.save(update_fields=["writing"])
        raise
    for field, value in fields.items():
        setattr(link, field, value)
        link.edits.pop(field, None)
    link.writing, link.wrote_group = {}, link.wrote_group or "group" in fields
    link.save(update_fields=[*OUR_FIELD, "edits", "writing", "wrote_group"])


def _was_edited_by_a_person(link: Link, field: str, delivery: Delivery) -> bool:
    """Return whether a person's edit stands. It does unless our routing changed after it."""
    if not (edit := link.edits.get(field)):
        return False
    is_unchanged = edit["ours"] in (None, delivery.routing[OUR_FIELD[field]])
    return is_unchanged or bool(edit["at"] >= delivery.created.timestamp())


def _tags(delivery: Delivery) -> list[str]:
    names = [delivery.routing["theme"], *delivery.routing["flags"]]
    tags = (re.sub(r"\W+", "_", f"firstread_{name}".lower()) for name in names)
    return ["firstread", *dict.fromkeys(tags)]


def _marker(delivery: Delivery) -> str:
    return f"{MARKER_START}{delivery.uid.hex[:16]}"


def _note(delivery: Delivery, left: list[str]) -> str:
    routing = delivery.routing
    due = datetime.fromisoformat(routing["due_at"])
    lines = [
        f"firstread: {routing['queue']}, {routing['priority']}.",
        routing["why"],
        routing["forced_because"] and f"The reason given: {routing['forced_because']}",
        f"A first response is due by {due:%a %d %b %Y, %H:%M} ({due.tzname()}).",
        *(f"The {field} was changed here, so it is left as it is." for field in left),
        routing["confirmed_by"] and f"Confirmed by {routing['confirmed_by']}.",
        routing["url"],
        _marker(delivery),
    ]
    return "\n".join(filter(None, lines))
