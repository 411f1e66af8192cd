"""The forms of the monthly review's page."""

from django import forms
from django.http import QueryDict

from firstread.desk.schema import DeskSpec
from firstread.review.changes import Change
from firstread.review.themes.amendments import LONGEST_NAME
from firstread.server.pages import choice_field, validated

# A queue may have any name, so each is marked, and none can be taken for the other choice.
_EXISTING, _ITS_OWN = "queue:", "new"


class ShownForm(forms.Form):
    """Which review the page shows: a month's, or one that a lead asked for."""

    month = forms.CharField(required=False)
    run = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)


class ReviewForm(forms.Form):
    """A lead's decision on one change, or to run, pause or resume the review."""

    action = choice_field(
        ("accept", "decline", "revert", "run", "pause", "resume"),
        "Choose to accept, decline or revert a change.",
    )
    change = forms.CharField(required=False)


class NewThemeForm(forms.Form):
    """The name and queue with which a lead accepts a new theme. `amendments` checks them."""

    name = forms.CharField(max_length=LONGEST_NAME, required=False, label="Name of the theme")
    queue = forms.CharField(required=False, widget=forms.Select, label="Its tickets go to")

    def __init__(self, spec: DeskSpec, change: Change, data: QueryDict | None = None) -> None:
        queue = change.new_queue
        chosen = _EXISTING + queue if queue and queue in spec.queues_and_refusal else _ITS_OWN
        initial = {"name": change.new_theme, "queue": chosen if queue else ""}
        super().__init__(data, initial=initial, auto_id=False)
        self.fields["queue"].widget.choices = [
            *([] if queue else [("", f"The same queues as {change.theme}")]),
            *((_EXISTING + each, each) for each in spec.queues),
            (_EXISTING + spec.refusal, "A person, who chooses the queue"),
            (_ITS_OWN, "A new queue, with the theme's name"),
        ]

    def amendments(self) -> tuple[str | None, str | None]:
        """Return the name and the queue, each None if it was left out. Raises InputError."""
        data = validated(self)
        name = data["name"] if "name" in self.data else None
        if data["queue"] == _ITS_OWN:
            return name, name or self.initial["name"]
        return name, data["queue"].removeprefix(_EXISTING) or None
