"""The forms for a lead's decisions on an incident, and on its held dispatches."""

import re

from django import forms
from django.http import QueryDict

from firstread import limits
from firstread.desk.schema import DeskSpec
from firstread.server.pages import choice_field

_ACTIONS = ("accept", "dismiss", "extend", "close")
_NUMBER_AND_REVISION = re.compile(r"\b([0-9]{1,18}):([0-9]{1,9})\b")


class IncidentForm(forms.Form):
    action = choice_field(_ACTIONS, f"Choose one of: {', '.join(_ACTIONS)}.")


class _RevisionsField(forms.Field):
    """Reads `NUMBER:REVISION` pairs into a dict of each ticket's revision as the lead saw it."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> dict[int, int]:
        pairs = _NUMBER_AND_REVISION.findall(" ".join(value or ()))
        return {int(number): int(revision) for number, revision in pairs}


class HeldForm(forms.Form):
    which = forms.ChoiceField(
        choices=[("ticked", "The ticked tickets"), ("all", "All of them")],
        widget=forms.RadioSelect,
        initial="ticked",
        error_messages={"required": "Choose the ticked tickets, or all of them."},
    )
    decision = forms.ChoiceField(
        choices=[("dispatch", "Dispatch"), ("redirect", "Send to another queue")],
        widget=forms.RadioSelect,
        error_messages={"required": "Choose whether to dispatch or to send to another queue."},
    )
    queue = forms.ChoiceField(required=False)
    reason = forms.CharField(required=False, max_length=limits.FIELD_CHARACTERS)
    ticket = _RevisionsField(required=False)
    # Those on the lead's page, and never one that was held after it was drawn.
    all = _RevisionsField(required=False)

    def __init__(self, spec: DeskSpec, data: QueryDict | None = None) -> None:
        super().__init__(data)
        choices = [("", "Choose a queue"), *((name, name) for name in spec.queues)]
        self.fields["queue"] = forms.ChoiceField(required=False, choices=choices)

    @property
    def chosen(self) -> dict[int, int]:
        """The revision of each ticket to decide, by its number."""
        data = self.cleaned_data
        return dict(data["all" if data.get("which") == "all" else "ticket"])

    def clean(self) -> None:
        data = self.cleaned_data
        if not self.chosen:
            self.add_error(None, "Tick at least one ticket, or choose all of them.")
        if self.errors:
            return
        if data["decision"] == "redirect" and not (data["queue"] and data["reason"]):
            self.add_error(None, "Another queue needs both the queue and a reason.")
        if data["decision"] == "dispatch" and data["queue"]:
            self.add_error(None, "You chose to dispatch, and also another queue. Choose one.")
