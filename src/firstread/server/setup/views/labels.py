"""The third step: labelling suggested tickets, with the estimate of accuracy beside them."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from firstread.errors import InputError
from firstread.llm.config import is_configured, llm_config
from firstread.server.accounts.models import AuditEntry
from firstread.server.accounts.permissions import current_person
from firstread.server.pages import errors_as_messages, validated
from firstread.server.setup import labels
from firstread.server.setup.desk import check_ready
from firstread.server.setup.forms import AnswerForm
from firstread.server.setup.models import Setup, SetupTheme, SetupTicket
from firstread.server.setup.views.steps import ACTION, PAGE, during_setup, render_step
from firstread.settings import Settings

_STEP = "setup-labels"
_KEYS = 9
_FOR_THE_LLM = 200
_LLM_LABELS_SHOWN = 30


@during_setup(PAGE)
def labels_page(request: HttpRequest, setup: Setup) -> HttpResponse:
    by = current_person(request).name
    if request.method == "POST":
        with errors_as_messages(request):
            data = validated(AnswerForm(request.POST))
            labels.answer(data["ticket"], data["theme"], by)
        return redirect(_STEP)
    asked = AnswerForm(request.GET)
    wanted = SetupTicket.objects.filter(pk=asked.cleaned_data["ticket"]) if asked.is_valid() else ()
    ticket = next(iter(wanted), None) or labels.suggested().first()
    keyed, others = _choices(ticket) if ticket else ([], [])
    by_llm = labels.labelled_by_llm()
    context = {
        "ticket": ticket,
        "keyed": keyed,
        "others": others,
        # A suggestion never shows it, or the lead's answer would lean towards it.
        "llm_label": ticket.guess if wanted and ticket and ticket in by_llm else None,
        "has_more": labels.unanswered().exists(),
        "last": labels.last_answer(by),
        "skipped": SetupTicket.objects.filter(theme=None).exclude(answered_at=None).count(),
        "llm_model": _llm_model(),
        "for_llm": min(_FOR_THE_LLM, labels.unanswered().filter(guessed_by="").count()),
        "llm_count": by_llm.count(),
        "llm_labelled": by_llm.select_related("guess").order_by("digest")[:_LLM_LABELS_SHOWN],
    }
    return render_step(request, setup, _STEP, "labels", context)


def _choices(ticket: SetupTicket) -> tuple[list[SetupTheme], list[SetupTheme]]:
    """Return the themes that have a key, and the rest. A few always keep the same keys."""
    themes = {theme.pk: theme for theme in SetupTheme.objects.all()}
    if len(themes) <= _KEYS:
        return list(themes.values()), []
    likeliest = dict.fromkeys([*ticket.likeliest, ticket.guess_id])
    keyed = [themes.pop(number) for number in list(likeliest)[:_KEYS] if number in themes]
    return keyed, sorted(themes.values(), key=lambda theme: theme.name.casefold())


def _llm_model() -> str | None:
    try:
        return llm_config(settings).model if is_configured(settings := Settings()) else None
    except InputError:
        return None


@during_setup(ACTION)
def undo(request: HttpRequest, setup: Setup) -> HttpResponse:
    with errors_as_messages(request):
        ticket = labels.undo(current_person(request).name)
        return redirect(f"{reverse(_STEP)}?ticket={ticket.pk}")
    return redirect(_STEP)


@during_setup(ACTION)
def use_llm(request: HttpRequest, setup: Setup) -> HttpResponse:
    with errors_as_messages(request):
        if request.POST.get("action") == "forget":
            labels.forget_llm_labels()
            messages.success(request, "The LLM's labels are removed.")
        elif model := _llm_model():
            check_ready()
            Setup.changed(left_for_llm=_FOR_THE_LLM)
            AuditEntry.add(current_person(request).name, "LLM asked to label", model=model)
        else:
            raise InputError("No LLM is set up on this server.")
    return redirect(_STEP)
