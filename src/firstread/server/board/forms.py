"""The board's forms, apart from those that change one ticket, which are in `ticket_forms`."""

import re
from dataclasses import fields
from datetime import date
from typing import Any, ClassVar

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from firstread.server.board.filters import TABS, Filter
from firstread.server.board.queries import PAGE_SIZE
from firstread.server.pages import RenamedFields
from firstread.server.tickets.models import StoredMessage
from firstread.server.tickets.search import QUERY_CHARACTERS
from firstread.util.text import storable

HELD_TABS: dict[str, str] = {
    StoredMessage.Status.HELD: "Held",
    StoredMessage.Status.DUPLICATE: "Duplicates",
    StoredMessage.Status.FAILED: "Failed",
}
_TICK = re.compile(r"([0-9]{1,18}):([0-9]{1,18})")
_PASTED_CHARACTERS = 100_000


class TextField(forms.CharField):
    """Optional text, with plain line ends and no character that a database would refuse."""

    def __init__(self, *, required: bool = False, **options: Any) -> None:
        super().__init__(required=required, **options)

    def to_python(self, value: object) -> str:
        return storable(super().to_python(value) or "").replace("\r\n", "\n")


class LenientForm(forms.Form):
    """A form whose good fields can be read though others are bad, as in a mangled address."""

    def get(self, name: str) -> Any:
        """Return a field's cleaned value, or "" if it is not valid."""
        return "" if name in self.errors else self.cleaned_data[name]


class FilterForm(LenientForm):
    """The list's filter and a place in the list. A ticket's address carries them too."""

    show = forms.ChoiceField(choices=TABS)
    q = TextField()
    queue = TextField()
    theme = TextField()
    priority = TextField()
    plan = TextField()
    flag = TextField()
    language = TextField()
    # Cursors: where a page of the list starts, and where the open ticket was in the list.
    after = TextField()
    at = TextField()

    @property
    def filter(self) -> Filter:
        return Filter(*(self.get(field.name)[:QUERY_CHARACTERS] for field in fields(Filter)))

    @property
    def ticket_query(self) -> str:
        """The query string that keeps a ticket's place in the list."""
        return self.filter.query(at=self.get("at"))


class FreshnessForm(FilterForm):
    revision = forms.IntegerField()


class CustomerForm(LenientForm):
    customer = TextField()


class RulebookForm(LenientForm):
    version = TextField()


class HeldForm(LenientForm):
    show = forms.ChoiceField(choices=HELD_TABS)
    after = TextField()
    day = forms.DateField(
        required=False,
        input_formats=["%Y-%m-%d"],
        # The page links to the days on either side, so they must exist in every time zone.
        validators=[MinValueValidator(date(2, 1, 1)), MaxValueValidator(date(9998, 12, 31))],
    )

    @property
    def tab(self) -> str:
        return self.get("show") or StoredMessage.Status.HELD


class BulkConfirmForm(forms.Form):
    ticked = forms.Field(required=False, widget=forms.MultipleHiddenInput)

    def clean_ticked(self) -> dict[int, int]:
        """Return the revision that was ticked, by ticket number."""
        matches = filter(None, map(_TICK.fullmatch, self.cleaned_data["ticked"]))
        ticked = {int(match[1]): int(match[2]) for match in matches}
        if not 0 < len(ticked) <= PAGE_SIZE:
            raise forms.ValidationError(
                f"Tick from 1 to {PAGE_SIZE} tickets. Nothing was confirmed."
            )
        return ticked


class TrialForm(RenamedFields):
    """A pasted ticket, and the readers to try it with."""

    html_names: ClassVar = {"sender": "from"}

    body = TextField(
        required=True,
        max_length=_PASTED_CHARACTERS,
        error_messages={
            "required": "Paste a ticket's text.",
            "max_length": f"This page reads at most {_PASTED_CHARACTERS:,} characters.",
        },
    )
    subject = TextField()
    sender = TextField()
    plan = TextField()
    device_family = TextField()
    reader = forms.Field(required=False, widget=forms.MultipleHiddenInput)

    @property
    def row(self) -> dict[str, str]:
        """The pasted ticket as a table's row. The form must be valid."""
        cells = self.cleaned_data.items()
        return {self.add_prefix(name): cell for name, cell in cells if cell and name != "reader"}
