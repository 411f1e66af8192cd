"""One ticket: what was said, what was read, what was decided, and why."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import get_args

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from firstread.desk.schema import DeskSpec
from firstread.desk.sections import Remedy
from firstread.errors import spell
from firstread.message import DOUBTFUL_MATCH, Flag
from firstread.server.accounts.permissions import EVERYONE, WORKERS, open_to
from firstread.server.board import queries, records
from firstread.server.board.filters import AWAITING, Filter
from firstread.server.board.typed import fields_of
from firstread.server.desks.customers import directory_of
from firstread.server.desks.live import live
from firstread.server.desks.versions import rulebook_of
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.timeline import timeline
from firstread.tickets.ticket import Ticket
from firstread.util.text import split_words

_ENGINE: dict[str, str] = {
    Flag.PAYMENT_DATA_MASKED: "card or bank details were removed from the text",
    Flag.ATTACHMENT_ONLY: "there is an attachment, and little or nothing to read",
    Flag.DMARC_FAILED: "the sender's address may be forged",
    Flag.MATCHED_BY_TEXT: "the customer was found by a number in the text, which anyone can quote",
    Flag.OTHER_CUSTOMERS_SERIAL: "the text quotes a serial that is another customer's",
    Flag.AMBIGUOUS_CUSTOMER: "more than one customer matches",
    Flag.AMBIGUOUS_DEVICE: "it could be any of several of this customer's devices",
    Flag.LLM_UNAVAILABLE: "the LLM did not answer, so the local reading stands",
}


def flags_explained(spec: DeskSpec, flags: Iterable[str]) -> list[tuple[str, str]]:
    reasons = _ENGINE | {rule.id: rule.because for rule in spec.flag_rules}
    for value, watch in spec.watched.items():
        reasons[watch.flag] = f"there is a real chance that this is {value}"
    return [(flag, reasons.get(flag, "")) for flag in flags]


_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
_MARKED_CHARACTERS = 20_000


def pieces_of(text: str, phrases: Sequence[str]) -> list[tuple[str, bool]]:
    """The whole text, in pieces that are marked or not. The template escapes each."""
    pieces, done = [], 0
    for start, end in sorted(_spans(text[:_MARKED_CHARACTERS], phrases)):
        if end > done:
            start = max(start, done)
            pieces += [(text[done:start], False), (text[start:end], True)]
            done = end
    return [piece for piece in [*pieces, (text[done:], False)] if piece[0]]


def _spans(text: str, phrases: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Readers give words without their case, accents or apostrophes."""
    if not phrases:
        return
    found = [(word, match) for match in _WORD.finditer(text) for word in split_words(match[0])]
    words = [word for word, _ in found]
    for phrase in filter(None, map(split_words, phrases)):
        for place, word in enumerate(words):
            if word == phrase[0] and words[place : place + len(phrase)] == phrase:
                yield found[place][1].start(), found[place + len(phrase) - 1][1].end()


State = StoredTicket.State
Urgency = StoredTicket.Urgency
FACT = "fact."
OUTCOME_TEXTS = ("exchanges", "answer", "remedy")
OUTCOME_TICKS = ("at_risk", "lost", "resolved")
_NO_DEVICE = dict.fromkeys(records.FIELDS[1:], "")
_REPLIES_SHOWN = 100


