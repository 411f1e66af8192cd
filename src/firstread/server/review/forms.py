"""The forms of the monthly review's page and the replay page."""

from django import forms

from firstread.server.pages import choice_field

PERIODS = {"30": "The last 30 days", "90": "The last 90 days", "365": "The last year", "": "All"}


class MonthForm(forms.Form):
    month = forms.CharField()


class ReviewForm(forms.Form):
    """A lead's decision on one change, or to pause or resume the review."""

    action = choice_field(
        ("accept", "decline", "revert", "pause", "resume"),
        "Choose to accept, decline or revert a change.",
    )
    change = forms.CharField(required=False)


class ReplayForm(forms.Form):
    draft = forms.CharField(required=False, strip=False)
    days = forms.TypedChoiceField(
        choices=PERIODS.items(), coerce=int, empty_value=None, required=False
    )

    def clean_draft(self) -> str:
        """Return the draft with the line ends that a file would have. Browsers send CRLF."""
        return str(self.cleaned_data["draft"]).replace("\r\n", "\n")
