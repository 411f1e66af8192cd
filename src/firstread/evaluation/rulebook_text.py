"""A desk's rules in words, for an LLM to apply, and the record that they need."""

import json
from collections.abc import Iterator

from firstread.desk.condition_words import ConditionWords
from firstread.desk.conditions import FREE_TEXT_KEYS, OneOf
from firstread.desk.schema import DeskSpec, QueueRow, QueueRule, Rule
from firstread.errors import format_value
from firstread.evaluation.answer_key import scored_fields
from firstread.evaluation.test_set import CountsByTheme
from firstread.language.codes import NAMES
from firstread.language.detection import language_of
from firstread.message import Message
from firstread.util.phrases import GAP_WORDS


class RulebookText(ConditionWords):
    """The rules as a prompt, in `text`."""

    whose = "your"

    def __init__(self, spec: DeskSpec) -> None:
        super().__init__(spec)
        self._flags = [rule for rule in spec.flag_rules if rule.scored]
        rules: list[Rule | QueueRow] = [*spec.queue_rules, *spec.priority_rules, *self._flags]
        rules += [row for rule in spec.queue_rules for row in rule.table]
        self._clauses = [clause for rule in rules for clause in rule.when]
        tests = [test for clause in self._clauses for test in clause.choices.items()]
        # A rule may name customers or serials. Those are tested here, and only the result is sent.
        self._checks = [test for test in tests if test[0] in FREE_TEXT_KEYS]
        self.text = "\n".join(self._lines())

    def record(self, message: Message, counts: CountsByTheme) -> str:
        """Return the JSON record of a matched message, without any name, address or serial."""
        spec, record = self._spec, message.record
        today = message.received.astimezone(spec.zone).date()
        sent: dict[str, object] = {
            "plan": record.plan or spec.default_plan,
            "device_family": record.device_family or list(record.families) or None,
            "priors": [
                {spec.main_fact: theme, "days_ago": (today - prior.received.date()).days}
                for theme, repeats in counts.items()
                for prior in repeats.priors
            ],
        }
        if any(clause.known_customer is not None for clause in self._clauses):
            sent["known_customer"] = record.plan is not None
        if spec.tests_language:
            sent["language"] = NAMES.get(language_of(message.text) or "", "unknown")
        for key, choice in self._checks:
            value = message.channel if key == "channel" else getattr(record, key)
            is_named = format_value(value).casefold() in {
                format_value(v).casefold() for v in choice.values
            }
            sent[self._check(key, choice)] = is_named != choice.negated
        return json.dumps(sent)

    def _lines(self) -> Iterator[str]:
        spec = self._spec
        yield "# Routing"
        yield "Then route the ticket by these rules, from your facts and the <record>."
        yield "The record is true, whatever the ticket says."
        yield f"Add these to the same JSON object: {', '.join(scored_fields(spec))}."
        yield "\n## queue: the first rule that gives a queue decides"
        for rule in spec.queue_rules:
            yield f"- {rule.id}: {self.when(rule.when)}: {_outcome(rule)}"
            yield from (f"  - {self.when(row.when)}: {row.queue}" for row in rule.table)
        yield "\n## priority: the first rule that matches decides"
        yield f"- if queue is {spec.refusal}: null, and sla_hours is null too"
        yield from (f"- {self.when(each.when)}: {each.priority}" for each in spec.priority_rules)
        yield "\n## sla_hours, by the record's plan and your priority"
        for name, plan in spec.plans.items():
            yield f"- {name}: " + ", ".join(f"{grade} = {n}" for grade, n in plan.hours.items())
        for flag in self._flags:
            yield f"\n## {flag.id}\nTrue {self.when(flag.when)}. Otherwise false."
        yield from self._terms()

    def _terms(self) -> Iterator[str]:
        spec = self._spec
        if spec.devices:
            yield "\n## devices"
            yield "device_family is the record's. If it is a list, a test must hold for all of it."
        for name, device in spec.devices.items():
            lacks = ", ".join(device.lacks) or "nothing"
            yield f"- {name}: lacks {lacks}; escalation queue {device.escalates_to or 'none'}"
        if spec.repeat_window_days is not None:
            yield "\n## the repeat count"
            yield (
                f"1, plus each of the record's priors that has this ticket's {spec.main_fact}"
                f" and is from 0 to {spec.repeat_window_days} days ago."
            )
        if any(clause.mentions for clause in self._clauses):
            yield "\n## phrases"
            yield (
                "Case and apostrophes do not matter. A * stands for any ending of its word,"
                f" and ... for up to {GAP_WORDS} other words."
            )

    def choice(self, key: str, choice: OneOf) -> str:
        if key in FREE_TEXT_KEYS:
            return f"the record's {self._check(key, choice)} is true"
        return super().choice(key, choice)

    def _check(self, key: str, choice: OneOf) -> str:
        return f"check_{self._checks.index((key, choice)) + 1}"


def _outcome(rule: QueueRule) -> str:
    if rule.table:
        return "the first of these rows that matches, if any does"
    return rule.queue or "the escalation queue of the record's device_family, if it has one"
