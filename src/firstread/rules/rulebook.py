"""The ordered rules of a desk, applied to one ticket."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from firstread.desk.schema import DeskSpec, PriorityRule, QueueRow, QueueRule
from firstread.errors import FirstreadError, format_value
from firstread.message import Flag, Record
from firstread.reading import Reading
from firstread.rules.conditions import Compiler, Situation, Test, situation_of

FORCED = QueueRule.model_construct(id="forced", because="a person chose it")


class UncoveredError(FirstreadError):
    """No rule of a section matches. A desk that passes its checks never raises it."""

    def __init__(self, section: str) -> None:
        super().__init__(f"nothing in {section} matches this ticket")
        self.section = section


@dataclass(frozen=True)
class QueueChoice:
    rule: QueueRule
    row: QueueRow | None
    queue: str


@dataclass(frozen=True)
class Decision:
    queue: str
    priority: str | None
    sla_hours: float | None
    flags: tuple[str, ...]
    plan: str
    due_hours: float
    """The hours until someone must act: `sla_hours`, or sooner where it might be urgent."""
    rule: str
    priority_rule: str | None
    why: str


class Rulebook:
    def __init__(self, spec: DeskSpec) -> None:
        self.spec = spec
        compiler = Compiler(spec)
        self._queue_rules: list[tuple[QueueRule, Test, Sequence[tuple[QueueRow, Test]]]] = []
        for number, rule in enumerate(spec.queue_rules):
            later = partial(self._queue_from, number + 1)
            rows = [(row, compiler.compile(row.when, later)) for row in rule.table]
            self._queue_rules.append((rule, compiler.compile(rule.when, later), rows))
        self._priority_rules = [(rule, compiler.compile(rule.when)) for rule in spec.priority_rules]
        self.flag_tests = {rule.id: compiler.compile(rule.when) for rule in spec.flag_rules}
        self.clauses = compiler.clauses
        # Where values are watched a refusal might be one, so it takes the most urgent clock.
        self._refusal_clock = spec.refusal_clock or (spec.priorities[0] if spec.watched else None)

    def decide(
        self,
        reading: Reading,
        record: Record,
        *,
        text: str = "",
        replies: Sequence[str] = (),
        channel: str | None = None,
        language: str | None = None,
        repeat_count: int = 1,
        forced_queue: str | None = None,
    ) -> Decision:
        """Return the queue, priority, clock and flags that the rules give a ticket."""

        def decide_on(record: Record) -> Decision:
            situation = situation_of(
                self.spec,
                reading,
                record,
                text=text,
                replies=replies,
                channel=channel,
                language=language,
                repeat_count=repeat_count,
            )
            return self._decide(reading, situation, forced_queue)

        try:
            return decide_on(record)
        except UncoveredError:
            # A desk with a rule for each family may have none that holds for all the candidates.
            if len(record.families) < 2:
                raise
        decisions = [decide_on(replace(record, families=(each,))) for each in record.families]
        return self._for_any_family(decisions, record.families, is_forced=bool(forced_queue))

    def route(
        self, situation: Situation, forced_queue: str | None = None
    ) -> tuple[QueueChoice, PriorityRule | None]:
        """Choose the queue and then the priority, and note both in the situation."""
        choice = (
            QueueChoice(FORCED, None, forced_queue)
            if forced_queue
            else self._choose_queue(situation)
        )
        situation.update(queue=choice.queue, rule=choice.rule.id, priority=None)
        if choice.queue == self.spec.refusal:
            return choice, None
        return choice, self.grade(situation)

    def grade(self, situation: Situation) -> PriorityRule:
        """Return the priority rule for a situation that has its queue and queue rule."""
        if not (rule := self._priority_rule(situation)):
            raise UncoveredError("priority_rules")
        situation["priority"] = rule.priority
        return rule

    def clock_rule(self, situation: Situation) -> PriorityRule | None:
        """Return the priority rule that lends a refusal its clock, if any does."""
        is_soonest = self._refusal_clock == self.spec.priorities[0]
        return None if is_soonest else self._priority_rule(situation)

    def _priority_rule(self, situation: Situation) -> PriorityRule | None:
        for rule, holds in self._priority_rules:
            if holds(situation):
                return rule
        return None

    def _clocks_of_refusal(self, situation: Situation) -> list[str]:
        rule, priorities = self.clock_rule(situation), self.spec.priorities
        clocks = [each for each in (self._refusal_clock, rule and rule.priority) if each]
        return clocks or [priorities[len(priorities) // 2]]

    def _decide(self, reading: Reading, situation: Situation, forced_queue: str | None) -> Decision:
        spec = self.spec
        choice, grade = self.route(situation, forced_queue)
        flags = [flag for flag, test in self.flag_tests.items() if test(situation)]
        watches = [spec.watched[value] for value in reading.suspected]
        hours = spec.plans[situation["plan"]].hours
        clocks = [grade.priority] if grade else self._clocks_of_refusal(situation)
        clocks += [watch.clock for watch in watches if watch.clock]
        return Decision(
            queue=choice.queue,
            priority=grade.priority if grade else None,
            sla_hours=hours[grade.priority] if grade else None,
            flags=tuple(sorted({*flags, *(watch.flag for watch in watches)})),
            plan=situation["plan"],
            due_hours=min(hours[priority] for priority in clocks),
            rule=choice.rule.id,
            priority_rule=grade.id if grade else None,
            why=self._why(reading, choice, grade, situation["repeat_count"]),
        )

    def _for_any_family(
        self, decisions: Sequence[Decision], families: Sequence[str], *, is_forced: bool
    ) -> Decision:
        """Refuse where the families' decisions differ, unless a person has chosen the queue."""
        spec, first = self.spec, decisions[0]
        flags = tuple(flag for flag in first.flags if all(flag in each.flags for each in decisions))
        if is_forced:
            most_urgent = min(decisions, key=lambda each: spec.priorities.index(each.priority))
            return replace(most_urgent, flags=flags)
        clocks = [each.due_hours for each in decisions]
        if len({(each.queue, each.priority) for each in decisions}) == 1:
            return replace(first, flags=flags, due_hours=min(clocks))
        if self._refusal_clock:
            clocks.append(spec.plans[first.plan].hours[self._refusal_clock])
        return Decision(
            queue=spec.refusal,
            priority=None,
            sla_hours=None,
            flags=flags,
            plan=first.plan,
            due_hours=min(clocks),
            rule=Flag.AMBIGUOUS_DEVICE.value,
            priority_rule=None,
            why=f"Refused, because the rules differ for {' and '.join(families)}.",
        )

    def _choose_queue(self, situation: Situation, first: int = 0) -> QueueChoice:
        for rule, holds, rows in self._queue_rules[first:]:
            if not holds(situation):
                continue
            if queue := self._escalation(situation) if rule.escalate else rule.queue:
                return QueueChoice(rule, None, queue)
            for row, row_holds in rows:
                if row_holds(situation):
                    return QueueChoice(rule, row, row.queue)
        raise UncoveredError("queue_rules")

    def _queue_from(self, first: int, situation: Situation) -> str:
        return self._choose_queue(situation, first).queue

    def _escalation(self, situation: Situation) -> str | None:
        queues = {
            self.spec.devices[family].escalates_to if family else None
            for family in situation["device_family"]
        }
        return queues.pop() if len(queues) == 1 else None

    def _why(
        self, reading: Reading, choice: QueueChoice, grade: PriorityRule | None, repeat_count: int
    ) -> str:
        because = (choice.row and choice.row.because) or choice.rule.because
        if grade is None:
            because = reading.unreadable or because or "a person must read it"
            return f"Refused by rule {choice.rule.id}, because {because}."
        seen = f"Read as {format_value(reading.facts[self.spec.main_fact])}"
        if repeat_count > 1:
            days = self.spec.repeat_window_days
            seen += f", which this device has reported {repeat_count} times in {days} days"
        aside = f" ({because})" if because else ""
        return (
            f"{seen}, so rule {choice.rule.id} sends it to {choice.queue}{aside}"
            f" and rule {grade.id} makes it {grade.priority}."
        )
