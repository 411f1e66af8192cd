"""Sorting a helpdesk ticket's comments into the customer's and the agents'. It needs no store."""

from datetime import datetime

from firstread.connectors.base import Comment, RemoteTicket
from firstread.server.sync.exchanges import is_robots

MARKER_START = "firstread-ref-"


def customers_comments(remote: RemoteTicket) -> list[Comment]:
    """Return what the customer wrote, without our own notes from an account that we share."""
    return [
        comment
        for comment in remote.comments
        if comment.is_customers and not (comment.is_private and MARKER_START in comment.text)
    ]


def answers(remote: RemoteTicket) -> list[Comment]:
    """Return the agents' public comments that follow the customer's first, less any robot's."""
    asked = next((n for n, each in enumerate(remote.comments) if each.is_customers), 0)
    later = remote.comments[asked + 1 :]
    return [each for each in later if not (each.is_customers or each.is_private or is_robots(each))]


def ref_of(connector: str, remote_id: str) -> str:
    """Return our id for a helpdesk's ticket."""
    return f"{connector}:{remote_id}"


def row_of(
    connector: str, remote: RemoteTicket, comment: Comment, now: datetime, *, opens: bool
) -> dict[str, object]:
    """Return a comment as a row for intake, as a new ticket if it `opens` one, or else a reply.

    It has no customer record, since a customer can write anything in a helpdesk.
    """
    ref = ref_of(connector, remote.id)
    return {
        "id": ref,
        **({"subject": remote.subject} if opens else {"parent_id": [ref]}),
        "body": comment.text,
        # A reply joins only a thread with the same sender, so there must be one.
        "from": remote.requester or f"the requester of {ref}",
        "received": min(comment.at, now).isoformat(),
        "attachments": list(comment.attachments),
    }
