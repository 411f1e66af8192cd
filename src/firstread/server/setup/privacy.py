"""Erasure and retention, for the tickets of a desk that is still being set up."""

from firstread.server.db.locks import write_transaction
from firstread.server.db.queries import in_chunks
from firstread.server.desks.signals import Purge
from firstread.server.setup.models import Setup, SetupRow, SetupTicket, SetupUpload, SetupVectors

_COLUMNS = ("subject", "body", "from", "customer_id")


@write_transaction()
def purge_tickets(purge: Purge, **_: object) -> int:
    """Delete the tickets and the rows of tables that a purge covers, and return how many."""
    tickets = []
    for number, cells, received in SetupTicket.objects.values_list("pk", "cells", "received"):
        subject, body, sender, customer = (cells.get(column, "") for column in _COLUMNS)
        if purge.covers(subject, body, sender, customer, received):
            tickets.append(number)
    rows = [number for upload in SetupUpload.objects.all() for number in _rows(upload, purge)]
    for numbers in in_chunks(rows):
        SetupRow.objects.filter(pk__in=numbers).delete()
    for numbers in in_chunks(tickets):
        SetupTicket.objects.filter(pk__in=numbers).delete()
    if tickets:
        SetupVectors.objects.all().delete()
        Setup.changed()
    return len(rows) + len(tickets)


def _rows(upload: SetupUpload, purge: Purge) -> list[int]:
    """The columns are only a guess so far, so a name counts in any cell."""
    found = []
    for number, cells in upload.rows.values_list("pk", "cells").iterator():
        subject, body, sender, customer = (cells.get(upload.columns.get(c), "") for c in _COLUMNS)
        is_covered = purge.covers(subject, body, sender, customer, upload.created)
        if is_covered or purge.covers("", "\n".join(cells.values())):
            found.append(number)
    return found
