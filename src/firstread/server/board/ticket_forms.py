"""The forms on a ticket's page, one for each action.

Each field is sent with a hidden copy of the value that the page showed, and only a field that
differs from its copy counts as an edit. After a failure the page shows the ticket as it now is,
with those edits laid over it. So sending the form again cannot undo a colleague's other changes,
and a field that both changed is shown with both values.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self, get_args

import pydantic
from django import forms

from firstread.desk.sections import Remedy
from firstread.errors import InputError, format_value
from firstread.message import Record
from firstread.server.accounts.models import Person
from firstread.server.board import records
from firstread.server.board.forms import LenientForm, TextField
from firstread.server.desks.customers import directory_of
from firstread.server.desks.served import Served
from firstread.server.tickets import actions, spam
from firstread.server.tickets import actions as outcomes
from firstread.server.tickets.actions import OutcomeUpdate
from firstread.server.tickets.models import StoredTicket, TicketEvent
from firstread.server.tickets.timeline import SHOWN
from firstread.tickets.events import SYSTEM, Replied
from firstread.tickets.ticket import Ticket


def latest_events(stored: StoredTicket, count: int = SHOWN) -> list[TicketEvent]:
    """Return the latest `count` events and the one before them, the newest first."""
    return list(stored.events.order_by("-pk")[: min(count, SHOWN) + 1])


def author_of_change(events: Sequence[TicketEvent], part: Callable[[Ticket], object]) -> str | None:
    """Return who last changed `part`: "" for a reply or firstread, and None if nothing did."""
    for event, earlier in pairwise(events):
        if part(event.result) != part(earlier.result):
            # A reply's actor only submitted it.
            return "" if event.kind == Replied.kind or event.actor == SYSTEM else event.actor
    return None


_FACT = "fact."
_UNCHANGED = "Nothing was changed."


@dataclass(frozen=True)
class Clash:
    """A field that was changed by someone else while an agent was editing it."""

    label: str
    theirs: str
    yours: str
    author: str
    """Empty if a reply or firstread changed it."""


class TicketForm(forms.Form):
    """The base of each action's form."""

    moves_on: ClassVar = False
    """Whether the next ticket opens once this is saved."""

    def __init__(
        self, stored: StoredTicket, served: Served, data: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(data)
        self.stored, self.served = stored, served
        self.clashes: list[Clash] = []
        self.initial = self.values_of(stored.ticket)
        for name in self.initial:
            self.fields.setdefault(name, TextField()).show_hidden_initial = True

    def add_initial_prefix(self, field_name: str) -> str:
        return f"was.{field_name}"

    def values_of(self, ticket: Ticket) -> dict[str, str]:
        """Return what a ticket has for each field that can be edited."""
        return {}

    def save(self, revision: int, person: Person) -> str:
        """Take the action, and return a sentence that says so. Raises FirstreadError."""
        raise NotImplementedError

    @cached_property
    def edits(self) -> dict[str, str]:
        """What was typed in each field that the agent changed."""
        changed = self.changed_data if self.is_bound else ()
        return {name: self.data.get(name, "") for name in changed if name in self.initial}

    def rebase(self, stored: StoredTicket, seen_revision: int) -> Self:
        """Return a form that shows the ticket as it now is, with this one's edits on top."""
        form = type(self)(stored, self.served)
        form.show_edits(self.edits)
        if self.edits and stored.revision > seen_revision:
            events = latest_events(stored, stored.revision - seen_revision)
            form.clashes = list(filter(None, (form._clash(name, events) for name in self.edits)))
        return form

    def show_edits(self, edits: dict[str, str]) -> None:
        """Fill the fields with their initial values, and with `edits` over those."""
        self.data, self.is_bound, self.edits = {**self.initial, **edits}, True, edits

    def _clash(self, name: str, events: list[TicketEvent]) -> Clash | None:
        author = author_of_change(events, lambda ticket: self.values_of(ticket)[name])
        theirs, yours = self.values_of(self.stored.ticket)[name], self.edits[name]
        if author is None or theirs.split() == yours.split():
            return None
        return Clash(name.removeprefix(_FACT).replace("_", " "), theirs, yours, author)


class ConfirmForm(TicketForm):
    moves_on = True

    def save(self, revision: int, person: Person) -> str:
        stored = actions.confirm(self.stored.pk, revision, person.name, is_lead=person.is_lead)
        return f"Confirmed {_routing(stored)}."


class CorrectionForm(TicketForm):
    """Has a field for each of the desk's facts, and for each part of the record."""

    # "reading" or "record": the part that the agent says is right as it is.
    vouch = TextField()
    # A fact whose value stays, against what a reply suggests.
    keep = TextField()

    def values_of(self, ticket: Ticket) -> dict[str, str]:
        case = ticket.case.under(self.served.spec)
        facts = {_FACT + name: format_value(value) for name, value in case.reading.facts.items()}
        return facts | records.field_values(case.record)

    def show_edits(self, edits: dict[str, str]) -> None:
        if "customer" in edits:
            # Another customer does not inherit this one's plan or device.
            blank = records.field_values(Record())
            self.initial = {**self.initial, **blank, "customer": self.initial["customer"]}
        super().show_edits(edits)

    @property
    def facts(self) -> list[tuple[str, forms.BoundField, list[str]]]:
        """Each fact's name, field and possible values."""
        return [
            (name, self[_FACT + name], [format_value(value) for value in fact.domain])
            for name, fact in self.served.spec.facts.items()
        ]

    @property
    def picker(self) -> records.Picker:
        customer, device = self["customer"], self["device"]
        directory = directory_of(self.served)
        return records.picker(directory, customer.value(), (device.value(), device.initial))

    def save(self, revision: int, person: Person) -> str:
        facts, record = self._stated_facts(), self._stated_record()
        if not (facts or record):
            raise InputError(_UNCHANGED)
        stored = actions.correct(
            self.stored.pk, revision, person.name, facts, record, is_lead=person.is_lead
        )
        return f"The rules ran again on {_routing(stored)}."

    def _stated_facts(self) -> dict[str, str]:
        spec = self.served.spec
        facts = {
            name: self.edits[_FACT + name] for name in spec.facts if _FACT + name in self.edits
        }
        # Naming the theme clears every doubt about it, so no other correction may name it.
        if self.cleaned_data["vouch"] == "reading":
            facts.setdefault(spec.main_fact, self.initial[_FACT + spec.main_fact])
        if (kept := self.cleaned_data["keep"]) in spec.facts:
            facts.setdefault(kept, self.initial[_FACT + kept])
        return facts

    def _stated_record(self) -> Record | None:
        spec = self.served.spec
        case = self.stored.ticket.case.under(spec)
        values = records.field_values(Record() if "customer" in self.edits else case.record)
        if edits := {name: self.cleaned_data[name] for name in values if name in self.edits}:
            return records.chosen_record(spec, directory_of(self.served), case, values | edits)
        return case.record if self.cleaned_data["vouch"] == "record" else None


class ForceForm(TicketForm):
    moves_on = True

    queue = TextField(required=True, error_messages={"required": "Choose the queue to force."})

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # It starts blank on a forced ticket too, since another queue needs its own reason.
        self.initial = dict.fromkeys(self.initial, "")

    def values_of(self, ticket: Ticket) -> dict[str, str]:
        return asdict(ticket.forced) if ticket.forced else {"queue": "", "reason": ""}

    def save(self, revision: int, person: Person) -> str:
        queue, reason = self.cleaned_data["queue"], self.cleaned_data["reason"]
        stored = actions.force(
            self.stored.pk, revision, person.name, queue, reason, is_lead=person.is_lead
        )
        return f"Forced {_routing(stored)}."


class SpamForm(TicketForm):
    moves_on = True

    def save(self, revision: int, person: Person) -> str:
        spam.mark_as_spam(self.stored.pk, revision, person.name)
        return f"Marked #{self.stored.pk} as spam. It can be restored from Held."


class ResponseForm(TicketForm):
    def save(self, revision: int, person: Person) -> str:
        outcomes.record_response(self.stored.pk, revision, person.name)
        return "The first response is recorded."


class OutcomeForm(TicketForm):
    remedies = get_args(Remedy)

    # Their limits are those of `Outcome`, which the API shares.
    answer = TextField()
    exchanges = TextField()
    remedy = TextField()
    at_risk = forms.BooleanField(required=False)
    lost = forms.BooleanField(required=False)
    resolved = forms.BooleanField(required=False)

    def values_of(self, ticket: Ticket) -> dict[str, str]:
        return {name: _as_posted(getattr(ticket.outcome, name, None)) for name in self.fields}

    def save(self, revision: int, person: Person) -> str:
        if not self.edits:
            raise InputError(_UNCHANGED)
        given = {name: self.cleaned_data[name] for name in self.edits}
        try:
            outcome = OutcomeUpdate.model_validate(
                {k: None if v == "" else v for k, v in given.items()}
            )
        except pydantic.ValidationError as error:
            faults = (f"{str(e['loc'][0]).capitalize()}: {e['msg']}." for e in error.errors())
            raise InputError(" ".join(faults)) from None
        outcomes.record_outcome(self.stored.pk, revision, person.name, outcome)
        return "The outcome is recorded."


ACTION_FORMS: dict[str, type[TicketForm]] = {
    "confirm": ConfirmForm,
    "correct": CorrectionForm,
    "force": ForceForm,
    "spam": SpamForm,
    "respond": ResponseForm,
    "outcome": OutcomeForm,
}


class ActionForm(LenientForm):
    """Says which of the page's forms was sent, and which revision the page showed."""

    action = forms.ChoiceField(choices=[(name, name) for name in ACTION_FORMS])
    revision = forms.IntegerField(min_value=1)


def _as_posted(value: object) -> str:
    """Return a value as a browser sends it."""
    if value is None or value is False:
        return ""
    return "on" if value is True else str(value)


def _routing(stored: StoredTicket) -> str:
    return f"#{stored.pk}: {', '.join(filter(None, (stored.queue, stored.priority)))}"
