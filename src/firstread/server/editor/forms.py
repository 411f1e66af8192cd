"""The editor's smaller forms: queries, buttons, the YAML and uploads."""

from pathlib import PurePath
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from firstread import limits
from firstread.desk.names import RULE_SECTIONS
from firstread.server.editor.fields import TextField, name_choice
from firstread.server.editor.uploads import MOST_BYTES
from firstread.server.pages import choice_field
from firstread.tables.table import TABLE_SUFFIXES

PERIODS = {
    "": "All past tickets",
    "30": "The last 30 days",
    "90": "The last 90 days",
    "365": "The last year",
}
SHOWN = {"": "All examples", "model": "Model-labelled", "changed": "Changed in your draft"}
_LARGEST_NUMBER = 2**31 - 1
_LONGEST_EXAMPLE = 20_000


def _number(**options: Any) -> forms.IntegerField:
    return forms.IntegerField(min_value=0, max_value=_LARGEST_NUMBER, **options)


class EntryQuery(forms.Form):
    name = forms.CharField(required=False, strip=False)
    line = _number(required=False)


class SeenForm(forms.Form):
    """What a page showed when its button was pressed. See `drafts.fingerprint`."""

    seen = forms.CharField(required=False)


class RemovalForm(SeenForm):
    heir = forms.CharField(required=False, strip=False)


class MoveForm(EntryQuery, SeenForm):
    section = choice_field(RULE_SECTIONS, "Choose a rule to move.")
    step = forms.TypedChoiceField(choices=[(-1, "up"), (1, "down")], coerce=int)


class PeriodForm(forms.Form):
    days = forms.TypedChoiceField(
        choices=PERIODS.items(), coerce=int, empty_value=None, required=False
    )


class YamlForm(PeriodForm, SeenForm):
    draft = forms.CharField(required=False, strip=False)
    base = _number(required=False)

    def clean_draft(self) -> str:
        """Return the draft with the line ends that a file would have. Browsers send CRLF."""
        text = str(self.cleaned_data["draft"]).replace("\r\n", "\n")
        if len(text) > limits.DESK_BYTES:
            raise forms.ValidationError(f"larger than the limit of {limits.DESK_BYTES:,} bytes")
        if not text.strip():
            raise forms.ValidationError("the desk file is empty")
        return text


class DraftForm(SeenForm):
    action = choice_field(
        ("publish", "discard", "mine", "theirs", "update-case", "remove-case", "reopen"),
        "Choose what to do with your draft.",
    )
    number = _number(required=False)


class RestoreForm(forms.Form):
    base = _number()


class ExamplesQuery(forms.Form):
    q = forms.CharField(required=False, max_length=300)
    theme = forms.CharField(required=False, strip=False)
    show = forms.ChoiceField(choices=SHOWN.items(), required=False)
    page = forms.IntegerField(required=False)


class _Keys(forms.MultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        return True


class ExamplesForm(forms.Form):
    action = choice_field(("relabel", "confirm", "delete", "undo"), "Choose what to do.")
    ticked = _Keys(error_messages={"required": "Tick the examples first."})

    def __init__(self, labels: list[str], data: Any) -> None:
        super().__init__(data)
        errors = dict.fromkeys(("required", "invalid_choice"), "Choose their new theme.")
        is_needed = data.get("action") == "relabel"
        self.fields["label"] = name_choice(labels, required=is_needed, error_messages=errors)


class UploadForm(forms.Form):
    file = forms.FileField(
        required=False,
        label="A table of examples",
        help_text=f"CSV, Excel or JSONL, up to {MOST_BYTES // 2**20} MB, with columns headed"
        " text and theme.",
        error_messages={"empty": "The file is empty."},
        widget=forms.FileInput({"accept": ",".join(TABLE_SUFFIXES), "data-most-bytes": MOST_BYTES}),
    )
    text = TextField(4, _LONGEST_EXAMPLE, label="Or one example, as a customer would write it")

    def __init__(self, labels: list[str], data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, label_suffix="")
        self.fields["theme"] = name_choice(
            labels,
            "As the table says",
            required=False,
            help_text="For the example that you typed, and for rows that have no theme.",
        )

    def clean_file(self) -> "UploadedFile[bytes] | None":
        file: UploadedFile[bytes] | None = self.cleaned_data["file"]
        if file and (file.size or 0) > MOST_BYTES:
            most = MOST_BYTES // 2**20
            raise forms.ValidationError(f"The file is larger than {most} MB. Upload it in parts.")
        if file and PurePath(file.name or "").suffix.lower() not in TABLE_SUFFIXES:
            raise forms.ValidationError(f"{file.name} is not a table. Save it as CSV or Excel.")
        return file

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("text") and not data.get("theme"):
            self.add_error("theme", "Choose the theme of the example that you typed.")
        if not (self.errors or data.get("file") or data.get("text")):
            raise forms.ValidationError("Choose a file, or type an example.")
