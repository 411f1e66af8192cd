"""The pages that list a desk's themes, queues, rules, hours and watched themes."""

from collections import Counter, defaultdict

from django.http import HttpRequest, HttpResponse

from firstread.desk.condition_words import PlainWords, listing
from firstread.desk.diff import holiday_words, hours_words, outcome_words, watch_words
from firstread.desk.references import find_bad_references
from firstread.desk.schema import DeskSpec
from firstread.rules.rulebook import Rulebook
from firstread.server.editor.drafts import Workspace, fingerprint
from firstread.server.editor.edits import Route, usual_route
from firstread.server.editor.examples import list_examples
from firstread.server.editor.views.frame import editor_view, show

_SECTIONS = {
    "queue_rules": ("Queue", "queue rule", "The first rule that gives a queue decides."),
    "priority_rules": ("Priority", "priority rule", "The first rule that matches decides."),
    "flag_rules": ("Flags", "flag", "Every one that matches is raised, for a person to see."),
}


@editor_view("GET")
def themes(request: HttpRequest, desk: Workspace) -> HttpResponse:
    spec = desk.spec
    counts = Counter(each.theme for each in list_examples(desk) if not each.is_deleted)
    routes, earlier = _routes(spec), defaultdict(list)
    for value in spec.main.values:
        if (theme := spec.current_theme(value)) != value:
            earlier[theme].append(str(value))
    rows = [
        (theme, spec.main.values[theme], *routes[theme], counts[theme], listing(earlier[theme]))
        for theme in sorted(spec.themes, key=lambda theme: bool(spec.main.values[theme].retired))
    ]
    return show(request, desk, "themes", "desk", {"rows": rows})


@editor_view("GET")
def queues(request: HttpRequest, desk: Workspace) -> HttpResponse:
    spec, sent = desk.spec, defaultdict(list)
    for theme, (choice, _) in _routes(spec).items():
        if choice and spec.read_as(theme) == theme:
            sent[choice.queue].append(theme)
    rows = [(name, queue, listing(sent[name])) for name, queue in spec.queues.items()]
    return show(request, desk, "queues", "desk-queues", {"rows": rows, "refusal": spec.refusal})


@editor_view("GET")
def rules(request: HttpRequest, desk: Workspace) -> HttpResponse:
    spec = desk.spec
    when = PlainWords(spec).when
    sections = [
        {
            "kind": kind,
            "title": title,
            "noun": noun,
            "hint": hint,
            "rules": [
                (
                    rule,
                    when(rule.when),
                    outcome_words(rule),
                    [(row, when(row.when)) for row in getattr(rule, "table", ())],
                )
                for rule in getattr(spec, kind)
            ],
        }
        for kind, (title, noun, hint) in _SECTIONS.items()
    ]
    context = {"sections": sections, "seen": fingerprint(desk.text)}
    return show(request, desk, "rules", "desk-rules", context)


@editor_view("GET")
def hours(request: HttpRequest, desk: Workspace) -> HttpResponse:
    spec = desk.spec
    context = {
        "priorities": spec.priorities,
        "default": spec.default_plan,
        "zone": spec.timezone,
        "plans": [
            (name, plan.calendar, [plan.hours.get(each) for each in spec.priorities])
            for name, plan in spec.plans.items()
        ],
        "calendars": [
            (name, each.timezone, hours_words(each), holiday_words(each))
            for name, each in spec.calendars.items()
        ],
    }
    return show(request, desk, "hours", "desk-hours", context)


@editor_view("GET")
def watched(request: HttpRequest, desk: Workspace) -> HttpResponse:
    rows = [(theme, watch_words(watch)) for theme, watch in desk.spec.watched.items()]
    return show(request, desk, "watched", "desk-watched", {"rows": rows})


def _routes(spec: DeskSpec) -> dict[str, Route]:
    if find_bad_references(spec):
        return dict.fromkeys(spec.themes, (None, None))
    rulebook = Rulebook(spec)
    return {theme: usual_route(rulebook, theme) for theme in spec.themes}
