"""The learning page."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from firstread.errors import InputError
from firstread.server.accounts.permissions import LEADS, OVERSEERS, open_to, person_of
from firstread.server.desks.live import live
from firstread.server.desks.models import WANTED, LearnedReader
from firstread.server.desks.readers import in_use, usable
from firstread.server.learning import tasks
from firstread.server.learning.services import PAUSED
from firstread.server.learning.tasks import ENOUGH_NEW, count_new, why_not_learning

Kind = LearnedReader.Kind
_PAGE = 30


@open_to(OVERSEERS)
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    attempts = LearnedReader.objects.defer("ticket_numbers", "message_numbers").order_by("-pk")
    served = [in_use(kind, live.current.fits) for kind in Kind]
    context = {
        "models": [_standing(kind, row) for kind, row in zip(Kind, served, strict=True)],
        "served": served,
        "attempts": Paginator(attempts, _PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "learning/page.html", context)


@open_to(LEADS)
@require_POST
def change(request: HttpRequest) -> HttpResponse:
    try:
        messages.success(request, _change(request, person_of(request).name))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("learning")


def _change(request: HttpRequest, by: str) -> str:
    kind, action, number = (request.POST.get(name, "") for name in ("kind", "action", "attempt"))
    if kind not in Kind.values:
        raise InputError("Choose the reader or the spam filter.")
    if action == "roll-back" and number.isdecimal() and len(number) < 20:
        tasks.roll_back(kind, int(number), by)
        return "Rolled back. Learning is paused until a lead resumes it."
    if action == "resume":
        tasks.resume(kind, by)
        return "Learning is resumed."
    if action == "learn":
        tasks.learn_now(kind, by)
        return "Training starts shortly. Its result will be listed here."
    raise InputError("Choose to learn now, roll back or resume.")


def _standing(kind: Kind, row: LearnedReader | None) -> dict[str, object]:
    return {
        "kind": kind,
        "in_use": row,
        "no_longer_fits": not row and usable().filter(kind=kind).exists(),
        "why_not": why_not_learning(kind, live.current),
        "is_paused": PAUSED.is_on(kind),
        "is_wanted": WANTED.is_on(kind),
        "new": count_new(kind),
        "enough": ENOUGH_NEW[kind],
    }
