"""What the cells and the heading of a column look like, for the columns that can be recognised."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC

from firstread.errors import InputError
from firstread.tables.dates import Dates

_OPENING = 300
_ADDRESS = re.compile(r"[^\s@/]@[\w-]+\.\w")
_TICKET_NUMBER = re.compile(r"[A-Z][A-Z0-9]*-?\d+")
_TIME_OF_DAY = re.compile(r"\d:\d\d")
_DIGITS = re.compile(r"\d\d")
_OPAQUE_ID = re.compile(r"[\d\W]+|[\da-f]{32}|https?://.*")
_ANY_ORDER = Dates(UTC, "dmy")

# Patterns for the starts of a heading's words, in lower case and without accents.
_STAFF = (
    "agent|assign|attribu|owner|technici|tecnico|bearbeiter|responsa|responder|manager|staff"
    "|operator|engineer|rep$|handle|approv|watch|observ|follow|suivi|internal"
)
_LATER = (
    "updat|modif|chang|edit|last|latest|dernier|clos|clotur|resol|solv|solution|complet|finish"
    "|end|reopen|respon|repl|answer|escalat|geander|aktualis|geschloss|cierre|actualiz"
)


@dataclass(frozen=True)
class Contents:
    """How to recognise one column."""

    fits: Callable[[str], bool]
    """Whether a cell could be one of the column's."""
    hints: re.Pattern[str]
    """Words that speak for an unknown heading."""
    never: re.Pattern[str]
    """Words that rule an unknown heading out."""
    weak_hints: re.Pattern[str] | None = None
    """Words that say what the cells are, but not whose."""
    is_telling: Callable[[str], bool] | None = None
    """Whether a cell shows the column even under a heading that has no hint."""


def _words(pattern: str) -> re.Pattern[str]:
    """Compile a pattern for headings that have one word a line, so that `$` ends a word."""
    return re.compile(f"^(?:{pattern})", re.MULTILINE)


def _is_address(cell: str) -> bool:
    return len(cell) < _OPENING and len(cell.split()) < 8 and bool(_ADDRESS.search(cell))


def _is_date(cell: str) -> bool:
    try:
        return len(cell) < 60 and bool(_DIGITS.search(cell) and _ANY_ORDER.parse(cell))
    except InputError:
        return False


def _is_moment(cell: str) -> bool:
    """A day alone is as likely that of a purchase or a birthday."""
    return bool(_TIME_OF_DAY.search(cell, 0, 60)) and "00:00:00" not in cell and _is_date(cell)


def _is_words(cell: str) -> bool:
    return not _OPAQUE_ID.fullmatch(cell[:_OPENING])


def _is_prose(cell: str) -> bool:
    """Names, places and categories are short, or have most of their words in capitals."""
    words = cell[:_OPENING].split()
    return len(words) >= 5 and 2 * sum(word[0].islower() for word in words) >= len(words)


CONTENTS: Mapping[str, Contents] = {
    "from": Contents(
        _is_address,
        _words(
            "from$|sender|request[eo]r|reporter|caller|contact|customer"
            "|client|user|author|demandeur|expediteur|absender|kunde|solicitante|remitente"
            "|(?:reported|raised|requested|submitted)\n(?:by|for)"
        ),
        _words(
            f"{_STAFF}|{_LATER}|to$|b?ccs?$|fwd|forward|recipient|destinat|empfanger|mailbox"
            "|inbox|support|group|team|queue|collaborat|particip|notif|vendor|billing|message\nid"
            "|references|parent|thread"
        ),
        weak_hints=_words("e?mail|courriel|correo"),
        is_telling=_is_address,
    ),
    "received": Contents(
        _is_date,
        _words(
            "creat|open|receiv|submit|submiss|logged|raised|reported|arriv|requested|request\ndate"
            "|ouvert|cree$|recu$|erstell|eroffn|eingang|creaci|creado|apertura|abertura"
            r"|(?:ticket|case|date)\n(?:date|time)\Z"
        ),
        _words(
            f"{_STAFF}|{_LATER}|due|deadline|echeance|fallig|sla$|tt[ro]$|target|expect|expir|next"
            "|schedul|plan|first|mod$|export|birth|purchas|order|transaction|payment|install"
            "|warrant|visit|appointment|account|contact|customer|request[eo]r$|user|compan|organi"
            "|comment|attachment"
        ),
        is_telling=_is_moment,
    ),
    "body": Contents(
        _is_words,
        _words(
            r"(?:\w+\n)?(?:description|body|text|message|narrative|details)\Z"
            r"|(?:problem|issue|request|complaint|enquiry|inquiry|query)\Z"
        ),
        _words(
            f"{_STAFF}|{_LATER}|note|comment|action|cause|work|tache|task|address|reason|categor"
            "|type|status|tag|name|subject|title|short|has$|is$|error"
        ),
        is_telling=_is_prose,
    ),
    "id": Contents(
        lambda cell: bool(_TICKET_NUMBER.fullmatch(cell[:_OPENING])),
        _words(r"\A(?:number|numero|key|request\n?id)\Z"),
        _words(_STAFF),
    ),
    "label": Contents(
        _is_words,
        _words("group|team|queue|department|categor|kategor|reason|request\ntype"),
        _words(f"request[eo]r|demandeur|caller|customer$\n(?!request)|user|observ|sub|{_LATER}"),
    ),
}
