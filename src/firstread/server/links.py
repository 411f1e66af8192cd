"""Links to the board, for messages that are read elsewhere."""

from django.conf import settings

from firstread.server.db.models import Setting


def board_url(reached_at: str | None = None) -> str:
    """Return the board's address: the public one, else `reached_at`, else the last one served."""
    return settings.PUBLIC_URL or reached_at or Setting.get("url") or "http://127.0.0.1:8000"


def ticket_url(number: int, board: str | None = None) -> str:
    return f"{board or board_url()}/tickets/{number}"
