"""The Rulebook page: the desk's rules, in words."""

import sys
from collections.abc import Iterable

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from firstread.desk.condition_words import PlainWords
from firstread.desk.schema import QueueRow, Rule
from firstread.errors import format_value
from firstread.server.accounts.permissions import EVERYONE, open_to
from firstread.server.board.forms import RulebookForm
from firstread.server.desks.live import live
from firstread.server.desks.models import DeskVersion
from firstread.server.desks.versions import rulebook_of


@open_to(EVERYONE)
@require_safe
def rulebook(request: HttpRequest) -> HttpResponse:
    """Show today's rules, or with `?version=` those that an older ticket was decided under."""
    version = RulebookForm(request.GET).get("version")
    try:
        desk = rulebook_of(version).spec if version else live.current.spec
    except DeskVersion.DoesNotExist:
        raise Http404 from None
    words = PlainWords(desk, most=sys.maxsize)

    def conditions(rules: Iterable[Rule | QueueRow]) -> list[tuple[object, str]]:
        return [(rule, words.when(rule.when)) for rule in rules]

    context = {
        "desk": desk,
        "queue_rules": [
            (rule, words.when(rule.when), conditions(rule.table)) for rule in desk.queue_rules
        ],
        "priority_rules": conditions(desk.priority_rules),
        "flag_rules": conditions(desk.flag_rules),
        "clocks": [
            (name, plan.calendar, [plan.hours.get(each) for each in desk.priorities])
            for name, plan in desk.plans.items()
        ],
        # As lists, since a template would take a name such as "items" for the thing it names.
        "queues": list(desk.queues.items()),
        "devices": list(desk.devices.items()),
        "watches": list(desk.watched.items()),
        "facts": [
            (name, fact, [(format_value(value), each) for value, each in fact.values.items()])
            for name, fact in desk.facts.items()
        ],
    }
    return render(request, "board/rulebook.html", context)
