"""The findings page's filter, and a lead's change to a finding's scope."""

from django import forms

from firstread.judge.verdict import Outcome
from firstread.server.judge.document import WAITING
from firstread.server.pages import choice_field


class FilterForm(forms.Form):
    outcome = forms.ChoiceField(choices=[(str(each), each) for each in (*Outcome, WAITING)])


class ScopeForm(forms.Form):
    action = choice_field(
        (Outcome.OUT_OF_SCOPE.value, "put-back"),
        "A lead can only mark a finding out of scope, or put it back.",
    )
