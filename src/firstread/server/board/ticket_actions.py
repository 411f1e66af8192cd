"""What the ticket page's forms do. One that fails shows the page again, with what was typed."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib import messages
from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods
from pydantic import ValidationError

from firstread.errors import FirstreadError, InputError
from firstread.message import Record
from firstread.server.accounts.permissions import EVERYONE, WORKERS, open_to, person_of
from firstread.server.board import records
from firstread.server.board.filters import Filter
from firstread.server.board.ticket_page import (
    FACT,
    OUTCOME_TEXTS,
    OUTCOME_TICKS,
    neighbour_url,
    page_of,
)
from firstread.server.board.typed import edits_in
from firstread.server.db import outages
from firstread.server.desks.customers import directory_of
from firstread.server.desks.live import live
from firstread.server.tickets import actions, holding, outcomes
from firstread.server.tickets.ending import Outcome
from firstread.server.tickets.models import StoredTicket


@dataclass(frozen=True, slots=True)
class Act:
    number: int
    revision: int
    by: str
    is_lead: bool
    edits: dict[str, str]
    vouched_for: str
    """Which part, "reading" or "record", the agent says is right as it stands."""


def _confirm(act: Act) -> str:
    stored = actions.confirm(act.number, act.revision, act.by, is_lead=act.is_lead)
    return f"Confirmed {_routing(stored)}."


def _correct(act: Act) -> str:
    served, stored = live.current, StoredTicket.objects.get(pk=act.number)
    spec = served.spec
    case = stored.ticket.case.under(spec)
    facts: dict[str, object] = {
        name.removeprefix(FACT): value for name, value in act.edits.items() if name.startswith(FACT)
    }
    # Naming the main fact clears a suspicion, so correcting something else must not name it.
    if act.vouched_for == "reading":
        facts.setdefault(spec.main_fact, case.reading.facts[spec.main_fact])
    record = case.record if act.vouched_for == "record" else None
    if act.edits.keys() & records.FIELDS:
        # Another customer does not inherit this one's plan or device.
        known = records.shown(Record() if "customer" in act.edits else case.record)
        form = known | act.edits
        record = records.chosen_record(spec, directory_of(served), case, form)
    if not (facts or record):
        raise InputError("Nothing was changed.")
    stored = actions.correct(act.number, act.revision, act.by, facts, record, is_lead=act.is_lead)
    return f"The rules ran again on {_routing(stored)}."


def _force(act: Act) -> str:
    if not (queue := act.edits.get("queue")):
        raise InputError("Choose the queue to force.")
    reason = act.edits.get("reason", "")
    stored = actions.force(act.number, act.revision, act.by, queue, reason, is_lead=act.is_lead)
    return f"Forced {_routing(stored)}."


def _spam(act: Act) -> str:
    holding.mark_as_spam(act.number, act.revision, act.by)
    return f"Marked #{act.number} as spam. It can be restored from Held."


def _respond(act: Act) -> str:
    outcomes.record_response(act.number, act.revision, act.by)
    return "The first response is recorded."


def _outcome(act: Act) -> str:
    given: dict[str, object] = {}
    for name, typed in act.edits.items():
        if name in OUTCOME_TICKS:
            given[name] = bool(typed)
        elif name in OUTCOME_TEXTS:
            given[name] = typed.replace("\r\n", "\n").strip() or None
    if not given:
        raise InputError("Nothing was changed.")
    try:
        outcome = Outcome.model_validate(given)
    except ValidationError as error:
        faults = (f"{str(each['loc'][0]).capitalize()}: {each['msg']}." for each in error.errors())
        raise InputError(" ".join(faults)) from None
    outcomes.record_outcome(act.number, act.revision, act.by, outcome)
    return "The outcome is recorded."


_ACTIONS: dict[str, Callable[[Act], str]] = {
    "confirm": _confirm,
    "correct": _correct,
    "force": _force,
    "spam": _spam,
    "respond": _respond,
    "outcome": _outcome,
}
_MOVE_ON = (_confirm, _force, _spam)


@open_to(EVERYONE)
@require_http_methods(["GET", "HEAD", "POST"])
def ticket(request: HttpRequest, number: int) -> HttpResponseBase:
    """Forms post to the page's own address, so a page that shows an error can be opened again."""
    return _act(request, number) if request.method == "POST" else page_of(request, number, {})


@open_to(WORKERS)
def _act(request: HttpRequest, number: int) -> HttpResponse:
    form, edits = request.POST, edits_in(request.POST)
    action, revision = _ACTIONS.get(form.get("action", "")), form.get("revision", "")
    try:
        if not (action and revision.isdecimal() and len(revision) < 19):
            raise InputError("The form was incomplete, so nothing was saved. Try it again.")
        person, vouched_for = person_of(request), form.get("vouch", "")
        done = action(Act(number, int(revision), person.name, person.is_lead, edits, vouched_for))
    except StoredTicket.DoesNotExist:
        raise Http404 from None
    except FirstreadError as error:
        is_kept = edits and isinstance(error, actions.ConflictError)
        kept = " What you typed is still below: check it, and send it again." if is_kept else ""
        messages.error(request, f"{error}{kept}")
        return page_of(request, number, edits)
    except OperationalError as error:
        messages.error(request, outages.reported(request, error))
        page = page_of(request, number, edits)
        page.status_code = 503
        return page
    messages.success(request, done)
    wanted, at = Filter.of(request.GET), request.GET.get("at", "")
    if action not in _MOVE_ON:
        return redirect(reverse("ticket", args=[number]) + wanted.query(at=at))
    # From the end of the open list, go round to what was skipped or has arrived since.
    goes_round = wanted.tab == StoredTicket.State.OPEN
    following = neighbour_url(wanted, at, number) or (
        goes_round and neighbour_url(wanted, "", number)
    )
    return redirect(following or wanted.list_url())


def _routing(stored: StoredTicket) -> str:
    return f"#{stored.pk}: {', '.join(filter(None, (stored.queue, stored.priority)))}"
