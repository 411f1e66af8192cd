"""Making repeat counts follow a correction, or a ticket that arrives late."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime

from firstread.server.desks.versions import rulebook_of
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.priors import repeats_before
from firstread.server.tickets.standing import restand
from firstread.tickets.ticket import Ticket, open_ticket


def recount(changed_since: Mapping[str, datetime], already_right: Collection[int] = ()) -> set[int]:
    """Only tickets that wait for a person move, and each by the rules that it came under.

    Returns the numbers of those that changed.
    """
    if not (devices := changed_since.keys() - {""}):
        return set()
    later = StoredTicket.objects.filter(
        device__in=devices, received__gte=min(changed_since[device] for device in devices)
    ).values_list("pk", "state", "incident_id", "confirmed_how", "device", "received")
    # The state is tested here, or SQLite may scan every open ticket in place of these devices.
    waiting = [
        pk
        for pk, state, incident, how, device, received in later.order_by("received", "pk")
        if state == StoredTicket.State.OPEN and not incident and not how
        if pk not in already_right and received >= changed_since[device]
    ]
    changed = set()
    for pk in waiting:
        stored = StoredTicket.objects.get(pk=pk)
        rulebook, before = rulebook_of(stored.desk_version), stored.ticket
        after = open_ticket(
            rulebook, before.case, repeats_before(rulebook.spec, stored.device, stored)
        )
        if after.repeat_count == before.repeat_count:
            after = replace(before, priors=after.priors)
        elif after.decision.due_hours == before.decision.due_hours:
            after = replace(after, due_at=before.due_at)
        if after.repeat_count != before.repeat_count or _ids(after) != _ids(before):
            restand(stored, rulebook.spec, after, "firstread", "its priors changed")
            changed.add(pk)
    return changed


def _ids(ticket: Ticket) -> list[str | None]:
    return [prior.id for prior in ticket.priors]
