"""Matching a table's headings to the columns that firstread knows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from firstread.errors import InputError
from firstread.tables.rows import excerpt
from firstread.util.text import normalize_name

# The usual headings for each of our columns, the surest first. Case and punctuation do not count.
SYNONYMS: Mapping[str, Sequence[str]] = {
    "id": (
        *("ticket id", "ticket number", "ticket no", "case id", "case number", "issue key"),
        *("incident number", "reference", "ref", "record id", "request id", "incident id"),
        *("ticketnummer", "numero de ticket", "numero de caso"),
    ),
    "subject": (
        *("subject line", "ticket subject", "email subject", "title", "summary"),
        *("short description", "ticket name", "case subject", "titre", "objet", "sujet"),
        *("betreff", "titel", "asunto", "titulo", "assunto", "oggetto", "onderwerp", "temat"),
        *("case title", "ticket title", "request title", "incident title", "issue title"),
        *("request subject", "ticket summary", "issue summary", "problem summary"),
    ),
    "body": (
        *("text", "message", "message body", "email body", "body text", "ticket text"),
        *("ticket body", "description", "ticket description", "content", "details", "comment"),
        *("transcript", "question", "utterance", "description text", "beschreibung"),
        "descripcion",
    ),
    "from": (
        *("sender", "from email", "from address", "sender email", "requester email"),
        *("customer email", "contact email", "email", "email address", "requester"),
    ),
    "received": (
        *("received at", "received date", "date received", "received on"),
        *("created at", "created", "created date", "date created", "created on"),
        *("opened at", "opened", "submitted at", "submitted", "timestamp", "datetime", "date"),
        *("sent at", "sent", "received time", "created time"),
    ),
    "time": ("time of day", "time received", "received time", "time created", "created time"),
    "channel": (
        *("via", "via channel", "source", "case origin", "origin", "contact type", "source type"),
        *("request source", "source de la demande"),
    ),
    "parent_id": ("in reply to", "reply to id", "thread id", "conversation id", "references"),
    "attachments": ("attachment", "attachment names", "files"),
    "customer_id": (
        *("customer number", "customer no", "account id", "account number", "account no"),
        *("client id", "merchant id", "merchant number", "merchant no"),
    ),
    "plan": ("support plan", "service plan", "plan name", "service level"),
    "device_family": ("device model", "device type", "terminal model", "terminal type", "family"),
    "serial": ("serial number", "serial no", "device serial", "terminal serial", "sn"),
    "label": ("category", "topic", "theme", "intent", "class", "issue type", "type"),
}


@dataclass(frozen=True)
class Columns:
    """The columns to look for in a table, with the headings that each may have."""

    synonyms: Mapping[str, Sequence[str]]
    required: Sequence[str]
    renames: Mapping[str, str] = field(default_factory=dict)
    """The operator's own heading for a column, which beats every synonym."""
    required_in_header: Sequence[str] = ()
    """Columns that a row may leave blank, but that a header must have."""
    labels: Collection[str] = ()
    """The desk's themes, normalized. A column that holds only these is the label."""

    @cached_property
    def _headings(self) -> dict[str, list[str]]:
        # A heading that is mapped to another table's column keeps its usual meaning in this one.
        names = {*self.synonyms, *chain.from_iterable(self.synonyms.values())}
        claimed = {
            normalize_name(heading) for name, heading in self.renames.items() if name in names
        }
        own = {normalize_name(column) for column in self.synonyms}
        headings = {}
        for column, synonyms in self.synonyms.items():
            loose = [name for name in map(normalize_name, synonyms) if name not in own]
            chosen = [
                normalize_name(self.renames[name])
                for name in (column, *synonyms)
                if name in self.renames
            ]
            usual = [normalize_name(column), *loose]
            if column == "language" and loose:
                # A line of `route` has the ticket's own language too, so "reading language" wins.
                usual[:2] = usual[1], usual[0]
            headings[column] = chosen + [name for name in usual if name not in claimed]
        return headings

    def is_mapped(self, column: str) -> bool:
        return any(name in self.renames for name in (column, *self.synonyms[column]))

    def is_label(self, column: str) -> bool:
        return column == "label" or "label" in self.synonyms[column]

    def named(self, header: Sequence[object]) -> dict[str, list[list[int]]]:
        """Return the positions of every heading that we know for each column, the surest first."""
        positions: dict[str, list[int]] = {}
        for position, cell in enumerate(header):
            if isinstance(cell, str) and len(cell) < 200:
                positions.setdefault(normalize_name(cell), []).append(position)
                if cell.rstrip().endswith("#"):
                    positions.setdefault(normalize_name(f"{cell} number"), [position])
        return {
            column: found
            for column, headings in self._headings.items()
            if (found := [positions[heading] for heading in headings if heading in positions])
        }

    def find(self, header: Sequence[object]) -> dict[str, list[int]]:
        """Return the positions of each column by its name alone; several, if a heading repeats."""
        return {column: found[0] for column, found in self.named(header).items()}

    def fit(self, header: Sequence[object]) -> tuple[bool, int]:
        """Score a row as the header: whether it has the required columns, and how many in all."""
        found = self.find(header)
        return all(self.is_among(column, found) for column in self.required), len(found)

    def is_among(self, column: str, found: Collection[str]) -> bool:
        """Whether a required column was found. A subject serves for a body that is not mapped."""
        return column in found or (
            column == "body" and "subject" in found and not self.is_mapped(column)
        )

    def check(self, header: Sequence[object], found: Mapping[str, Sequence[int]]) -> None:
        """Raise InputError if a column is missing, or if two have our own name for it."""
        for column in (*self.required, *self.required_in_header):
            if not self.is_among(column, found):
                seen = ", ".join(repr(excerpt(cell, 30)) for cell in header[:15] if cell != "")
                if column in self.renames:
                    raise InputError(
                        f"--map names {self.renames[column]!r}, which is not among {seen}"
                    )
                for heading, meant in self.renames.items():
                    if meant == column:
                        raise InputError(f"--map takes the heading last: --map {meant}={heading}")
                raise InputError(
                    f"no {column} column among {seen}; name it with --map {column}=HEADING"
                )
        for column, positions in found.items():
            heading = str(header[positions[0]])
            names = [normalize_name(str(header[at])) for at in positions]
            if names.count(normalize_name(column)) > 1 and column != "attachments":
                raise InputError(f"two columns are headed {heading!r}; rename one")


def with_synonyms(*columns: str) -> dict[str, Sequence[str]]:
    """Return the columns, each with its usual headings."""
    return {column: SYNONYMS.get(column, ()) for column in columns}
