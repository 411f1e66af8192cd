"""The IMAP connector's cursor: how far each folder has been read. It is stored as JSON."""

import logging
from datetime import datetime, timedelta

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from firstread.connectors.imap.settings import Settings

# With no `since`: enough to cover setting up, and too little to flood the desk with old mail.
FIRST_LOOK_BACK = timedelta(hours=24)

_log = logging.getLogger("firstread.connectors")


class Suspect(BaseModel):
    """A message that could not be fetched although others could, and is being retried."""

    first_failed: AwareDatetime
    failures: int = 0


class Bookmark(BaseModel):
    """The position in one folder."""

    since: AwareDatetime
    validity: int | None = None
    uid: int = 0
    """Every message up to this one is dealt with, or is a suspect."""
    suspects: dict[int, Suspect] = Field(default_factory=dict)

    def rewind(self) -> None:
        self.uid, self.suspects = 0, {}


class Cursor(BaseModel):
    host: str
    username: str
    folders: dict[str, Bookmark] = Field(default_factory=dict)

    @classmethod
    def resume(cls, written: str | None, settings: Settings, now: datetime) -> "Cursor":
        """Return the stored cursor, adjusted to the current settings, or a new one."""
        cursor = cls._parse(written)
        # Two mailboxes often have the same UIDVALIDITY, so it cannot tell them apart.
        if cursor is None or cursor.username != settings.username.lower():
            cursor = cls(host=settings.host, username=settings.username.lower())
        for folder in settings.folders:
            cursor.folders.setdefault(folder, Bookmark(since=now - FIRST_LOOK_BACK))
        for bookmark in cursor.folders.values():
            since = settings.since or bookmark.since
            if since < bookmark.since or cursor.host != settings.host:
                bookmark.rewind()
            bookmark.since = since
        cursor.host = settings.host
        return cursor

    @classmethod
    def _parse(cls, written: str | None) -> "Cursor | None":
        try:
            return cls.model_validate_json(written) if written else None
        except ValidationError:
            _log.warning("A mailbox's stored position is not one of IMAP's, so it starts afresh.")
            return None

    def positions(self) -> dict[str, tuple[int | None, int]]:
        return {name: (mark.validity, mark.uid) for name, mark in self.folders.items()}
