"""The list of incidents, one incident, and a lead's buttons."""

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from firstread.errors import FirstreadError
from firstread.server.accounts.permissions import EVERYONE, LEADS, current_person, open_to
from firstread.server.desks.live import live
from firstread.server.incidents import services
from firstread.server.incidents.forms import HeldForm, IncidentForm
from firstread.server.incidents.models import Incident
from firstread.server.incidents.surges import customers_needed
from firstread.server.pages import errors_as_messages, paginate, validated
from firstread.server.tickets.models import StoredTicket
from firstread.util.text import pluralize

_HELD = StoredTicket.State.DISPATCH_HELD
_PAGE_SIZE = 50
# Django refuses a form of more than 1,000 fields.
_HELD_LISTED = 500
_NEW_REPLY = "A new reply may call a dispatch off, so read it and decide on the ticket's own page."
_ACTIONS = {
    "accept": (services.accept, "Accepted. New tickets on this theme will join it."),
    "dismiss": (services.dismiss, "Dismissed. Its tickets stay on the board as they were."),
    "extend": (services.extend, "It will stay open for longer."),
    "close": (services.close, "Closed. New tickets on this theme are routed as usual."),
}


@open_to(EVERYONE)
@require_safe
def incidents(request: HttpRequest) -> HttpResponse:
    rows = Incident.objects.order_by("-pk").annotate(
        size=Count("tickets"), held=Count("tickets", filter=Q(tickets__state=_HELD))
    )
    holding = StoredTicket.objects.filter(state=_HELD, incident__isnull=False).values("incident")
    is_current = Q(state__in=Incident.LIVE) | Q(pk__in=holding)
    context = {
        "current": rows.filter(is_current),
        "page": paginate(request, rows.exclude(is_current), _PAGE_SIZE),
        "settings": (settings := live.current.spec.incidents),
        "examples": [(usual, customers_needed(settings, usual)) for usual in (1, 5)],
    }
    return render(request, "incidents/list.html", context)


@open_to(EVERYONE)
@require_safe
def incident(request: HttpRequest, pk: int) -> HttpResponse:
    return _render_incident(
        request, get_object_or_404(Incident, pk=pk), HeldForm(live.current.spec)
    )


@open_to(LEADS)
@require_POST
def decide(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(Incident, pk=pk)
    with errors_as_messages(request):
        act, done = _ACTIONS[validated(IncidentForm(request.POST))["action"]]
        act(pk, current_person(request).name)
        messages.success(request, done)
    return redirect("incident", pk)


@open_to(LEADS)
@require_POST
def decide_held(request: HttpRequest, pk: int) -> HttpResponse:
    shown, form = get_object_or_404(Incident, pk=pk), HeldForm(live.current.spec, request.POST)
    if not form.is_valid():
        return _render_incident(request, shown, form, status=400)
    queue, reason = form.cleaned_data["queue"] or None, form.cleaned_data["reason"]
    try:
        count = services.decide_held(pk, form.chosen, current_person(request).name, queue, reason)
    except FirstreadError as error:
        form.add_error(None, str(error))
        return _render_incident(request, shown, form, status=400)
    if count:
        done = f"sent to {queue}" if queue else "confirmed for dispatch"
        messages.success(request, f"{pluralize(count, 'ticket')} {done}.")
    replied = shown.tickets.filter(state=_HELD, has_unread_reply=True).values_list("pk", flat=True)
    if unread := sorted(form.chosen.keys() & replied):
        numbers = ", ".join(f"#{number}" for number in unread)
        messages.warning(request, f"Still held: {numbers}. {_NEW_REPLY}")
    if (left := len(form.chosen) - count - len(unread)) > 0:
        messages.warning(
            request, f"{left:,} changed while you had the page open, so you did not decide them."
        )
    return redirect("incident", pk)


def _render_incident(
    request: HttpRequest, shown: Incident, form: HeldForm, status: int = 200
) -> HttpResponse:
    spec = live.current.spec
    tickets = shown.tickets.all() if shown.accepted_at else services.candidates(shown)
    tickets = tickets.defer("words", "snapshot")
    held = tickets.filter(state=_HELD).order_by("urgency", "due_at", "pk")
    revisions = [f"{pk}:{revision}" for pk, revision in held.values_list("pk", "revision")]
    rest = tickets.exclude(state=_HELD).order_by("received", "pk")
    context = {
        "incident": shown,
        "settings": spec.incidents,
        "size": tickets.count(),
        "costly": tickets.filter(
            state=StoredTicket.State.OPEN, queue__in=list(filter(spec.is_costly, spec.queues))
        ).count(),
        "held": held[:_HELD_LISTED],
        "held_count": len(revisions),
        "all_held": " ".join(revisions),
        "form": form,
        "page": paginate(request, rest, _PAGE_SIZE),
    }
    return render(request, "incidents/incident.html", context, status=status)
