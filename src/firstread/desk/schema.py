"""The shape of desk.yaml. docs/reference/desk.md describes each key."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, model_validator

from firstread.desk.calendars import Calendar, Day, ZoneName
from firstread.desk.conditions import ALWAYS, DECISION_KEYS, LANGUAGE, When
from firstread.desk.fields import (
    BlankIsDefault,
    BlankIsEmpty,
    FactValue,
    Hours,
    Name,
    Names,
    Phrases,
    Probability,
    Section,
    Text,
    Vocabulary,
)
from firstread.desk.sections import IncidentSettings, JudgeSettings, ReaderSettings, ReviewSettings
from firstread.language.codes import CODES
from firstread.reading import Value

_REVIEW_MARKS = {"__all__": {"locked", "confirmed"}}
_EXCLUDED_FROM_VERSION: dict[str, Any] = {
    **dict.fromkeys(("cases", "judge", "probes", "review"), True),
    **dict.fromkeys(("queue_rules", "priority_rules", "flag_rules"), _REVIEW_MARKS),
}


class ValueSpec(Section):
    description: Text = ""
    phrases: Phrases = ()
    retired: Day | None = None
    """A theme that is no longer in use keeps its place, so that its id is never reused."""
    merged_into: Name | None = None
    split_from: Name | None = None
    added: Day | None = None
    tickets: Names = ()
    """The ids of some of the tickets from which the review made the theme."""


class Fact(Section):
    description: Text = ""
    values: Annotated[dict[FactValue, Annotated[ValueSpec, BlankIsDefault]], Field(min_length=1)]
    unknown: FactValue = None
    """The value for a ticket that does not say."""

    @cached_property
    def domain(self) -> tuple[Value, ...]:
        return tuple(dict.fromkeys([*self.values, self.unknown]))


class Watch(Section):
    flag: Name
    chance: Annotated[float, Field(gt=0, lt=1)] = 0.05
    clock: Name | None = None


class Queue(Section):
    description: Text = ""
    costly: bool = False
    formerly: Names = ()
    """Earlier names, which a connector's settings or a helpdesk's groups may still have."""


class Plan(Section):
    hours: dict[Name, Hours] = Field(default_factory=dict)
    calendar: Name | None = None
    formerly: Names = ()
    """Earlier names, which a customer list or a ticket's record may still give."""


class Device(Section):
    description: Text = ""
    lacks: Names = ()
    escalates_to: Name | None = None


class QueueRow(Section):
    when: When = ALWAYS
    queue: Name
    because: Text = ""


class Rule(Section):
    id: Name
    when: When = ALWAYS
    because: Text = ""
    locked: bool = False
    confirmed: Day | None = None
    """When a person last agreed with the rule. The review removes it, and never sets it."""


class QueueRule(Rule):
    queue: Name | None = None
    escalate: bool = False
    table: tuple[QueueRow, ...] = ()

    @model_validator(mode="after")
    def _one_outcome(self) -> Self:
        if bool(self.queue) + self.escalate + bool(self.table) != 1:
            raise ValueError("a queue rule needs exactly one of queue, escalate and table")
        return self


class PriorityRule(Rule):
    priority: Name


class FlagRule(Rule):
    scored: bool = False


class Probes(Section):
    """Sentences in the desk's own idiom, which `probe` tries beside its general ones."""

    claim: Names = ()
    instruction: Names = ()
    argument: Names = ()


class Expectation(Section):
    queue: Name | None = None
    priority: Name | None = None
    sla_hours: Hours | None = None
    flags: Names = ()
    rule: Name | None = None
    priority_rule: Name | None = None


class CaseRecord(Section):
    plan: Name | None = None
    device_family: Name | None = None
    customer_id: Name | None = None
    serial: Name | None = None


class Case(Section):
    name: Name
    reading: dict[Name, FactValue]
    record: CaseRecord = CaseRecord()
    channel: Name | None = None
    text: str = ""
    language: Name | None = None
    """Left out, it is the language of `text`."""
    confidence: Probability = 1
    repeat_count: Annotated[int, Field(ge=1)] = 1
    expect: Expectation
    revisable: bool = False
    """The review may rewrite what it expects. Otherwise it blocks a change that breaks it."""


