"""The ways in which a stored ticket has stood, oldest first."""

from collections.abc import Iterable

from firstread.desk.schema import DeskSpec
from firstread.errors import spell
from firstread.server.tickets.models import TICKET_JSON
from firstread.tickets.ticket import Ticket

# A ticket as it once stood, as JSON, and the version of the desk that decided it.
Standing = tuple[str, str]


def first_as(spec: DeskSpec, theme: str, story: Iterable[Standing]) -> tuple[Ticket, str] | None:
    """As it was first graded under that theme, and by which version of the desk."""
    for standing, version in story:
        ticket = TICKET_JSON.validate_json(standing)
        read_as = spell(ticket.case.reading.facts.get(spec.main_fact))
        if ticket.decision.priority and read_as == theme:
            return ticket, version
    return None
