"""What the features' forms and views share: field helpers, error reporting and pagination."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from django import forms
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from firstread.errors import FirstreadError, InputError


class RenamedFields(forms.Form):
    """A form whose fields have other names in HTML than in Python."""

    html_names: ClassVar[Mapping[str, str]] = {}

    def add_prefix(self, field_name: str) -> str:
        return self.html_names.get(field_name, field_name)


def choice_field(values: Iterable[str], error: str) -> forms.ChoiceField:
    """Return a field for one of `values`, with the same error for a missing or an unknown one."""
    return forms.ChoiceField(
        choices=[(value, value) for value in values],
        error_messages={"required": error, "invalid_choice": error},
    )


def errors_of(form: forms.BaseForm) -> list[str]:
    """Return each of a form's error messages once."""
    return list(dict.fromkeys(str(error) for errors in form.errors.values() for error in errors))


def labelled_errors(form: forms.BaseForm) -> list[str]:
    """Return a form's error messages, each after the label of its field if it has one."""
    return [
        f"{form[name].label}: {error}" if name in form.fields else str(error)
        for name, errors in form.errors.items()
        for error in errors
    ]


def validated(form: forms.BaseForm) -> dict[str, Any]:
    """Return a form's cleaned data, or raise InputError with its first error."""
    if not form.is_valid():
        raise InputError(errors_of(form)[0])
    return form.cleaned_data


@contextmanager
def errors_as_messages(request: HttpRequest, *also: type[Exception]) -> Iterator[None]:
    """Catch a FirstreadError, or one of `also`, and show it on the next page."""
    caught: tuple[type[Exception], ...] = (FirstreadError, *also)
    try:
        yield
    except caught as error:
        messages.error(request, str(error))


class _PageForm(forms.Form):
    page = forms.IntegerField()


def paginate(request: HttpRequest, rows: QuerySet[Any], size: int) -> "Page[Any]":
    """Return the page of `rows` that the query string asks for, or else the first."""
    form = _PageForm(request.GET)
    return Paginator(rows, size).get_page(form.cleaned_data["page"] if form.is_valid() else 1)
