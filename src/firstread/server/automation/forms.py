"""The form that turns a queue's automation on or off."""

from django import forms

from firstread.server.pages import choice_field


class AutomationForm(forms.Form):
    action = choice_field(("on", "off"), "Choose to turn automation on or off.")
    queue = forms.CharField(required=False, strip=False)
    precision = forms.CharField(required=False)

    def clean_precision(self) -> float | None:
        """Return the percentage as a share. Turning off ignores it, even if it is mistyped."""
        if self.cleaned_data.get("action") != "on":
            return None
        try:
            return float(self.cleaned_data["precision"]) / 100
        except ValueError:
            raise forms.ValidationError("Give the precision as a percentage, such as 95.") from None
