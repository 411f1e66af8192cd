"""The report of one run of the review."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from firstread.review.changes import Change
from firstread.review.periods import Window
from firstread.review.samples import samples_of
from firstread.review.verdicts import Verdict
from firstread.util.serialization import to_json_value


@dataclass
class Report:
    desk: str
    window: Window
    tickets: int
    outcomes: int
    dry_run: bool
    verdicts: list[Verdict] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    """Those that were applied, or in a dry run would be."""
    proposals: list[Change] = field(default_factory=list)
    """Those that wait for a lead, or were held."""
    texts: dict[str, str] = field(default_factory=dict)
    """The text of each new theme's sample tickets, by id. It is shown, and never stored."""
    unknown_themes: dict[str, int] = field(default_factory=dict)
    bad_lines: list[tuple[int, str]] = field(default_factory=list)
    blocked: str | None = None
    """Why nothing at all could be changed, if the fault is in the ledger."""
    notes: list[str] = field(default_factory=list)
    resume_at: str | None = None
    """If its time ran out: the next theme, or "" for the unclassified tickets."""

    @property
    def month(self) -> str:
        return self.window.month

    @property
    def backup(self) -> str | None:
        """The path of the desk file as it was before this run."""
        return self.changes[0].backup if self.changes else None

    def to_dict(self) -> dict[str, Any]:
        """Return the report as `--format json` prints it."""

        return self._totals() | {
            "dry_run": self.dry_run,
            "verdicts": to_json_value(self.verdicts),
            "changes": [change_as_dict(each, self.texts) for each in self.changes],
            "proposals": [change_as_dict(each, self.texts) for each in self.proposals],
            "unknown_themes": self.unknown_themes,
            "bad_lines": [{"line": number, "cause": cause} for number, cause in self.bad_lines],
            "blocked": self.blocked,
            "backup": self.backup,
            "notes": self.notes,
        }

    def record(self) -> dict[str, Any]:
        """Return what the service stores: no customer's words, so no phrase or new theme's name."""
        keys = ("theme", "rule", "verdict", "reason", "into", "have", "need")
        return self._totals() | {
            "verdicts": [{key: getattr(each, key) for key in keys} for each in self.verdicts],
            "totals": dict(Counter(str(each.verdict) for each in self.verdicts)),
            "changes": list(map(_without_quotes, self.changes)),
            "proposals": list(map(_without_quotes, self.proposals)),
            "unknown_themes": sum(self.unknown_themes.values()),
            "bad_lines": len(self.bad_lines),
            "resume_at": self.resume_at,
        }

    def _totals(self) -> dict[str, Any]:
        return {
            "desk": self.desk,
            "month": self.month,
            "window": {
                "start": to_json_value(self.window.start),
                "end": to_json_value(self.window.end),
            },
            "tickets": self.tickets,
            "outcomes": self.outcomes,
        }


def change_as_dict(change: Change, texts: Mapping[str, str]) -> dict[str, Any]:
    """Return a change as `--format json` prints it, with any samples that are among `texts`."""
    samples = [sample._asdict() for sample in samples_of(change, texts)]
    return change.model_dump(mode="json", exclude={"undo", "digest"}) | {"samples": samples}


def _without_quotes(change: Change) -> dict[str, Any]:
    named = {"theme": None if change.kind == "create" else change.theme}
    return change.model_dump(include={"id", "kind", "rule", "status", "replay"}) | named
