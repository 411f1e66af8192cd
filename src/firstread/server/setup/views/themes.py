"""The second step: naming themes, or having them proposed, and tidying the list."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from firstread.errors import InputError
from firstread.server.db.locks import write_transaction
from firstread.server.pages import errors_of
from firstread.server.setup import themes
from firstread.server.setup.desk import check_ready
from firstread.server.setup.forms import MOST_LIST_BYTES, ThemesForm
from firstread.server.setup.models import Setup, SetupTheme, SetupTicket
from firstread.server.setup.views.steps import PAGE, during_setup, render_step
from firstread.util.text import pluralize

_STEP = "setup-themes"
_SAMPLES, _SAMPLE_CHARACTERS = 3, 200


@during_setup(PAGE)
def themes_page(request: HttpRequest, setup: Setup) -> HttpResponse:
    listed = list(SetupTheme.objects.annotate(count=Count("labelled")).order_by("pk"))
    form = ThemesForm(listed, *((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        try:
            return redirect(_save(request, form.cleaned_data))
        except InputError as error:
            sentence = str(error).removesuffix(".")
            form.add_error(None, f"{sentence[0].upper()}{sentence[1:]}.")
    samples = _samples()
    context = {
        "form": form,
        "problems": errors_of(form),
        "rows": [
            row | {"samples": samples[theme.pk]}
            for row, theme in zip(form.rows(), form.themes, strict=True)
        ],
        "most_bytes": MOST_LIST_BYTES,
    }
    return render_step(request, setup, _STEP, "themes", context)


@write_transaction()
def _save(request: HttpRequest, data: dict[str, Any]) -> str:
    """Do all that the form asks or nothing, and return the page to go to."""
    action, said = data["action"], ""
    themes.rename(data["renamed"])
    if action == "merge":
        said = f"Merged into {themes.merge(data['ticked']).name}."
    elif action == "drop":
        said = f"Dropped {pluralize(themes.drop(data['ticked']), 'theme')}."
    themes.check_distinct()
    themes.add(data["file"] | data["new"])
    if action == "propose":
        if not SetupTicket.objects.exists():
            raise InputError("themes are proposed from past tickets, so bring some first")
        Setup.changed(wants_themes=True)
    if action == "next":
        check_ready()
        return "setup-labels" if SetupTicket.objects.exists() else "setup-clocks"
    if said:
        messages.success(request, said)
    return _STEP


def _samples() -> dict[int, list[str]]:
    """Return the start of a few tickets of each theme: people's labels, or the most typical."""
    typical = Q(guessed_by=SetupTicket.GuessedBy.CLUSTERING, guess__isnull=False)
    tickets = SetupTicket.objects.filter(typical | Q(theme__isnull=False)).order_by("rank", "pk")
    found: dict[int, list[str]] = defaultdict(list)
    for theme, guess, text in tickets.values_list(
        "theme", "guess", Left("text", _SAMPLE_CHARACTERS)
    ):
        if len(samples := found[theme or guess]) < _SAMPLES:
            samples.append(text.replace("\n\n", " · ", 1))
    return found
