"""The forms for a queue, priority or flag rule, and for a line of a queue rule's table."""

from collections.abc import Sequence
from typing import ClassVar

from django import forms
from django.http import QueryDict

from firstread.desk.conditions import ALWAYS, as_written
from firstread.desk.editor import Edit, Move, step_to
from firstread.desk.names import Document, RuleSection
from firstread.desk.schema import PriorityRule, QueueRow, QueueRule, Rule
from firstread.server.editor import edits
from firstread.server.editor.conditions import Conditions
from firstread.server.editor.drafts import Workspace
from firstread.server.editor.entry_forms import EntryForm, NoSuchEntryError
from firstread.server.editor.fields import NameField, TextField, name_choice, tick

# Choices that no name is taken for, since a name needs a letter or a digit.
_ESCALATE, _LAST = "^", "$"


class _WithConditions(EntryForm):
    kind: ClassVar[RuleSection]
    page = "desk-rules"
    conditions: Conditions

    def __init__(
        self, desk: Workspace, old: str | None, line: int | None, data: QueryDict | None = None
    ) -> None:
        super().__init__(desk, old, line, data)
        when = self.entry.when if self.entry else ALWAYS
        self.conditions = Conditions(self.spec, self.kind, when, data)

    def clean(self) -> None:
        if problem := self.conditions.problem():
            raise forms.ValidationError(problem)

    def reason_field(self) -> forms.Field:
        return TextField(1, initial=self.entry and self.entry.because, label="Because (optional)")


class RuleForm(_WithConditions):
    removal_help = "A rule that can only match after this one goes with it."

    @property
    def rules(self) -> Sequence[Rule]:
        return getattr(self.spec, self.kind)  # type: ignore[no-any-return]

    def find(self) -> Rule:
        return {rule.id: rule for rule in self.rules}[str(self.old)]

    def taken_names(self) -> list[str]:
        return [rule.id for rule in self.rules]

    def make_fields(self) -> dict[str, forms.Field]:
        return {
            **self.outcome_fields(),
            "name": NameField(initial=self.old, help_text="Agents see it on its tickets."),
            "because": self.reason_field(),
            "locked": tick(
                "The monthly review must leave it alone", initial=self.entry and self.entry.locked
            ),
        }

    def outcome_fields(self) -> dict[str, forms.Field]:
        return {}

    def write_outcome(self, rule: Document) -> None:
        pass

    def fits_above(self, rule: Rule) -> bool:
        """Whether a new rule, for which no place was chosen, should come before this one."""
        return False

    def place_field(self, automatic: str) -> forms.Field:
        ids = self.taken_names()
        following = [*ids, _LAST][ids.index(self.old) + 1] if self.old else ""
        choices = [*((each, f"Above {each}") for each in ids if each != self.old), (_LAST, "Last")]
        return forms.ChoiceField(
            choices=choices if self.old else [("", automatic), *choices],
            initial=following,
            required=False,
            help_text="The first rule that matches decides.",
        )

    def apply(self, document: Document) -> list[Edit]:
        name, place = self.cleaned_data["name"], self.cleaned_data.get("place")
        if self.is_new:
            place = place or next((rule.id for rule in self.rules if self.fits_above(rule)), _LAST)
            rules = document[self.kind] = document.get(self.kind) or []
            rules.insert([*self.taken_names(), _LAST].index(place), {"id": name})
        rule = self.named_entry(document)
        self.conditions.write_to(rule)
        self.write_outcome(rule)
        self.write(rule, "because", "locked")
        if self.is_new or not place or "place" not in self.changed_data:
            return []
        return [Move((self.kind, name), None if place == _LAST else place)]

    def is_general(self, rule: Rule) -> bool:
        """Whether a rule asks about nothing but the theme, and is not locked."""
        tested = {key for clause in rule.when for key in as_written(clause)}
        return tested <= {self.spec.main_fact} and not rule.locked


