"""The desk's published versions, and the rules that tickets were decided under."""

from functools import lru_cache
from pathlib import Path

from django.db.models import QuerySet

from firstread.desk.folder import parse_desk
from firstread.desk.source import Source
from firstread.rules.rulebook import Rulebook
from firstread.server.desks.models import DeskVersion, Publication

State = Publication.State
IN_USE = (State.ACTIVE, State.TRAINING)


def history() -> QuerySet[Publication]:
    """Return every version, newest first."""
    return Publication.objects.order_by("-number")


def in_use() -> QuerySet[Publication]:
    """Return the versions that are being trained, newest first, and then the active one."""
    return history().filter(state__in=IN_USE)


def latest() -> Publication:
    """Return the newest version that has not failed. A draft starts from it."""
    return in_use()[:1].get()


def active() -> Publication:
    """Return the version that decides tickets."""
    return Publication.objects.get(state=State.ACTIVE)


@lru_cache(maxsize=32)
def rulebook_of(version: str) -> Rulebook:
    """Return the rulebook of a desk version, such as the one that a ticket was decided under."""
    text = DeskVersion.objects.get(pk=version).text
    return Rulebook(parse_desk(Source(Path(version), text)).spec)
