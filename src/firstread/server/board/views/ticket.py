"""A ticket's page: its thread, decision and timeline, and the actions that its forms take."""

import re
from collections.abc import Iterator, Sequence

from django.contrib import messages
from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from firstread.desk.schema import DeskSpec
from firstread.errors import FirstreadError, InputError, format_value
from firstread.message import DOUBTFUL_MATCH, Flag
from firstread.server.accounts.permissions import (
    AGENTS_AND_LEADS,
    EVERYONE,
    current_person,
    open_to,
)
from firstread.server.board import queries, records
from firstread.server.board.filters import Filter
from firstread.server.board.forms import CustomerForm, FilterForm, FreshnessForm
from firstread.server.board.ticket_forms import (
    ACTION_FORMS,
    ActionForm,
    CorrectionForm,
    ForceForm,
    OutcomeForm,
    TicketForm,
    author_of_change,
    latest_events,
)
from firstread.server.db import outages
from firstread.server.desks.customers import directory_of
from firstread.server.desks.live import live
from firstread.server.desks.versions import rulebook_of
from firstread.server.pages import validated
from firstread.server.tickets.actions import ConflictError
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.timeline import SHOWN, recent_changes, timeline
from firstread.tickets.repeats import Prior
from firstread.tickets.ticket import State, Ticket
from firstread.util.text import POINTS, SIGNS, split_words

_WORD = re.compile(rf"[^\W_](?:['’]?[^\W_]|[{SIGNS}{POINTS}])*+")
_MARKED_CHARACTERS = 20_000


def highlight(text: str, phrases: Sequence[str]) -> list[tuple[str, bool]]:
    """Return the whole text in pieces, each with whether it is part of one of the phrases."""
    pieces, done = [], 0
    for start, end in sorted(_spans(text[:_MARKED_CHARACTERS], phrases)):
        if end > done:
            start = max(start, done)
            pieces += [(text[done:start], False), (text[start:end], True)]
            done = end
    return [piece for piece in [*pieces, (text[done:], False)] if piece[0]]


