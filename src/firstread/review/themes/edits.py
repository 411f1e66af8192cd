"""The edits that add a theme to a desk file: its id, entry, queue rule and priority rule."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count
from statistics import median_low

from firstread.desk.conditions import Clause
from firstread.desk.editor import Edit, Insert, KeyPath, Put
from firstread.desk.schema import DeskSpec, PriorityRule
from firstread.message import Record
from firstread.reading import Reading, Value
from firstread.review.periods import Month
from firstread.review.tickets import PastTicket
from firstread.rules.conditions import situation_of
from firstread.rules.rulebook import QueueChoice, Rulebook, UncoveredError
from firstread.topics.quotes import SafeText
from firstread.util.text import normalize_name

MOST_EXAMPLES = 500
_IDS_LISTED = 10
PEOPLE_SENT = "people sent such tickets there"


@dataclass(frozen=True)
class NewTheme:
    id: str
    phrases: Sequence[str]
    tickets: Sequence[PastTicket]

    def entry(self, spec: DeskSpec, month: Month, definition: str, **more: str) -> Put:
        """Return the edit that adds the theme to the main fact's values."""
        value = {
            "description": definition,
            "phrases": list(self.phrases),
            **more,
            "added": last_day(spec, month).isoformat(),
            "tickets": [ticket.id for ticket in self.tickets[:_IDS_LISTED]],
        }
        return Put(theme_path(spec, self.id), value)

    def rows(self, spec: DeskSpec) -> list[dict[str, object]]:
        """Return training examples. They are fragments, since nothing is erased from git."""
        tickets = self.tickets[:MOST_EXAMPLES]
        texts = SafeText([ticket.text for ticket in tickets]).fragments()
        return [
            {"id": ticket.id, "text": text, spec.main_fact: self.id}
            for ticket, text in zip(tickets, texts, strict=True)
            if text
        ]

    @property
    def subject(self) -> str:
        return ", ".join(f'"{phrase}"' for phrase in self.phrases[:4])


def theme_path(spec: DeskSpec, theme: str) -> KeyPath:
    return "facts", spec.main_fact, "values", theme


def last_day(spec: DeskSpec, month: Month) -> date:
    return (month.window.end - timedelta(microseconds=1)).astimezone(spec.zone).date()


def in_desks_style(spec: DeskSpec, name: str, taken: Collection[str]) -> str:
    """Return an unused form of the name, written as those of the desk's other themes are."""
    if all(theme == slug(theme) for theme in spec.themes):
        return unused(slug(name), taken)
    return unused(name[0].upper() + name[1:], taken, " ")


def slug(name: str) -> str:
    return "_".join(name.lower().split())


def unused(name: str, taken: Collection[str], gap: str = "_") -> str:
    """Return `name`, numbered if it is taken. Case and punctuation do not make a name distinct."""
    folded = set(map(normalize_name, taken))
    names = (f"{name}{gap}{number}" if number > 1 else name for number in count(1))
    return next(each for each in names if normalize_name(each) not in folded)


def destinations(spec: DeskSpec, tickets: Sequence[PastTicket]) -> Counter[str]:
    """Count the queues to which people sent these tickets."""
    return Counter(each.sent_to for each in tickets if each.sent_to and each.sent_to in spec.queues)


def usual_grade(spec: DeskSpec, month: Month, tickets: Sequence[PastTicket]) -> str | None:
    """Return the median revealed grade, or None if there are too few outcomes."""
    ranks = [spec.priorities.index(g) for ticket in tickets if (g := month.revealed(ticket))]
    enough = len(ranks) >= spec.review.floors.rule_outcomes
    return spec.priorities[median_low(ranks)] if enough else None


def usual_route(
    spec: DeskSpec, theme: Value, queue: str | None = None
) -> tuple[QueueChoice | None, PriorityRule | None]:
    """Return the rules that match a ticket which has this theme and no other known fact."""
    reading = Reading({**spec.unknown_facts, spec.main_fact: theme}, 1, "given")
    try:
        return Rulebook(spec).route(situation_of(spec, reading, Record()), queue)
    except UncoveredError:
        return None, None


def create_summary(theme: str, tickets: int, queue: str) -> str:
    return f"Create {theme} from {tickets:,} tickets, and send it to {queue}."


def split_summary(theme: str, parent: str) -> str:
    return f"Split {theme} from {parent}."


def queue_edits(spec: DeskSpec, theme: str, like: str, queue: str, because: str) -> Iterator[Edit]:
    """Send a new theme to a queue, which is added if the desk lacks it."""
    if queue == spec.refusal:
        because = "nobody has yet said where such tickets go"
    elif queue not in spec.queues:
        because = "it has a queue of its own"
        yield Put(("queues", queue), {})
    yield queue_rule(spec, theme, like, queue, because)


def queue_rule(spec: DeskSpec, theme: str, like: str, queue: str, because: str) -> Insert:
    """Insert a rule just above the one that matches `like`, so overrides still come first."""
    choice, _ = usual_route(spec, like)
    name = unused(f"{slug(theme)}_queue", [rule.id for rule in spec.queue_rules])
    rule = {"id": name, "when": {spec.main_fact: theme}, "queue": queue, "because": because}
    return Insert(("queue_rules",), rule, before=choice.rule.id if choice else None)


def grade_rule(
    spec: DeskSpec, theme: str, like: str, queue: str | None, grade: str | None
) -> Iterator[Edit]:
    """Insert a priority rule below the more urgent ones, but above any catch-all."""
    _, usual = usual_route(spec, like, queue)
    if usual and (grade is None or usual.locked):
        return
    because = "its outcomes revealed this" if grade else "too few outcomes are known yet"
    grade = grade or spec.priorities[min(2, len(spec.priorities) - 1)]
    milder = spec.priorities[spec.priorities.index(grade) + 1 :]
    below = (
        r for r in spec.priority_rules if r is usual or (r.priority in milder and not r.locked)
    )
    name = unused(f"{slug(theme)}_default", [rule.id for rule in spec.priority_rules])
    rule = {"id": name, "when": {spec.main_fact: theme}, "priority": grade, "because": because}
    yield Insert(("priority_rules",), rule, before=next((each.id for each in below), None))


def clauses_naming(spec: DeskSpec, theme: str) -> Iterator[tuple[KeyPath, Clause]]:
    """Yield each clause that names the theme, with its path in the desk file."""
    for section in ("queue_rules", "priority_rules", "flag_rules"):
        for rule in getattr(spec, section):
            rows = enumerate(getattr(rule, "table", ()))
            whens = [((), rule.when), *((("table", number), row.when) for number, row in rows)]
            for place, when in whens:
                for number, clause in enumerate(when):
                    if (choice := clause.choices.get(spec.main_fact)) and theme in choice.values:
                        yield (section, rule.id, *place, "when", number), clause
