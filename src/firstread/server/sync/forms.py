"""The forms behind the connectors page's buttons."""

from django import forms
from django.db.models import BigIntegerField

from firstread.server.pages import choice_field

_CHOOSE_A_ROW = "Choose a row."


class ChannelForm(forms.Form):
    action = choice_field(("release", "hold"), "Choose to release a channel, or to hold it.")
    name = forms.CharField(required=False)


class ResolveForm(forms.Form):
    """What to do with a stuck delivery, or with a disagreement ("looked")."""

    action = choice_field(("send", "send-all", "give-up", "looked"), "Choose what to do.")
    number = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=BigIntegerField.MAX_BIGINT,
        error_messages=dict.fromkeys(("invalid", "min_value", "max_value"), _CHOOSE_A_ROW),
    )

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("action") != "send-all" and data.get("number") is None:
            raise forms.ValidationError(_CHOOSE_A_ROW)
