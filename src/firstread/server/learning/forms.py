"""The form behind the learning page's buttons."""

from django import forms

from firstread.server.desks.models import LearnedReader
from firstread.server.pages import choice_field

_CHOOSE = "Choose to learn now, roll back, resume or forget corrections."


class LearningForm(forms.Form):
    kind = choice_field(LearnedReader.Kind.values, "Choose the reader or the spam filter.")
    action = choice_field(("learn", "roll-back", "resume", "forget"), _CHOOSE)
    attempt = forms.IntegerField(required=False, error_messages={"invalid": _CHOOSE})

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("action") == "roll-back" and data.get("attempt") is None:
            raise forms.ValidationError(_CHOOSE)
