"""The forms of setting up a desk."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.core.files.uploadedfile import UploadedFile
from pydantic import TypeAdapter, ValidationError

from firstread.desk.fields import Phrases
from firstread.errors import InputError
from firstread.server.pages import choice_field
from firstread.server.setup.models import SetupTheme
from firstread.starter import blank_spec, read_themes
from firstread.starter.labels import clean_label
from firstread.tables.table import TABLE_SUFFIXES

MOST_LIST_BYTES = 2**20
_LONGEST_DESCRIPTION = 2_000
_DAYS = {day.lower(): day for day in ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")}
_WITH_WORDS = ("urgent", "high")
_UK = {"ENG": "England", "NIR": "Northern Ireland", "SCT": "Scotland", "WLS": "Wales"}


class ColumnsForm(forms.Form):
    """Which of a table's headings is which of our columns."""

    _ASKED = (
        ("subject", "Subject", ""),
        ("body", "What the customer wrote", ""),
        ("label", "Team or topic", "Its values become your themes."),
        ("from", "Sender", "So that a person can be erased later."),
        ("received", "Date", "The newest tickets are kept."),
        ("customer_id", "Customer number", ""),
    )

    def __init__(self, headings: Sequence[str], *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        choices = [("", "None"), *((heading, heading) for heading in headings)]
        for column, label, advice in self._ASKED:
            self.fields[column] = forms.ChoiceField(
                choices=choices, required=False, label=label, help_text=advice
            )

    def clean(self) -> None:
        data = self.cleaned_data
        if not (data.get("body") or data.get("subject")):
            raise forms.ValidationError("Choose the column that holds what the customer wrote.")
        chosen = [heading for heading in data.values() if heading]
        if twice := next((each for each in chosen if chosen.count(each) > 1), None):
            raise forms.ValidationError(f"{twice} is chosen twice. Each column has one meaning.")


class ThemesForm(forms.Form):
    """The themes that are listed, and new ones. Every button saves all that was typed."""

    action = choice_field(("save", "merge", "drop", "propose", "next"), "Choose what to do.")
    new = forms.CharField(required=False, strip=False, widget=forms.Textarea({"rows": 8}))
    file = forms.FileField(required=False, error_messages={"empty": "That file is empty."})

    def __init__(self, themes: Sequence[SetupTheme], *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # A theme may have been added since the page was shown.
        self.themes = [t for t in themes if not self.is_bound or f"name-{t.pk}" in self.data]
        for theme in self.themes:
            about = {"placeholder": "What belongs here (optional)", "aria-label": "Description"}
            self.fields[f"tick-{theme.pk}"] = forms.BooleanField(
                required=False, widget=forms.CheckboxInput({"aria-label": f"Tick {theme.name}"})
            )
            self.fields[f"name-{theme.pk}"] = forms.CharField(
                initial=theme.name, required=False, widget=forms.TextInput({"aria-label": "Name"})
            )
            self.fields[f"about-{theme.pk}"] = forms.CharField(
                initial=theme.description,
                required=False,
                max_length=_LONGEST_DESCRIPTION,
                widget=forms.TextInput(about),
            )

    def rows(self) -> list[dict[str, object]]:
        return [
            {"theme": theme, **{k: self[f"{k}-{theme.pk}"] for k in ("tick", "name", "about")}}
            for theme in self.themes
        ]

    def clean_new(self) -> dict[str, str]:
        """Two columns that are pasted from a spreadsheet come with a tab between them."""
        lines = (line.strip().partition("\t") for line in self.cleaned_data["new"].splitlines())
        return {_name(name): _description(about) for name, _, about in lines if name}

    def clean_file(self) -> dict[str, str]:
        if not isinstance(file := self.cleaned_data["file"], UploadedFile):
            return {}
        name = file.name or ""
        if (suffix := Path(name).suffix.lower()) not in ("", ".txt", *TABLE_SUFFIXES):
            raise forms.ValidationError(f"{name} is not a list. Upload a .txt, .csv or .xlsx file.")
        if (file.size or 0) > MOST_LIST_BYTES:
            raise forms.ValidationError(f"{name} is too large: a list of themes may have 1 MB.")
        with TemporaryDirectory() as scratch:
            (path := Path(scratch, f"list{suffix}")).write_bytes(file.read())
            try:
                return read_themes(path)
            except InputError as error:
                cause = str(error).replace(str(path), name).partition("; name it with --map")[0]
                raise forms.ValidationError(f"{cause}.") from None

    def clean(self) -> None:
        data = self.cleaned_data
        data["ticked"] = [theme.pk for theme in self.themes if data.get(f"tick-{theme.pk}")]
        data["renamed"] = {
            theme.pk: (
                _name(data.get(f"name-{theme.pk}") or theme.name),
                _description(data.get(f"about-{theme.pk}", "")),
            )
            for theme in self.themes
        }


def _name(written: str) -> str:
    try:
        return clean_label(written)
    except InputError as error:
        raise forms.ValidationError(f"“{written[:40]}…” cannot be a name: {error}.") from None


def _description(written: str) -> str:
    if len(written) > _LONGEST_DESCRIPTION:
        raise forms.ValidationError(f"A description may have {_LONGEST_DESCRIPTION:,} characters.")
    return " ".join(written.split())


class AnswerForm(forms.Form):
    """A label for a ticket or, with no theme, a skip."""

    ticket = forms.IntegerField(min_value=0, max_value=2**62)
    theme = forms.ModelChoiceField(
        SetupTheme.objects.all(),
        required=False,
        error_messages={"invalid_choice": "That theme has been merged or dropped. Choose again."},
    )


@cache
def _zones() -> list[tuple[str, str]]:
    names = sorted(name for name in available_timezones() if "/" in name and name[:4] != "Etc/")
    return [(name, name.replace("_", " ")) for name in ("UTC", *names)]


@cache
def _places() -> list[tuple[str, str]]:
    from holidays.registry import COUNTRIES

    places = {codes[1]: name.replace("_", " ").title() for name, codes in COUNTRIES.items()}
    del places["GB"]
    places |= {f"GB-{code}": f"United Kingdom: {name}" for code, name in _UK.items()}
    return [("", "None"), *sorted(places.items(), key=lambda place: place[1])]


def _time_field(label: str, initial: str) -> forms.TimeField:
    widget = forms.TimeInput({"type": "time"})
    return forms.TimeField(label=label, initial=initial, required=False, widget=widget)


class ClocksForm(forms.Form):
    """Priorities, the time allowed for each, and opening hours. Its defaults are a new desk's."""

    name = forms.CharField(max_length=60, initial="support", label="The desk's name")
    timezone = forms.ChoiceField(choices=_zones, initial="UTC", label="Time zone")
    days = forms.MultipleChoiceField(
        choices=_DAYS, required=False, label="Open on", widget=forms.CheckboxSelectMultiple
    )
    opens = _time_field("From", "09:00")
    closes = _time_field("Until", "17:00")
    holidays = forms.ChoiceField(choices=_places, required=False, label="Closed on the holidays of")

    def __init__(
        self, themes: Sequence[SetupTheme], saved: dict[str, Any], data: Any = None
    ) -> None:
        super().__init__(data, initial=saved)
        spec = blank_spec()
        self.themes, self.priorities = themes, spec.priorities
        hours = saved.get("hours", spec.plans[spec.default_plan].hours)
        for priority in self.priorities:
            self.fields[f"hours-{priority}"] = forms.FloatField(
                min_value=0.01,
                max_value=24 * 366,
                initial=hours[priority],
                label=f"Hours to answer, {priority}",
            )
        for priority in _WITH_WORDS:
            self.fields[f"words-{priority}"] = forms.CharField(
                required=False,
                max_length=5_000,
                initial=", ".join(saved.get("words", {}).get(priority, ())),
                label=f"Words that make it {priority}",
            )
        for theme in themes:
            self.fields[f"theme-{theme.pk}"] = forms.ChoiceField(
                choices=[(each, each) for each in self.priorities],
                required=False,
                initial=theme.priority,
                label=theme.name,
            )

    def priority_rows(self) -> list[dict[str, object]]:
        return [
            {
                "name": each,
                "hours": self[f"hours-{each}"],
                "words": self[f"words-{each}"] if each in _WITH_WORDS else None,
            }
            for each in self.priorities
        ]

    def theme_fields(self) -> list[forms.BoundField]:
        return [self[f"theme-{theme.pk}"] for theme in self.themes]

    def clean(self) -> None:
        data = self.cleaned_data
        for priority in _WITH_WORDS:
            written = (" ".join(p.split()) for p in data.get(f"words-{priority}", "").split(","))
            data[f"words-{priority}"] = phrases = list(dict.fromkeys(filter(None, written)))
            try:
                TypeAdapter(Phrases).validate_python(phrases)
            except ValidationError as error:
                cause = error.errors()[0]["msg"].removeprefix("Value error, ")
                self.add_error(f"words-{priority}", f"{cause}.")
        opens, closes = data.get("opens"), data.get("closes")
        if data.get("days") and (opens is None or closes is None):
            raise forms.ValidationError("Say when you open and when you close.")
        if data.get("days") and opens == closes and f"{opens:%H:%M}" != "00:00":
            raise forms.ValidationError("To be open all day, write 00:00 in both.")
        if data.get("holidays") and not data.get("days"):
            raise forms.ValidationError("To close on holidays, tick the days that you are open.")

    def clocks(self) -> dict[str, Any]:
        """Return what is to be saved, without the themes' priorities."""
        data = self.cleaned_data
        hours = {each: data[f"hours-{each}"] for each in self.priorities}
        return {
            **{key: data[key] for key in ("timezone", "days", "holidays")},
            **{key: f"{data[key]:%H:%M}" for key in ("opens", "closes") if data[key] is not None},
            "name": " ".join(data["name"].split()),
            "hours": {each: int(h) if h.is_integer() else h for each, h in hours.items()},
            "words": {each: data[f"words-{each}"] for each in _WITH_WORDS},
        }

    def priority_of(self, theme: SetupTheme) -> str:
        return str(self.cleaned_data[f"theme-{theme.pk}"] or theme.priority)