class QueueRuleForm(RuleForm):
    kind, noun = "queue_rules", "queue rule"

    def outcome_fields(self) -> dict[str, forms.Field]:
        spec, rule = self.spec, self.entry
        fields = {"place": self.place_field("Above the rules that go by theme")}
        if rule and rule.table:
            return fields
        choices = [("", "Choose…"), *((queue, queue) for queue in spec.queues_and_refusal)]
        if spec.devices or (rule and rule.escalate):
            choices.append((_ESCALATE, "The queue that its device escalates to"))
        initial = rule and (rule.queue or _ESCALATE)
        queue = forms.ChoiceField(choices=choices, initial=initial, label="Send it to")
        table = tick("Make it a table, with this as its last line and more to be added above")
        return {"queue": queue, **({"is_table": table} if self.is_new else {}), **fields}

    def write_outcome(self, rule: Document) -> None:
        if "queue" not in self.changed_data:
            return
        queue = self.cleaned_data["queue"]
        if self.cleaned_data.get("is_table") and queue != _ESCALATE:
            rule["table"] = [{"queue": queue}]
            return
        edits.put(rule, "queue", queue != _ESCALATE and queue)
        edits.put(rule, "escalate", queue == _ESCALATE)

    def fits_above(self, rule: Rule) -> bool:
        assert isinstance(rule, QueueRule)
        return self.is_general(rule) and (rule.queue != self.spec.refusal or rule.when == ALWAYS)


class PriorityRuleForm(RuleForm):
    kind, noun = "priority_rules", "priority rule"
    removal_help = ""

    def outcome_fields(self) -> dict[str, forms.Field]:
        initial = self.entry and self.entry.priority
        return {
            "priority": name_choice(self.spec.priorities, "Choose…", initial=initial),
            "place": self.place_field("Below the more urgent rules"),
        }

    def write_outcome(self, rule: Document) -> None:
        self.write(rule, "priority")

    def fits_above(self, rule: Rule) -> bool:
        assert isinstance(rule, PriorityRule)
        priorities = self.spec.priorities
        milder = priorities[priorities.index(self.cleaned_data["priority"]) + 1 :]
        return rule.when == ALWAYS or self.is_general(rule) or rule.priority in milder


class FlagRuleForm(RuleForm):
    kind, noun = "flag_rules", "flag"
    removal_help = ""


class LineForm(_WithConditions):
    """A row of the table of the rule `old`."""

    kind, noun = "queue_rules", "line"

    @property
    def title(self) -> str:
        return f"Add a line to {self.old}" if self.is_new else f"A line of {self.old}"

    def find(self) -> QueueRow | None:
        self._rows = {r.id: r.table for r in self.spec.queue_rules if r.table}[str(self.old)]
        return None if self.line is None else self._rows[self.line]

    def make_fields(self) -> dict[str, forms.Field]:
        if not self.old:
            raise NoSuchEntryError
        initial, most = self.entry and self.entry.queue, len(self._rows) + self.is_new
        queues = self.spec.queues_and_refusal
        return {
            "queue": name_choice(queues, "Choose…", initial=initial, label="Send it to"),
            "position": forms.IntegerField(
                min_value=1,
                max_value=most,
                initial=(self.line or 0) + 1,
                help_text=f"From 1 to {most}. The first line that matches decides.",
            ),
            "because": self.reason_field(),
        }

    def apply(self, document: Document) -> list[Edit]:
        rows = edits.entry(document, self.kind, str(self.old))["table"]
        wanted = self.cleaned_data["position"] - 1
        if self.line is None:
            rows.insert(wanted, {})
        row = rows[wanted if self.line is None else self.line]
        self.conditions.write_to(row)
        self.write(row, "queue", "because")
        return moved((self.kind, str(self.old), "table"), rows, self.line, wanted)

    def remove(self, document: Document, heir: str) -> None:
        if self.line is not None:
            edits.remove_line(document, str(self.old), self.line)


def moved(path: tuple[str, ...], items: list[Document], at: int | None, to: int) -> list[Edit]:
    """Return the edit, if one is needed, that moves a list's item to another position."""
    if at is None or at == to or not 0 <= to < len(items):
        return []
    following = to if to < at else to + 1
    return [Move((*path, at), step_to(items, following) if following < len(items) else None)]
