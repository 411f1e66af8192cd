"""Checks of a desk against what is in the store. They are listed in the DESK_CHECKS setting."""

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.server.desks.versions import rulebook_of
from firstread.server.tickets.models import StoredTicket


def check_same_desk(spec: DeskSpec) -> None:
    """Refuse a desk whose main fact is not that of the stored tickets."""
    latest = StoredTicket.objects.values_list("desk_version", flat=True).last()
    if not latest or latest == spec.version:
        return
    theirs = rulebook_of(latest).spec
    if theirs.main_fact != spec.main_fact:
        raise InputError(
            f"this store holds the {theirs.name} desk's tickets; give the {spec.name} desk"
            " a FIRSTREAD_HOME of its own"
        )
