"""Making a stored ticket, and changing how it stands without losing how it stood."""

from dataclasses import replace

from django.utils import timezone

from firstread.desk.schema import DeskSpec
from firstread.message import Message
from firstread.rules.rulebook import FORCED, Decision, Rulebook
from firstread.server.accounts.models import AuditEntry
from firstread.server.desks.live import live
from firstread.server.desks.versions import rulebook_of
from firstread.server.incidents.models import Incident
from firstread.server.tickets.models import EarlierDecision, StoredMessage, StoredTicket
from firstread.tickets.ticket import Ticket
from firstread.util.text import fold

State = StoredTicket.State
How = StoredTicket.How
_TITLE_CHARACTERS = 200
# A thread that goes on past this is still kept and shown. Only search stops following it.
_SEARCHED_CHARACTERS = 200_000


def new_ticket(spec: DeskSpec, message: Message, ticket: Ticket, lane: str) -> StoredTicket:
    stored = StoredTicket(
        ref=message.id if message.has_own_id or message.text or message.attachments else "",
        state=State.HISTORY if lane == StoredMessage.Lane.HISTORY else State.OPEN,
        received=message.received,
        title=" ".join(message.text[:_TITLE_CHARACTERS].replace("\n\n", " · ", 1).split()),
        words=words_of(message),
        sender=message.sender or "",
    )
    stored.stand(spec, ticket)
    return stored


def words_of(message: Message) -> str:
    record = message.record
    names = message.id, message.sender, record.customer_id, record.serial, fold(record.serial or "")
    return "\n".join(filter(None, [*names, message.text]))[:_SEARCHED_CHARACTERS]


def add_to_thread(stored: StoredTicket, reply: Message) -> None:
    stored.words = f"{stored.words}\n{reply.text}"[:_SEARCHED_CHARACTERS]


def restand(stored: StoredTicket, spec: DeskSpec, ticket: Ticket, by: str, because: str) -> None:
    """A confirmation was of one routing, so a different one goes back to a person."""
    earlier = EarlierDecision(
        of=stored,
        standing=stored.standing,
        desk_version=stored.desk_version,
        replaced_by=by,
        because=because,
    )
    before = stored.ticket
    was = (
        stored.queue,
        stored.priority,
        stored.urgency,
        before.case.reading.facts,
        before.case.record,
    )
    theme = stored.theme
    stored.stand(spec, ticket)
    if stored.incident_id and (
        stored.theme != theme or stored.urgency == StoredTicket.Urgency.WATCHED
    ):
        AuditEntry.add(by, "left an incident", stored.pk, incident=stored.incident_id)
        stored.incident = None
        stored.stand(spec, ticket)
    case = ticket.case
    now = stored.queue, stored.priority, stored.urgency, case.reading.facts, case.record
    if now != was and stored.state in (*StoredTicket.AWAITING, State.CONFIRMED):
        unconfirm(stored)
        if ticket.decision.rule != FORCED.id and _must_be_held(stored):
            hold(stored, by)
        else:
            stored.state = State.OPEN
    if ticket.decision.rule != FORCED.id:
        stored.forced_because = ""
    if earlier.desk_version != spec.version or _decisive(before) != _decisive(stored.ticket):
        earlier.save()
    stored.revision += 1
    stored.save()


def is_costly(stored: StoredTicket) -> bool:
    specs = live.current.spec, rulebook_of(stored.desk_version).spec
    return any(spec.is_costly(stored.queue) for spec in specs)


def is_held(stored: StoredTicket) -> bool:
    """Resolving a held ticket decides nothing about its dispatch."""
    if stored.state == State.RESOLVED:
        return not stored.confirmed_at and _is_an_incidents_dispatch(stored)
    return stored.state == State.DISPATCH_HELD


def hold(stored: StoredTicket, by: str) -> None:
    if stored.state != State.DISPATCH_HELD:
        stored.state = State.DISPATCH_HELD
        AuditEntry.add(by, "dispatch held", stored.pk, queue=stored.queue)


def _must_be_held(stored: StoredTicket) -> bool:
    """A hold outlasts its incident, but none begins after it."""
    return _is_an_incidents_dispatch(stored) and (
        stored.state == State.DISPATCH_HELD
        or Incident.absorbing(timezone.now()).filter(tickets=stored.pk).exists()
    )


def _is_an_incidents_dispatch(stored: StoredTicket) -> bool:
    return bool(stored.incident_id) and is_costly(stored)


def forced_into(rulebook: Rulebook, ticket: Ticket, queue: str) -> Decision:
    case = ticket.case
    return rulebook.decide(
        case.reading,
        case.record,
        text=case.text,
        channel=case.channel,
        repeat_count=ticket.repeat_count,
        forced_queue=queue,
    )


def unconfirm(stored: StoredTicket) -> None:
    stored.confirmed_how, stored.confirmed_by, stored.confirmed_at = How.NOT_YET, "", None


def _decisive(ticket: Ticket) -> tuple[object, ...]:
    case = ticket.case
    return ticket.decision, ticket.repeat_count, ticket.due_at, case.reading, case.record


def readable_under(spec: DeskSpec, ticket: Ticket) -> Ticket:
    """An old ticket as today's desk can take it: what the desk no longer has is unknown."""
    case, decision = ticket.case.under(spec), ticket.decision
    if decision.priority not in spec.priorities:
        decision = replace(decision, priority=None)
    if decision.plan not in spec.plans:
        decision = replace(decision, plan=case.record.plan or spec.default_plan)
    return replace(ticket, case=case, decision=decision)
