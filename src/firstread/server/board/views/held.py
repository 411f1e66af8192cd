"""The Held page: mail that did not become a ticket, and a day's counts."""

from datetime import date, datetime, time, timedelta
from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from firstread.errors import FirstreadError
from firstread.server.accounts.permissions import (
    AGENTS_AND_LEADS,
    EVERYONE,
    current_person,
    open_to,
)
from firstread.server.board.forms import HELD_TABS, HeldForm
from firstread.server.board.pagination import LATEST_RECEIVED
from firstread.server.board.queries import PAGE_SIZE, capped_count
from firstread.server.desks.live import live
from firstread.server.tickets import spam
from firstread.server.tickets.models import StoredMessage

Status = StoredMessage.Status
_COUNTED = {
    Status.ROUTED: "Tickets",
    Status.REPLY: "Replies",
    **HELD_TABS,
    Status.WAITING: "Waiting",
}
_DAY = timedelta(days=1)


@open_to(EVERYONE)
@require_safe
def held(request: HttpRequest) -> HttpResponse:
    today = timezone.localdate(timezone=live.current.spec.zone)
    form = HeldForm(request.GET)
    if "day" in form.errors:
        messages.error(request, "That is not a day, so today is shown. Write one like 2026-09-08.")
    show, day = form.tab, form.get("day") or today
    after = LATEST_RECEIVED.place_of(form.get("after"))
    found = list(
        LATEST_RECEIVED.walk(StoredMessage.objects.filter(status=show), after, (), PAGE_SIZE + 1)
    )
    stored = StoredMessage.objects.in_bulk([row.id for row in found[:PAGE_SIZE]])
    rows = filter(None, (stored.get(row.id) for row in found))
    counts = _counts(day)
    context = {
        "show": show,
        "rows": [(row, row.message if row.data else None) for row in rows],
        "tabs": [
            (name, label, capped_count(StoredMessage.objects.filter(status=name)))
            for name, label in HELD_TABS.items()
        ],
        "day": day,
        "today": today,
        "day_before": day - _DAY,
        "day_after": day + _DAY,
        "counts": counts,
        "received": sum(counts.values()),
        "is_later_page": bool(after),
        "next_cursor": found[PAGE_SIZE:] and LATEST_RECEIVED.cursor_of(found[PAGE_SIZE - 1]),
    }
    return render(request, "board/held.html", context)


@open_to(AGENTS_AND_LEADS)
@require_POST
def restore(request: HttpRequest, number: int) -> HttpResponse:
    try:
        row = spam.restore(number, current_person(request).name)
    except StoredMessage.DoesNotExist:
        raise Http404 from None
    except FirstreadError as error:
        messages.error(request, str(error))
    else:
        if row.ticket_id:
            what = "a reply to ticket" if row.status == Status.REPLY else "ticket"
            messages.success(
                request, f"Restored as {what} #{row.ticket_id}, on the clock of its arrival."
            )
        elif row.status == Status.WAITING:
            messages.success(request, "Restored. It is waiting to be read.")
        else:
            messages.error(request, f"It could not be routed: {row.reason}")
    form = HeldForm(request.GET)
    place = {"show": form.tab, "after": form.get("after")}
    return redirect(f"{reverse('held')}?{urlencode({k: v for k, v in place.items() if v})}")


def _counts(day: date) -> dict[str, int]:
    """Count a day's mail by status, in one query so that no message is counted twice."""
    zone = live.current.spec.zone
    start, end = (datetime.combine(each, time(), zone) for each in (day, day + _DAY))
    rows = StoredMessage.objects.filter(
        status__in=_COUNTED, received__gte=start, received__lt=end
    ).values_list("status")
    counts = dict(rows.annotate(Count("pk")))
    return {label: counts.get(status, 0) for status, label in _COUNTED.items()}
