"""The learning page: the models in use, the training attempts, and a lead's buttons."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from firstread.server.accounts.permissions import LEADS, LEADS_AND_AUDITORS, current_person, open_to
from firstread.server.desks.live import live
from firstread.server.desks.models import WANTED, LearnedReader
from firstread.server.desks.readers import model_in_use, usable_models
from firstread.server.learning import tasks
from firstread.server.learning.forms import LearningForm
from firstread.server.learning.services import PAUSED
from firstread.server.learning.tasks import ENOUGH_NEW, count_new, why_not_learning
from firstread.server.pages import errors_as_messages, paginate, validated

Kind = LearnedReader.Kind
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
        "no_longer_fits": not row and usable_models().filter(kind=kind).exists(),
        "why_not": why_not_learning(kind, live.current),
        "is_paused": PAUSED.is_on(kind),
        "is_wanted": WANTED.is_on(kind),
        "new": count_new(kind),
        "enough": ENOUGH_NEW[kind],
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
        else:
            tasks.learn_now(data["kind"], by)
            messages.success(request, "Training starts shortly. Its result will be listed here.")
    return redirect("learning")
