"""The Try page: routing a pasted ticket with each reader. Nothing is stored."""

from dataclasses import dataclass, replace

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from firstread.errors import FirstreadError, InputError, format_value
from firstread.intake.inputs import Intake
from firstread.llm.config import llm_config
from firstread.message import Failure, Message
from firstread.server.accounts.permissions import EVERYONE, current_person, open_to
from firstread.server.board.forms import TrialForm
from firstread.server.board.views.ticket import highlight
from firstread.server.desks.live import live
from firstread.server.desks.served import Served
from firstread.server.pages import validated
from firstread.server.tickets.repeats import store_for_trial
from firstread.server.tickets.routing import pipeline_of
from firstread.settings import Settings
from firstread.tickets.routing import Routing


@dataclass(frozen=True)
class Column:
    """One reader, and what it made of the ticket."""

    name: str
    label: str
    note: str
    is_ticked: bool = False
    off_because: str | None = None
    routing: Routing | None = None
    error: str | None = None

    @property
    def pieces(self) -> list[tuple[str, bool]]:
        return highlight(self.routing.text or "", self.routing.relied_on) if self.routing else []

    @property
    def facts(self) -> list[tuple[str, str]]:
        facts = self.routing and self.routing.reading
        return [(name, format_value(value)) for name, value in (facts or {}).items()]


@open_to(EVERYONE)
@require_http_methods(["GET", "HEAD", "POST"])
def try_ticket(request: HttpRequest) -> HttpResponse:
    served, held_because = live.current, None
    columns = _columns(served, current_person(request).can_work)
    form = TrialForm(request.POST if request.method == "POST" else None)
    if form.is_bound:
        ticked = form["reader"].value()
        columns = [replace(c, is_ticked=c.name in ticked and not c.off_because) for c in columns]
        try:
            message = _message(served, form)
            if not any(column.is_ticked for column in columns):
                raise InputError("Tick a reader.")
        except InputError as error:
            messages.error(request, str(error))
        else:
            pipeline = pipeline_of(served)
            is_known = pipeline.matcher.knows(message, pipeline.matcher.match(message))
            held_because = pipeline.gate(message, is_known)
            columns = [_with_routing(served, c, message) if c.is_ticked else c for c in columns]
    context = {"columns": columns, "form": form, "held_because": held_because}
    return render(request, "board/try.html", context)


def _columns(served: Served, may_spend: bool) -> list[Column]:
    is_trained = served.reader_name not in ("keywords", "given")
    local = "Trained on this desk's examples, and run on this machine."
    if not is_trained:
        local += " The service is not using it, so it may have to be trained first."
    try:
        config = llm_config(Settings())
        llm = f"Sends the text to {config.model}, and counts towards the day's cap."
        off_because = None if may_spend else "auditors do not spend the desk's LLM calls"
    except InputError as error:
        llm, off_because = "docs/operator/llm.md says how to set one up.", str(error)
    return [
        Column("local", "Local model", local, is_trained),
        Column("keywords", "Keywords", "The phrases in the desk file, and nothing else.", True),
        Column("llm", "LLM", llm, off_because=off_because),
    ]


def _message(served: Served, form: TrialForm) -> Message:
    validated(form)
    message = Intake(served.spec, timezone.now()).from_fields(form.row, "pasted")
    if isinstance(message, Failure):
        raise InputError(message.cause)
    return message


def _with_routing(served: Served, column: Column, message: Message) -> Column:
    try:
        pipeline = pipeline_of(served, served.readers.get(column.name))
        (read,) = replace(pipeline, gate=lambda message, is_known: None).read([message])
        if isinstance(read, Routing):
            return replace(column, error=read.reason)
        past = store_for_trial(served.spec, read.message)
        return replace(column, routing=pipeline.decide(read, past))
    except FirstreadError as error:
        return replace(column, error=str(error))