def _spans(text: str, phrases: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield where each phrase occurs, ignoring case, accents and apostrophes as readers do."""
    if not phrases:
        return
    found = [(word, match) for match in _WORD.finditer(text) for word in split_words(match[0])]
    words = [word for word, _ in found]
    for phrase in filter(None, map(split_words, phrases)):
        for place, word in enumerate(words):
            if word == phrase[0] and words[place : place + len(phrase)] == phrase:
                yield found[place][1].start(), found[place + len(phrase) - 1][1].end()


Urgency = StoredTicket.Urgency

_REPLIES_SHOWN = 100
_BUILT_IN_FLAGS: dict[str, str] = {
    Flag.PAYMENT_DATA_MASKED: "card or bank details were removed from the text",
    Flag.ATTACHMENT_ONLY: "there is an attachment, and little or nothing to read",
    Flag.DMARC_FAILED: "the sender's address may be forged",
    Flag.MATCHED_BY_TEXT: "the customer was found by a number in the text, which anyone can quote",
    Flag.OTHER_CUSTOMERS_SERIAL: "the text quotes a serial that is another customer's",
    Flag.AMBIGUOUS_CUSTOMER: "more than one customer matches",
    Flag.AMBIGUOUS_DEVICE: "it could be any of several of this customer's devices",
    Flag.LLM_UNAVAILABLE: "the LLM did not answer, so the local reading stands",
    Flag.LIKE_A_CORRECTED_TICKET: "it follows a correction to a ticket in much the same words",
}


@open_to(EVERYONE)
@require_http_methods(["GET", "HEAD", "POST"])
def ticket(request: HttpRequest, number: int) -> HttpResponseBase:
    """Show a ticket. Its forms post here too, so a page that shows an error can be reopened."""
    stored = get_object_or_404(StoredTicket, pk=number)
    return _act(request, stored) if request.method == "POST" else _page(request, stored)


@open_to(AGENTS_AND_LEADS)
@require_safe
def devices(request: HttpRequest) -> HttpResponse:
    """Return the part of the correction form that depends on the customer being typed."""
    picker = records.picker(directory_of(live.current), CustomerForm(request.GET).get("customer"))
    return render(request, "board/ticket_devices.html", {"picker": picker})


@open_to(EVERYONE)
@require_safe
def freshness(request: HttpRequest, number: int) -> HttpResponse:
    """Return a notice of what has happened since the page was opened, or 204 if nothing has."""
    form = FreshnessForm(request.GET)
    stored = StoredTicket.objects.only("revision").filter(pk=number).first()
    seen_revision = form.get("revision") or 0
    if stored and stored.revision == seen_revision:
        return HttpResponse(status=204)
    context = {
        "changes": recent_changes(stored, seen_revision) if stored else "it is no longer stored",
        "url": reverse("ticket", args=[number]) + form.ticket_query,
    }
    return render(request, "board/ticket_stale.html", context)


@open_to(AGENTS_AND_LEADS)
def _act(request: HttpRequest, stored: StoredTicket) -> HttpResponse:
    """Save the form that was sent and redirect, or show the page again with what was typed."""
    sent = ActionForm(request.POST)
    form = ACTION_FORMS.get(sent.get("action"), TicketForm)(stored, live.current, request.POST)
    revision = sent.get("revision") or stored.revision
    try:
        if sent.errors:
            raise InputError("The form was incomplete, so nothing was saved. Try it again.")
        validated(form)
        messages.success(request, form.save(revision, current_person(request)))
    except StoredTicket.DoesNotExist:
        raise Http404 from None
    except (FirstreadError, OperationalError) as error:
        return _page_after_failure(request, form, revision, error)
    place = FilterForm(request.GET)
    if form.moves_on:
        return redirect(_next_to_work_on(place.filter, place.get("at"), stored.pk))
    return redirect(reverse("ticket", args=[stored.pk]) + place.ticket_query)


def _page_after_failure(
    request: HttpRequest, form: TicketForm, revision: int, error: FirstreadError | OperationalError
) -> HttpResponse:
    stored, status = get_object_or_404(StoredTicket, pk=form.stored.pk), 200
    if isinstance(error, OperationalError):
        text, status = outages.report_outage(request, error), 503
    elif isinstance(error, ConflictError) and form.edits:
        text = f"{error} What you typed is still below: check it, and send it again."
    else:
        text = str(error)
    messages.error(request, text)
    # The new page has the new revision, so no conflict will tell of this change later.
    if stored.revision != revision and not isinstance(error, ConflictError):
        changes = recent_changes(stored, revision)
        messages.warning(request, f"This ticket changed while you had it open: {changes}.")
    return _page(request, stored, form.rebase(stored, revision), status)


def _page(
    request: HttpRequest, stored: StoredTicket, typed: TicketForm | None = None, status: int = 200
) -> HttpResponse:
    served, place = live.current, FilterForm(request.GET)
    wanted, case, number = place.filter, stored.ticket.case, stored.pk
    at = place.get("at") or wanted.order.cursor_of(stored)

    def form(form_class: type[TicketForm]) -> TicketForm:
        return typed if isinstance(typed, form_class) else form_class(stored, served)

    context = {
        "stored": stored,
        "ticket": stored.ticket,
        "state": stored.state.replace("_", " "),
        "reading": case.reading,
        "record": case.record,
        "runner_up": None
        if case.reading.runner_up is None
        else format_value(case.reading.runner_up),
        "flags": _flags_with_reasons(stored),
        "suggestions": _suggestions(served.spec, stored),
        "came_from": _linked([stored.ticket.came_from] if stored.ticket.came_from else []),
        "led_to": _linked(stored.ticket.led_to),
        "is_match_doubtful": bool(case.flags & DOUBTFUL_MATCH),
        "is_awaiting": stored.state in StoredTicket.AWAITING,
        "is_live": stored.state not in (State.HISTORY, State.SPAM),
        "earlier_tickets": _earlier_tickets(stored),
        "timeline": timeline(stored),
        "timeline_cut_at": stored.events.all()[SHOWN:].exists() and SHOWN,
        "correction": form(CorrectionForm),
        "force": form(ForceForm),
        "outcome": form(OutcomeForm),
        "query": wanted.query(at=at),
        "list_url": f"{wanted.list_url()}#ticket-{number}",
        "next_url": _neighbour_url(wanted, at, number),
        "previous_url": _neighbour_url(wanted, at, number, upwards=True),
        "watched": queries.capped_count(queries.open_with(Urgency.WATCHED).exclude(pk=number)),
        "refused": queries.capped_count(queries.open_with(Urgency.REFUSED).exclude(pk=number)),
    }
    return render(request, "board/ticket.html", context | _thread(stored), status=status)


def _next_to_work_on(wanted: Filter, at: str, number: int) -> str:
    url = _neighbour_url(wanted, at, number)
    if not url and wanted.tab == State.OPEN:
        # From the end of the open list, go round to what was skipped or has arrived since.
        url = _neighbour_url(wanted, "", number)
    return url or wanted.list_url()


def _neighbour_url(wanted: Filter, at: str, number: int, *, upwards: bool = False) -> str | None:
    if upwards and not wanted.order.place_of(at):
        return None
    rows = queries.find(wanted, at, 2, upwards=upwards).rows
    return next((wanted.ticket_url(row) for row in rows if row.id != number), None)


def _flags_with_reasons(stored: StoredTicket) -> list[tuple[str, str]]:
    spec = rulebook_of(stored.desk_version).spec
    reasons = _BUILT_IN_FLAGS | {rule.id: rule.because for rule in spec.flag_rules}
    for value, watch in spec.watched.items():
        reasons[watch.flag] = f"there is a real possibility that this is {value}"
    return [(flag, reasons.get(flag, "")) for flag in stored.ticket.flags]


def _suggestions(spec: DeskSpec, stored: StoredTicket) -> list[dict[str, object]]:
    """Describe each fact that a reply disputes, and who chose its present value."""
    if not (reading := stored.ticket.suggestion):
        return []
    events = latest_events(stored)

    def describe(fact: str) -> dict[str, object]:
        is_theme, value = fact == spec.main_fact, reading.facts[fact]

        def choice(each: Ticket) -> tuple[object, bool]:
            is_chosen = fact in each.stated_facts or (is_theme and each.is_theme_confirmed)
            return each.case.reading.facts.get(fact), is_chosen

        return {
            "fact": fact,
            "is_theme": is_theme,
            "value": format_value(value),
            "present": format_value(stored.ticket.case.reading.facts.get(fact)),
            "is_watched": is_theme and value in spec.watched,
            "chooser": author_of_change(events, choice),
        }

    return [describe(fact) for fact in spec.facts if fact in reading.facts]


def _linked(links: Sequence[Prior]) -> list[StoredTicket]:
    """Return the tickets that these links name, as far as they are still stored."""
    wanted = {(link.id, link.received) for link in links}
    rows = StoredTicket.objects.filter(ref__in=[id for id, _ in wanted]) if wanted else ()
    return [each for each in rows if (each.ref, each.received) in wanted]


def _thread(stored: StoredTicket) -> dict[str, object]:
    """Return the first message and the latest replies, with the words relied on marked."""
    latest = list(stored.messages.order_by("-pk")[: _REPLIES_SHOWN + 2])
    is_cut = len(latest) > _REPLIES_SHOWN + 1
    rows = [*latest[:_REPLIES_SHOWN], stored.messages.earliest("pk")] if is_cut else latest
    thread = sorted((row.message for row in reversed(rows) if row.data), key=lambda m: m.received)
    relied_on = stored.ticket.case.reading.relied_on
    return {
        "thread": [
            (each, highlight(each.subject, relied_on), highlight(each.body.strip(), relied_on))
            for each in thread
        ],
        "replies_shown": is_cut and _REPLIES_SHOWN,
    }


def _earlier_tickets(stored: StoredTicket) -> list[tuple[object, StoredTicket | None]]:
    """Return each ticket that this one repeats, with its row if that is stored."""
    if not (earlier := stored.ticket.priors):
        return []
    times = [each.received for each in earlier]
    same_device = StoredTicket.objects.filter(device=stored.device, received__in=times)
    found = {each.ref: each for each in same_device.only("ref", "title")[: 4 * len(times)]}
    return [(each, found.get(each.id or "")) for each in reversed(earlier)]
