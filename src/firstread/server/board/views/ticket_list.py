"""The list of tickets, and confirming several of them at once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from firstread.desk.schema import DeskSpec
from firstread.errors import FirstreadError, InputError, format_value
from firstread.language.codes import NAMES
from firstread.message import Flag
from firstread.server.accounts.permissions import (
    AGENTS_AND_LEADS,
    EVERYONE,
    current_person,
    open_to,
)
from firstread.server.board import queries
from firstread.server.board.filters import TABS, Filter
from firstread.server.board.forms import BulkConfirmForm, FilterForm
from firstread.server.db.locks import write_transaction
from firstread.server.desks.live import live
from firstread.server.pages import errors_of
from firstread.server.tickets import actions
from firstread.server.tickets.models import StoredTicket
from firstread.tickets.ticket import How, State
from firstread.util.text import pluralize

Urgency = StoredTicket.Urgency

_NUMBER = re.compile(r"#([0-9]{1,18})")
_MAX_WARNINGS = 5


@dataclass(frozen=True, slots=True)
class Row:
    stored: StoredTicket
    url: str
    may_be_ticked: bool

    @property
    def subject(self) -> str:
        return self.stored.title.partition(" · ")[0]

    @property
    def opening(self) -> str:
        return self.stored.title.partition(" · ")[2]


@open_to(EVERYONE)
@require_safe
def board(request: HttpRequest) -> HttpResponse:
    """Show the list, or for htmx only the part of it that refreshes."""
    form = FilterForm(request.GET)
    wanted, after = form.filter, form.get("after")
    is_fragment = "HX-Request" in request.headers
    found = queries.find(wanted, after, queries.PAGE_SIZE)
    numbers = [row.id for row in found.rows]
    if named := _NUMBER.fullmatch(wanted.q):
        if not is_fragment and StoredTicket.objects.filter(pk=named[1]).exists():
            return redirect("ticket", named[1])
        numbers = list(dict.fromkeys([int(named[1]), *numbers]))
    is_plain = wanted.tab == State.OPEN and not (wanted.is_narrowed or after)
    pinned = [number for number in queries.pinned_numbers() if number not in numbers]
    context = {
        "wanted": wanted,
        "rows": _rows(wanted, numbers),
        "pinned": _rows(wanted, pinned),
        "is_plain": is_plain,
        "tabs": _tabs(wanted),
        "watched": queries.capped_count(queries.open_with(Urgency.WATCHED)),
        "refused": queries.capped_count(queries.open_with(Urgency.REFUSED)),
        "here": wanted.list_url(after=after),
        "first_page": after and wanted.list_url(),
        "next_page": found.next_cursor and wanted.list_url(after=found.next_cursor),
        "gave_up_after": found.gave_up and queries.MAX_SCANNED,
        "has_ticks": wanted.tab == State.OPEN,
    }
    if is_fragment:
        return render(request, "board/list_update.html", context)
    return render(
        request, "board/list.html", context | {"menus": _menus(live.current.spec, wanted)}
    )


@open_to(AGENTS_AND_LEADS)
@require_POST
def confirm_ticked(request: HttpRequest) -> HttpResponse:
    """Confirm each ticked ticket that can be, and say why the others were left."""
    form, back = BulkConfirmForm(request.POST), redirect(FilterForm(request.GET).filter.list_url())
    if not form.is_valid():
        messages.error(request, errors_of(form)[0])
        return back
    ticked, left = form.cleaned_data["ticked"], []
    with write_transaction():
        for number, revision in ticked.items():
            try:
                _confirm(number, revision, current_person(request).name)
            except StoredTicket.DoesNotExist:
                left.append(f"#{number} is no longer stored.")
            except FirstreadError as error:
                left.append(f"#{number} was left. {error}")
    if done := len(ticked) - len(left):
        messages.success(request, f"Confirmed {pluralize(done, 'ticket')}.")
    for sentence in left[:_MAX_WARNINGS]:
        messages.warning(request, sentence)
    if left[_MAX_WARNINGS:]:
        messages.warning(request, f"{len(left) - _MAX_WARNINGS} more could not be confirmed.")
    return back


def _confirm(number: int, revision: int, by: str) -> None:
    with actions.changing(number, revision) as stored:
        if not _may_be_ticked(stored):
            raise InputError("It must be opened and read by itself.")
        actions.confirm(number, revision, by, How.BULK)


def _may_be_ticked(stored: StoredTicket) -> bool:
    """A watched value, a refusal, a new reply and automation's sample must each be read."""
    needs_reading = (
        stored.urgency <= Urgency.REFUSED or stored.has_unread_reply or stored.is_sampled
    )
    return stored.state == State.OPEN and not needs_reading


def _rows(wanted: Filter, numbers: list[int]) -> list[Row]:
    tickets = StoredTicket.objects.defer("snapshot", "words", "outcome").in_bulk(numbers)
    return [
        Row(stored, _url(wanted, stored), _may_be_ticked(stored))
        for stored in filter(None, map(tickets.get, numbers))
    ]


def _url(wanted: Filter, stored: StoredTicket) -> str:
    if wanted.matches(stored):
        return wanted.ticket_url(stored)
    return reverse("ticket", args=[stored.pk]) + wanted.query(at="top")


def _tabs(wanted: Filter) -> list[dict[str, object]]:
    tabs: list[dict[str, object]] = []
    for name, label in TABS.items():
        rows = StoredTicket.objects.filter(state=name)
        count = queries.capped_count(rows) if name in StoredTicket.AWAITING else ""
        if count or name != State.DISPATCH_HELD or name == wanted.tab:
            url = wanted.list_url(show="" if name == State.OPEN and not wanted.q else name)
            tabs.append({"label": label, "url": url, "count": count, "is_on": name == wanted.tab})
    return tabs


def _menus(spec: DeskSpec, wanted: Filter) -> list[tuple[str, str, list[tuple[str, str]]]]:
    """Return each filter's name, chosen value, and options as values with their labels."""
    flags = [rule.id for rule in spec.flag_rules] + [each.flag for each in spec.watched.values()]
    menus: dict[str, Iterable[str]] = {
        "queue": spec.queues_and_refusal,
        "priority": spec.priorities,
        "theme": map(format_value, spec.main.domain),
        **({"plan": spec.plans} if len(spec.plans) > 1 or wanted.plan else {}),
        "flag": sorted([*flags, *map(str, Flag)]),
    }
    if len(languages := queries.languages()) > 1 or wanted.language:
        menus["language"] = sorted(languages, key=lambda code: NAMES.get(code, code))
    # A bookmark may name what the desk no longer has, and must still show what it filters by.
    return [
        (name, chosen, [_option(name, each) for each in dict.fromkeys([*values, chosen]) if each])
        for name, values in menus.items()
        for chosen in [getattr(wanted, name)]
    ]


def _option(menu: str, value: str) -> tuple[str, str]:
    return value, NAMES.get(value, value) if menu == "language" else value