def page_of(request: HttpRequest, number: int, edits: Mapping[str, str]) -> HttpResponse:
    stored, served = get_object_or_404(StoredTicket, pk=number), live.current
    ticket, wanted = stored.ticket, Filter.of(request.GET)
    reading = ticket.case.reading
    cleared = _NO_DEVICE if "customer" in edits else {}
    fields = fields_of(_shown(served.spec, stored) | cleared, edits)
    at = request.GET.get("at") or wanted.order.cursor_of(stored)
    context = {
        "stored": stored,
        "ticket": ticket,
        "reading": reading,
        "record": ticket.case.record,
        "runner_up": None if reading.runner_up is None else spell(reading.runner_up),
        "flags": flags_explained(rulebook_of(stored.desk_version).spec, stored.flags.split()),
        "is_match_doubtful": bool(ticket.case.flags & DOUBTFUL_MATCH),
        "is_awaiting": stored.state in AWAITING,
        "is_live": stored.state not in (State.HISTORY, State.SPAM),
        "priors": _priors(stored, ticket),
        "timeline": timeline(stored),
        "fields": fields,
        "facts": [
            (name, fields[FACT + name], [spell(value) for value in fact.domain])
            for name, fact in served.spec.facts.items()
        ],
        "outcome_fields": [fields[name] for name in (*OUTCOME_TEXTS, *OUTCOME_TICKS)],
        "has_typed_outcome": bool(edits.keys() & {*OUTCOME_TEXTS, *OUTCOME_TICKS}),
        "remedies": get_args(Remedy),
        "query": wanted.query(at=at),
        "list_url": f"{wanted.list_url()}#ticket-{number}",
        "next_url": neighbour_url(wanted, at, number),
        "previous_url": neighbour_url(wanted, at, number, upwards=True),
        "watched": queries.count_of(queries.open_with(Urgency.WATCHED).exclude(pk=number)),
        "refused": queries.count_of(queries.open_with(Urgency.REFUSED).exclude(pk=number)),
    }
    picker = records.picker(directory_of(served), fields)
    return render(request, "board/ticket.html", context | picker | _thread(stored, ticket))


@open_to(WORKERS)
@require_safe
def devices(request: HttpRequest) -> HttpResponse:
    """The part of the correction form that follows the customer being typed."""
    fields = fields_of({"customer": request.GET.get("customer", "")} | _NO_DEVICE, {})
    picker = records.picker(directory_of(live.current), fields)
    return render(request, "board/ticket_devices.html", picker | {"fields": fields})


@open_to(EVERYONE)
@require_safe
def freshness(request: HttpRequest, number: int) -> HttpResponse:
    """Tells an agent of a change before they act on the old page. It replaces nothing of theirs."""
    revision = StoredTicket.objects.filter(pk=number).values_list("revision", flat=True).first()
    if str(revision) == request.GET.get("revision"):
        return HttpResponse(status=204)
    url = reverse("ticket", args=[number]) + Filter.of(request.GET).query(
        at=request.GET.get("at", "")
    )
    return render(request, "board/ticket_stale.html", {"url": url})


def neighbour_url(wanted: Filter, at: str, number: int, *, upwards: bool = False) -> str | None:
    if upwards and not wanted.order.place_of(at):
        return None
    rows = queries.find(wanted, at, 2, upwards=upwards).rows
    return next((wanted.ticket_url(row) for row in rows if row.id != number), None)


def _shown(spec: DeskSpec, stored: StoredTicket) -> dict[str, str]:
    """What each of the page's fields holds before anyone types."""
    case, outcome = stored.ticket.case.under(spec), stored.outcome or {}
    return {
        **{FACT + name: spell(value) for name, value in case.reading.facts.items()},
        **records.shown(case.record),
        **{name: "" if outcome.get(name) is None else str(outcome[name]) for name in OUTCOME_TEXTS},
        **{name: "on" if outcome.get(name) else "" for name in OUTCOME_TICKS},
        "queue": "",
        "reason": "",
    }


def _thread(stored: StoredTicket, ticket: Ticket) -> dict[str, object]:
    latest = list(stored.messages.order_by("-pk")[: _REPLIES_SHOWN + 2])
    is_cut = len(latest) > _REPLIES_SHOWN + 1
    rows = [*latest[:_REPLIES_SHOWN], stored.messages.earliest("pk")] if is_cut else latest
    messages = sorted((row.message for row in reversed(rows) if row.data), key=lambda m: m.received)
    relied_on = ticket.case.reading.relied_on
    return {
        "thread": [
            (each, pieces_of(each.subject, relied_on), pieces_of(each.body.strip(), relied_on))
            for each in messages
        ],
        "replies_shown": is_cut and _REPLIES_SHOWN,
    }


def _priors(stored: StoredTicket, ticket: Ticket) -> list[tuple[object, StoredTicket | None]]:
    if not ticket.priors:
        return []
    times = [prior.received for prior in ticket.priors]
    same_device = StoredTicket.objects.filter(device=stored.device, received__in=times)
    found = {each.ref: each for each in same_device.only("ref", "title")[: 4 * len(times)]}
    return [(prior, found.get(prior.id or "")) for prior in reversed(ticket.priors)]
