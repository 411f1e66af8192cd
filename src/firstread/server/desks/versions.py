"""Desks as the store remembers them: by a name, and the text of each version that was served."""

from functools import lru_cache
from pathlib import Path

from firstread import data
from firstread.desk.folder import DeskFolder, find_desk, parse_desk
from firstread.desk.source import Source
from firstread.rules.rulebook import Rulebook
from firstread.server.desks.models import DeskVersion


def full_name(desk: str) -> str:
    """Return a built-in desk's name as it is, and any other desk's file as an absolute path."""
    return desk if desk in data.DESK_NAMES else str(find_desk(desk).resolve())


def stored_desk(name: str, version: str) -> DeskFolder:
    """Return a desk as it was in a version that has been served."""
    return _parsed(desk_file(name), DeskVersion.objects.get(pk=version).text)


@lru_cache(maxsize=2)
def _parsed(path: Path, text: str) -> DeskFolder:
    return parse_desk(Source(path, text))


def desk_file(name: str) -> Path:
    return find_desk(name) if name in data.DESK_NAMES else Path(name)


@lru_cache(maxsize=32)
def rulebook_of(version: str) -> Rulebook:
    """Return the rulebook of a desk version, such as the one that a ticket was decided under."""
    text = DeskVersion.objects.get(pk=version).text
    return Rulebook(parse_desk(Source(Path(version), text)).spec)
