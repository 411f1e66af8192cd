"""A change as the review's page shows it."""

from dataclasses import dataclass

from django.http import QueryDict

from firstread.desk.schema import DeskSpec
from firstread.review.changes import Change
from firstread.review.samples import samples_of
from firstread.review.sentences import explanation
from firstread.server.review.forms import NewThemeForm
from firstread.server.review.ledger import sample_tickets


@dataclass(frozen=True)
class Card:
    change: Change
    explanation: list[tuple[str, str]]
    samples: list[tuple[int, str]]
    """The number and opening words of some of a new theme's tickets."""
    form: NewThemeForm | None


def card_of(spec: DeskSpec, change: Change, typed: QueryDict | None = None) -> Card:
    """Return the card. `typed` is a form that was refused, so that the lead loses nothing."""
    stored = sample_tickets(change) if change.new_theme else {}
    samples = samples_of(change, {id: each.ticket.case.text for id, each in stored.items()})
    form = None
    if change.new_theme and change.status == "waiting":
        is_its_own = typed and typed.get("change") == change.id and "name" in typed
        form = NewThemeForm(spec, change, typed if is_its_own else None)
    return Card(change, explanation(change), [(stored[id].pk, text) for id, text in samples], form)
