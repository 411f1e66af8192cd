"""A change to a desk as the log records it, and the rules and themes (blocks) that it edits."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from operator import not_
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from firstread.desk.editor import (
    Edit,
    Insert,
    KeyPath,
    Put,
    document_of,
    layout_at,
    step_to,
    value_at,
)
from firstread.errors import format_value
from firstread.review.periods import Window
from firstread.review.verdicts import ChangeKind

Status = Literal["applied", "would apply", "waiting", "held", "declined", "superseded", "reverted"]
_Edits = list[Annotated[Edit, Field(discriminator="op")]]
# An id is part of file names.
ChangeId = Annotated[str, Field(pattern=r"^\d{4}-\d\d-c\d+$")]

RULE_SECTIONS = ("queue_rules", "priority_rules", "flag_rules")


class Touched(BaseModel):
    """A place in desk.yaml, before and after a change. None means that nothing was there."""

    path: KeyPath
    previous: str | None
    value: str | None


class Change(BaseModel):
    """A change, with all that is needed to explain, apply and undo it. This is the log's format."""

    model_config = ConfigDict(frozen=True)

    id: ChangeId | None = None
    """A proposal that was held has none, since there is nothing to approve or revert."""
    month: str
    kind: ChangeKind
    theme: str
    rule: str | None = None
    others: tuple[str, ...] = ()
    summary: str
    status: Status
    why: str | None = None
    """Why it is held, or waits."""
    windows: list[Window] = Field([], exclude_if=not_)
    """The periods that were reviewed, newest first. A log of release 0.1.0 has none."""
    described: list[str] = Field([], exclude_if=not_)
    """Its edits, in sentences."""
    evidence: dict[str, Any] = {}
    judge: dict[str, str] = {}
    replay: dict[str, int] = {}
    examples: int = 0
    edits: _Edits = []
    previous: list[Touched] = []
    undo: _Edits = []
    at: datetime
    by: str = "review"
    backup: str | None = None
    """The desk file from before this status was reached, relative to the desk's folder."""
    digest: str | None = None
    """The SHA-256 of the desk file as this change left it."""

    def is_about_the_same(self, other: "Change") -> bool:
        """Raising and lowering one rule for a theme are, and so are two names for one new topic."""
        if self.rule or other.rule or self.kind != other.kind:
            return bool(self.rule) and (self.theme, self.rule) == (other.theme, other.rule)
        if self.kind != "create" or self.theme == other.theme:
            return self.theme == other.theme
        ours, theirs = (set(each.evidence.get("tickets", ())) for each in (self, other))
        return 2 * len(ours & theirs) > min(len(ours), len(theirs))

    def repeats(self, other: "Change") -> bool:
        """Return whether the other is waiting, and says the same of the same month."""
        return other.status == "waiting" and (other.month, other.summary) == (
            self.month,
            self.summary,
        )

    @property
    def lowers(self) -> bool:
        return self.kind == "lower" or self.evidence.get("steps", 0) < 0

    @property
    def new_theme(self) -> str | None:
        """The theme that it creates, or splits off."""
        if self.kind == "split":
            return self.others[0]
        return self.theme if self.kind == "create" and not self.rule else None

    @property
    def new_phrases(self) -> list[str]:
        """The match phrases that its edits give the new theme."""
        for edit in self.edits:
            if isinstance(edit, Put) and edit.path[2:] == ("values", self.new_theme):
                return list(edit.value.get("phrases", ()))
        return []

    @property
    def new_queue(self) -> str | None:
        """The queue that its edits send a theme to. One that is split off may keep its parent's."""
        for edit in self.edits:
            if isinstance(edit, Insert) and edit.path == ("queue_rules",):
                return str(edit.value["queue"])
            if isinstance(edit, Put) and edit.path == ("queue_rules", self.rule, "queue"):
                return str(edit.value)
        return None

    def added_ids(self) -> Iterator[str]:
        """Yield the ids of the rules and themes that it adds."""
        for edit in self.edits:
            if isinstance(edit, Insert) and isinstance(edit.value, dict) and "id" in edit.value:
                yield str(edit.value["id"])
            elif isinstance(edit, Put) and len(edit.path) == 4 and edit.path[0] == "facts":
                yield str(edit.path[-1])


def used_ids(history: Iterable[Change]) -> set[str]:
    """Return the ids that reviews gave out. A reverted one stays taken, as tickets may have it."""
    were_live = (change for change in history if change.status in ("applied", "reverted"))
    return {id for change in were_live for id in change.added_ids()}


def raised_rules(history: Iterable[Change], theme: str) -> set[str]:
    """Return the ids of the rules whose priority for this theme a review raised."""
    return {
        id
        for change in history
        if change.status == "applied" and change.theme == theme and change.kind == "raise"
        for id in list(change.added_ids()) or [str(change.rule)]
    }


def rule_block(section: str, id: object) -> str:
    return f"{section.replace('_', ' ').removesuffix('s')} {format_value(id)}"


def theme_block(theme: object) -> str:
    return f"theme {format_value(theme)}"


@lru_cache(maxsize=4)
def fingerprints(text: str) -> dict[str, str]:
    """Return a hash of each rule and theme as written, with its comments but not its spacing."""
    document, hashes = document_of(text), {}
    themes = ("facts", format_value(document["main_fact"]), "values")
    for path in (*((section,) for section in RULE_SECTIONS), themes):
        if not isinstance(section := value_at(document, path), dict | list):
            continue
        values = list(section.values()) if isinstance(section, dict) else section
        try:
            layout = layout_at(text, path)
            words = [layout.with_comments(at).split() for at, _ in enumerate(values)]
        except LookupError:
            # Reached through a YAML merge key, so it has no text of its own.
            words = [[] for _ in values]
        for at, value in enumerate(values):
            id = step_to(section, at)
            block = theme_block(id) if path is themes else rule_block(path[0], id)
            hashes[block] = hashlib.sha256(repr((value, words[at])).encode()).hexdigest()[:16]
    return hashes


def differing(old: dict[str, str], new: dict[str, str]) -> set[str]:
    return {block for block in old.keys() | new.keys() if old.get(block) != new.get(block)}


def rules_edited(edits: Iterable[Edit]) -> Iterator[tuple[str, str]]:
    """Yield the section and id of each existing rule that these edits change."""
    for edit in edits:
        if edit.path[0] in RULE_SECTIONS and len(edit.path) > 1:
            yield str(edit.path[0]), format_value(edit.path[1])


def themes_edited(edits: Iterable[Edit]) -> Iterator[str]:
    for edit in edits:
        if edit.path[0] == "facts" and len(edit.path) > 3:
            yield format_value(edit.path[3])
