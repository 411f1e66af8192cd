"""The learning page: the models in use, the training attempts, and a lead's buttons."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from firstread.server.accounts.permissions import LEADS, LEADS_AND_AUDITORS, current_person, open_to
from firstread.server.desks.live import live
from firstread.server.desks.models import LearnedReader
from firstread.server.desks.readers import PAUSED, model_in_use
from firstread.server.learning import tasks
from firstread.server.learning.forms import LearningForm
from firstread.server.learning.tasks import count_needed, count_new, is_due, why_not_learning
from firstread.server.pages import errors_as_messages, paginate, validated
from firstread.server.tickets.corrections import recent_corrections

Kind = LearnedReader.Kind
Outcome = LearnedReader.Outcome
_PAGE_SIZE = 30


@open_to(LEADS_AND_AUDITORS)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    attempts = LearnedReader.objects.defer("ticket_numbers", "message_numbers").order_by("-pk")
    served = [model_in_use(kind, live.current.fits) for kind in Kind]
    context = {
        "models": [_model_status(kind, row) for kind, row in zip(Kind, served, strict=True)],
        "served": served,
        "attempts": paginate(request, attempts, _PAGE_SIZE),
    }
    return render(request, "learning/page.html", context)


def _model_status(kind: Kind, row: LearnedReader | None) -> dict[str, object]:
    return {
        "kind": kind,
        "in_use": row,
        "is_outdated": row and not live.current.fits.is_current(row),
        "corrections": recent_corrections().count() if kind == Kind.READER else 0,
        "is_training": LearnedReader.objects.filter(kind=kind, outcome=Outcome.TRAINING).exists(),
        "why_not": why_not_learning(kind, live.current),
        "is_paused": PAUSED.is_on(kind),
        "is_due": is_due(kind, live.current),
        "new": count_new(kind),
        "enough": count_needed(kind),
    }


@open_to(LEADS)
@require_POST
def change(request: HttpRequest) -> HttpResponse:
    by = current_person(request).name
    with errors_as_messages(request):
        data = validated(LearningForm(request.POST))
        if data["action"] == "roll-back":
            tasks.roll_back(data["kind"], data["attempt"], by)
            messages.success(request, "Rolled back. Learning is paused until a lead resumes it.")
        elif data["action"] == "resume":
            tasks.resume(data["kind"], by)
            messages.success(request, "Learning is resumed.")
        elif data["action"] == "forget":
            tasks.forget_corrections(by)
            messages.success(
                request, "Earlier corrections no longer change how new tickets are read."
            )
        else:
            tasks.learn_now(data["kind"], by)
            messages.success(request, "Training starts shortly. Its result will be listed here.")
    return redirect("learning")