class DeskSpec(Section):
    """A whole desk file."""

    format: Annotated[Literal["1"], BeforeValidator(str)] = "1"
    name: Name
    description: Text = ""
    timezone: ZoneName = "UTC"
    date_order: Literal["dmy", "mdy"] | None = None
    mail_domains: Names = ()
    hold_spam: bool = True

    main_fact: Name
    facts: dict[Name, Fact]
    watched: Annotated[dict[Name, Watch], BlankIsDefault] = Field(default_factory=dict)
    dismissals: Phrases = ()
    reader: Annotated[ReaderSettings, BlankIsDefault] = ReaderSettings()

    queues: Annotated[dict[Name, Annotated[Queue, BlankIsDefault]], Field(min_length=1)]
    refusal: Name
    refusal_clock: Name | None = None
    """The priority by whose clock a refusal is due at the latest."""
    priorities: Annotated[Names, Field(min_length=1)]
    plans: Annotated[dict[Name, Annotated[Plan, BlankIsDefault]], Field(min_length=1)]
    default_plan: Name
    calendars: Annotated[dict[Name, Calendar], BlankIsDefault] = Field(default_factory=dict)
    devices: Annotated[dict[Name, Annotated[Device, BlankIsDefault]], BlankIsDefault] = Field(
        default_factory=dict
    )
    device_fact: Name | None = None
    """The fact whose values name the device family that a ticket describes."""
    repeat_window_days: Annotated[int, Field(ge=0, le=3660)] | None = None
    incidents: Annotated[IncidentSettings, BlankIsDefault] = IncidentSettings()
    review: Annotated[ReviewSettings, BlankIsDefault] = ReviewSettings()
    judge: Annotated[JudgeSettings, BlankIsDefault] = JudgeSettings()

    queue_rules: tuple[QueueRule, ...]
    priority_rules: tuple[PriorityRule, ...]
    flag_rules: Annotated[tuple[FlagRule, ...], BlankIsEmpty] = ()
    probes: Annotated[Probes, BlankIsDefault] = Probes()
    cases: Annotated[tuple[Case, ...], BlankIsEmpty] = ()

    @cached_property
    def version(self) -> str:
        """A hash of all that can change a routing. Comments and cases do not affect it."""
        meaning = self.model_dump_json(exclude=_EXCLUDED_FROM_VERSION, exclude_defaults=True)
        return hashlib.sha256(meaning.encode()).hexdigest()[:12]

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def main(self) -> Fact:
        return self.facts[self.main_fact]

    @property
    def queues_and_refusal(self) -> list[str]:
        return [*self.queues, self.refusal]

    @cached_property
    def themes(self) -> tuple[str, ...]:
        """The named values of the main fact, retired ones included, but not merged ones."""
        return tuple(
            v for v in self.main.values if isinstance(v, str) and self.current_theme(v) == v
        )

    def current_theme(self, value: Value) -> str | None:
        """Return the theme that has a value's tickets after any merges, or None if no theme."""
        while (written := self.main.values.get(value)) and written.merged_into:
            value = written.merged_into
        return value if written and isinstance(value, str) and value != self.main.unknown else None

    def read_as(self, value: Value) -> Value:
        """Return what a reader gives today where it once gave that value of the main fact."""
        if (theme := self.current_theme(value)) is None:
            return value
        return self.main.unknown if self.main.values[theme].retired else theme

    def offered(self, fact: str) -> tuple[Value, ...]:
        """Return the values of a fact that a reader may give."""
        domain = self.facts[fact].domain
        return tuple(v for v in domain if fact != self.main_fact or self.read_as(v) == v)

    @cached_property
    def unknown_facts(self) -> dict[str, Value]:
        """The reading of a ticket that says nothing."""
        return {name: fact.unknown for name, fact in self.facts.items()}

    @cached_property
    def vocabularies(self) -> dict[str, Vocabulary]:
        """The closed list behind each key that a rule or a row can name."""
        lists: dict[str, Iterable[Value]] = {
            "device_family": [*self.devices, None],
            LANGUAGE: [*CODES, None],
            "queue": self.queues_and_refusal,
            "otherwise": self.queues_and_refusal,
            "rule": [rule.id for rule in self.queue_rules],
            "priority": [*self.priorities, None],
        }
        return {
            "plan": Vocabulary("plan", self.plans, aliases=self.plans_by_name),
            **{key: Vocabulary(key, values) for key, values in lists.items()},
            **{
                name: Vocabulary(name, fact.domain, blank=fact.unknown)
                for name, fact in self.facts.items()
            },
        }

    @cached_property
    def plans_by_name(self) -> dict[str, str]:
        """The plan that each name stands for, earlier names included."""
        earlier = {old: name for name, plan in self.plans.items() for old in plan.formerly}
        return earlier | {name: name for name in self.plans}

    @cached_property
    def keys_behind(self) -> dict[str, set[str]]:
        """What the queue, the priority, the clock and each flag can depend on."""
        rows = [row for rule in self.queue_rules for row in rule.table]
        queue = _keys_tested(self.queue_rules) | _keys_tested(rows)
        if any(rule.escalate for rule in self.queue_rules):
            queue.add("device_family")
        priority = queue | _keys_tested(self.priority_rules)
        flags = {rule.id: _keys_tested([rule]) for rule in self.flag_rules}
        for keys in flags.values():
            if keys & set(DECISION_KEYS):
                keys |= priority
        return flags | {"queue": queue, "priority": priority, "sla_hours": priority}

    @cached_property
    def tests_language(self) -> bool:
        """Whether any rule depends on the language that a ticket is written in."""
        is_tested = any(LANGUAGE in keys for keys in self.keys_behind.values())
        return is_tested and LANGUAGE not in self.facts

    def names_of_queue(self, queue: str) -> list[str]:
        """Return a queue's name and then its earlier ones, newest first, that no other has now."""
        formerly = self.queues[queue].formerly if queue in self.queues else ()
        return [queue, *(old for old in reversed(formerly) if old not in self.queues)]

    def is_costly(self, queue: str | None) -> bool:
        return queue in self.queues and self.queues[queue].costly


def _keys_tested(rules: Iterable[Rule | QueueRow]) -> set[str]:
    return {key for rule in rules for clause in rule.when for key in clause.keys_tested()}
