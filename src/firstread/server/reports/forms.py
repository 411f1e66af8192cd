"""The form that chooses a report and its dates."""

from collections.abc import Collection, Mapping
from datetime import date, timedelta
from typing import Any, ClassVar

from django import forms
from django.core.exceptions import ValidationError

from firstread.errors import describe_unknown
from firstread.server.pages import RenamedFields

_DEFAULT_DAYS = 30
_MOST_DAYS = 3660
_YEARS = range(1970, 3000)


class _IsoDateField(forms.Field):
    def to_python(self, value: str | None) -> date | None:
        if not value:
            return None
        try:
            day = date.fromisoformat(value.strip())
        except ValueError:
            problem = f"{value[:40]!r} is not a date. Write it as YYYY-MM-DD."
            raise ValidationError(problem) from None
        if day.year not in _YEARS:
            problem = f"The year must be from {_YEARS[0]} to {_YEARS[-1]}, not {day.year}."
            raise ValidationError(problem)
        return day


class ReportForm(RenamedFields):
    """What is left out defaults to the first of `reports`, and the 30 days that end today."""

    html_names: ClassVar[Mapping[str, str]] = {"first": "from", "last": "to"}
    show = forms.CharField(required=False)
    first = _IsoDateField(required=False)
    last = _IsoDateField(required=False)

    def __init__(self, data: Mapping[str, Any], reports: Collection[str], today: date) -> None:
        super().__init__(data)
        self.reports, self.today = reports, today

    def clean_show(self) -> str:
        name: str = self.cleaned_data["show"] or next(iter(self.reports))
        if name not in self.reports:
            raise ValidationError(describe_unknown("report", name, self.reports))
        return name

    def clean(self) -> None:
        if self.errors:
            return
        last = self.cleaned_data["last"] or self.today
        first = self.cleaned_data["first"] or last - timedelta(days=_DEFAULT_DAYS - 1)
        if first > last:
            raise ValidationError(f"The first day, {first}, is after the last, {last}.")
        if (last - first).days >= _MOST_DAYS:
            raise ValidationError(f"A report covers at most {_MOST_DAYS:,} days.")
        self.cleaned_data |= {"first": first, "last": last}
