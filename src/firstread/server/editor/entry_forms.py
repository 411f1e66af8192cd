"""The forms that add, change and remove a theme, a watch, a queue, a plan or a calendar."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import Any, ClassVar
from zoneinfo import available_timezones

from django import forms
from django.http import QueryDict
from django.utils import timezone

from firstread.desk import names
from firstread.desk.calendars import Span
from firstread.desk.editor import Edit
from firstread.desk.names import Document, Kind
from firstread.desk.references import find_bad_references
from firstread.desk.schema import Plan, Queue, ValueSpec, Watch
from firstread.errors import InputError
from firstread.rules.rulebook import Rulebook
from firstread.server.editor import edits
from firstread.server.editor.conditions import Conditions
from firstread.server.editor.drafts import Change, Workspace
from firstread.server.editor.edits import put
from firstread.server.editor.fields import (
    ListField,
    NameField,
    PercentField,
    TextField,
    name_choice,
    tick,
)
from firstread.util.text import normalize_name

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MINUTES_A_DAY = 24 * 60
# Choices that no name is taken for, since a name needs a letter or a digit.
_OWN_QUEUE, _RETIRE = "+", "-"


class NoSuchEntryError(InputError):
    def __init__(self) -> None:
        super().__init__("That is no longer in the desk. It may have been renamed or removed.")


class EntryForm(forms.Form):
    """One named part of the desk, `old`, or a new one.

    Only the fields that were changed are written, so the rest of the entry stays as it is.
    """

    kind: ClassVar[Kind]
    noun: ClassVar[str]
    page: ClassVar[str]
    """The URL name of the page that lists them."""
    conditions: Conditions | None = None
    removal_help = ""

    def __init__(
        self, desk: Workspace, old: str | None, line: int | None, data: QueryDict | None = None
    ) -> None:
        super().__init__(data, label_suffix="")
        self.desk, self.spec, self.old, self.line = desk, desk.spec, old, line
        try:
            self.entry = self.find() if old else None
        except LookupError:
            raise NoSuchEntryError from None
        self.fields.update(self.make_fields())

    @property
    def is_new(self) -> bool:
        return self.entry is None

    @property
    def title(self) -> str:
        return f"Add a {self.noun}" if self.is_new else f"The {self.noun} {self.old}"

    def find(self) -> Any:
        """Return the entry named `old`, or raise LookupError."""
        return getattr(self.spec, self.kind)[self.old]

    def make_fields(self) -> dict[str, forms.Field]:
        raise NotImplementedError

    def apply(self, document: Document) -> Iterable[Edit] | None:
        raise NotImplementedError

    def steps(self) -> list[Change]:
        return [self.apply]

    def heirs(self) -> list[tuple[str, str]]:
        """Return what may take its place if it is removed, or nothing if nothing need."""
        return []

    def remove(self, document: Document, heir: str) -> None:
        edits.remove(document, self.kind, str(self.old), heir)

    def taken_names(self) -> Iterable[str]:
        return getattr(self.spec, self.kind)  # type: ignore[no-any-return]

    def clean_name(self) -> str:
        if self.old and "name" not in self.changed_data:
            return self.old
        name: str = self.cleaned_data["name"]
        for taken in self.taken_names():
            if taken != self.old and normalize_name(taken) == normalize_name(name):
                raise forms.ValidationError(f"The name {taken} is taken.")
        return name

    def named_entry(self, document: Document) -> Document:
        """Return the entry to change, after adding or renaming it."""
        name = self.cleaned_data["name"]
        if self.old and name != self.old:
            names.rename(document, self.kind, self.old, name)
        return edits.entry(document, self.kind, name)

    def pass_on_name(self, document: Document, heir: str) -> None:
        """Have `heir` go by the old name too, since records outside the desk may still give it."""
        if not (self.old and self.entry) or heir == self.old:
            return
        entry = edits.entry(document, self.kind, heir)
        known = [*names.listed(entry.get("formerly") or []), *self.entry.formerly]
        published = getattr(self.desk.published.spec, self.kind)
        if any(self.old in (name, *each.formerly) for name, each in published.items()):
            known.append(self.old)
        put(entry, "formerly", [name for name in dict.fromkeys(map(str, known)) if name != heir])

    def write(self, entry: Document, *keys: str) -> None:
        for key in keys:
            if key in self.fields and (self.is_new or key in self.changed_data):
                put(entry, key, self.cleaned_data[key])


class ThemeForm(EntryForm):
    kind, noun, page = "themes", "theme", "desk"
    removal_help = (
        "A merged theme's tickets and examples go to the other theme, and follow its rules."
        " A retired theme is no longer given to new tickets, and can be brought back."
    )

    def find(self) -> ValueSpec:
        if self.old not in self.spec.themes:
            raise LookupError
        return self.spec.main.values[self.old]

    def make_fields(self) -> dict[str, forms.Field]:
        spec, theme = self.spec, self.entry or ValueSpec()
        fields: dict[str, forms.Field] = {
            "name": NameField(initial=self.old),
            "description": TextField(
                initial=theme.description,
                help_text="What its tickets are about. The reader learns from this too.",
            ),
            "phrases": ListField(
                initial=theme.phrases,
                required=False,
                label="Typical phrases",
                help_text="Optional, with commas between. refund* also finds refunded.",
            ),
        }
        if theme.retired:
            return fields | {"retired": tick("Retired", initial=True)}
        if find_bad_references(spec):
            return fields
        choice, grade = edits.usual_route(Rulebook(spec), self.old) if self.old else (None, None)
        queues = [(queue, queue) for queue in spec.queues_and_refusal]
        fields["queue"] = forms.ChoiceField(
            choices=[*queues, (_OWN_QUEUE, "A new queue, named as the theme is")],
            initial=choice.queue if choice else _OWN_QUEUE,
            help_text="Where an ordinary ticket goes. Rules for special tickets still come first.",
        )
        fields["priority"] = name_choice(
            spec.priorities,
            None if grade else "As the rules decide",
            initial=grade and grade.priority,
            required=False,
        )
        return fields

    def taken_names(self) -> Iterable[str]:
        values = (value for value in self.spec.main.values if isinstance(value, str))
        # A theme may take back an earlier name of its own.
        return [v for v in values if not self.old or self.spec.current_theme(v) != self.old]

    def steps(self) -> list[Change]:
        name = self.cleaned_data["name"]
        if name == self.old or name not in self.spec.main.values:
            return [self.apply]
        # The earlier name is freed first, so that the theme keeps its place and its comments.
        return [lambda document: edits.delete_entry(document, "themes", name), self.apply]

    def apply(self, document: Document) -> None:
        data, name = self.cleaned_data, self.cleaned_data["name"]
        if self.old and name != self.old:
            edits.rename_theme(document, self.old, name, is_in_use=self._is_in_use(self.old))
        entry = edits.entry(document, "themes", name)
        self.write(entry, "description", "phrases")
        if "retired" in self.changed_data:
            del entry["retired"]
        if "queue" not in self.fields:
            return
        if (queue := data["queue"]) == _OWN_QUEUE:
            edits.entry(document, "queues", queue := name)
        edits.route_theme(document, name, queue)
        priority = data["priority"] if "priority" in self.changed_data else None
        edits.grade_theme(document, name, priority or None)

    def heirs(self) -> list[tuple[str, str]]:
        if not any(map(self._is_in_use, edits.all_names(self.spec, str(self.old)))):
            return []
        others = [t for t in self.spec.themes if t != self.old and self.spec.read_as(t) == t]
        return [*((theme, f"Merge it into {theme}") for theme in others), (_RETIRE, "Retire it")]

    def remove(self, document: Document, heir: str) -> None:
        spec, old = self.spec, str(self.old)
        if all(spec.read_as(theme) != theme for theme in spec.themes if theme != old):
            raise InputError("A desk needs at least one theme.")
        if not heir:
            edits.remove(document, "themes", old)
        elif heir == _RETIRE:
            edits.retire_theme(document, old, timezone.localdate(timezone=spec.zone))
        else:
            edits.merge_theme(document, spec, old, heir)

    def _is_in_use(self, theme: str) -> bool:
        """Whether a ticket or an example may have this name."""
        labels = (change.label for change in self.desk.changes.values())
        return theme in self.desk.published.spec.main.values or theme in labels


class WatchForm(EntryForm):
    kind, noun, page = "themes", "watch", "desk-watched"

    @property
    def title(self) -> str:
        return "Watch a theme" if self.is_new else f"The watch on {self.old}"

    def find(self) -> Watch:
        return self.spec.watched[str(self.old)]

    def make_fields(self) -> dict[str, forms.Field]:
        spec, watch = self.spec, self.entry
        themes = [t for t in spec.themes if t not in spec.watched and spec.read_as(t) == t]
        return {
            **({"theme": name_choice(themes, "Choose…")} if self.is_new else {}),
            "flag": NameField(
                initial=watch and watch.flag,
                help_text="What agents see on a ticket that might be this, such as possible_fraud.",
            ),
            "chance": PercentField(
                initial=watch.chance if watch else Watch.model_fields["chance"].default,
                label="From a probability of (%)",
                help_text="A lower figure misses fewer, and flags more.",
            ),
            "clock": name_choice(
                spec.priorities,
                "Its own priority",
                initial=watch and watch.clock,
                required=False,
                label="A flagged ticket is due as if it were",
            ),
        }

    def clean_chance(self) -> float:
        if not 0 < (chance := float(self.cleaned_data["chance"])) < 1:
            raise forms.ValidationError("Enter a percentage above 0 and below 100.")
        return chance

    def apply(self, document: Document) -> None:
        watched = edits.section(document, "watched")
        entry = edits.section(watched, self.old or self.cleaned_data["theme"])
        self.write(entry, "flag", "chance", "clock")

    def remove(self, document: Document, heir: str) -> None:
        edits.unwatch(document, str(self.old))


class QueueForm(EntryForm):
    kind, noun, page = "queues", "queue", "desk-queues"
    removal_help = "Tickets that were already decided stay where they are."

    def make_fields(self) -> dict[str, forms.Field]:
        queue = self.entry or Queue()
        hint = "Rules and connectors follow a new name. Automation must be earned again."
        return {
            "name": NameField(initial=self.old, help_text=hint if self.old else ""),
            "description": TextField(initial=queue.description),
            "costly": tick("Sending a ticket here is costly", initial=queue.costly),
        }

    def taken_names(self) -> Iterable[str]:
        return self.spec.queues_and_refusal

    def apply(self, document: Document) -> None:
        self.write(self.named_entry(document), "description", "costly")
        self.pass_on_name(document, self.cleaned_data["name"])

    def heirs(self) -> list[tuple[str, str]]:
        others = (queue for queue in self.spec.queues_and_refusal if queue != self.old)
        return [(queue, f"Send its tickets to {queue}") for queue in others]

    def remove(self, document: Document, heir: str) -> None:
        if len(self.spec.queues) == 1:
            raise InputError("A desk needs at least one queue.")
        super().remove(document, heir)


class PlanForm(EntryForm):
    kind, noun, page = "plans", "plan", "desk-hours"
    removal_help = "Customers who are on it get the default plan."

    @property
    def is_only(self) -> bool:
        """A desk with one set of response times does not call it a plan."""
        return not self.is_new and len(self.spec.plans) == 1

    @property
    def title(self) -> str:
        return "Response times" if self.is_only else super().title

    def make_fields(self) -> dict[str, forms.Field]:
        spec = self.spec
        plan = self.entry or spec.plans.get(spec.default_plan) or Plan()
        fields: dict[str, forms.Field] = {}
        if not self.is_only:
            hint = "As your customer list writes it. If you rename it, the old name still works."
            fields["name"] = NameField(initial=self.old, help_text=hint)
        for number, priority in enumerate(spec.priorities):
            fields[f"hours{number}"] = forms.FloatField(
                min_value=0.01,
                max_value=24 * 366,
                initial=plan.hours.get(priority),
                label=f"Hours to respond when it is {priority}",
            )
        fields["calendar"] = name_choice(
            spec.calendars,
            "Round the clock",
            initial=plan.calendar,
            required=False,
            label="Count the hours of",
        )
        if self.old != spec.default_plan:
            fields["is_default"] = tick("Use it for customers who have no plan on record")
        return fields

    def apply(self, document: Document) -> None:
        data = self.cleaned_data
        data.setdefault("name", self.old)
        entry = self.named_entry(document)
        self.pass_on_name(document, data["name"])
        for number, priority in enumerate(self.spec.priorities):
            hours, section = data[f"hours{number}"], edits.section(entry, "hours")
            section[names.key_for(section, priority)] = int(hours) if hours % 1 == 0 else hours
        self.write(entry, "calendar")
        if data.get("is_default"):
            document["default_plan"] = data["name"]

    def remove(self, document: Document, heir: str) -> None:
        if self.old == self.spec.default_plan:
            raise InputError("This is the default, which cannot be removed. Choose another first.")
        super().remove(document, self.spec.default_plan)
        self.pass_on_name(document, self.spec.default_plan)


class CalendarForm(EntryForm):
    kind, noun, page = "calendars", "calendar", "desk-hours"
    removal_help = "Clocks that keep its hours then run round the clock."

    def make_fields(self) -> dict[str, forms.Field]:
        spec, calendar = self.spec, self.entry
        week = calendar.week if calendar else [[(9 * 60, 17 * 60)]] * 5 + [[]] * 2
        fields: dict[str, forms.Field] = {"name": NameField(initial=self.old or "office")}
        for day, spans in zip(_DAYS, week, strict=True):
            fields[day] = ListField(1, initial=list(map(_span_words, spans)), required=False)
            fields[day].widget.attrs["placeholder"] = "Closed"
        fields[_DAYS[0]].help_text = "Such as 09:00-12:30, 13:30-17:00. Leave a closed day blank."
        zone, holidays = calendar and calendar.timezone, calendar and calendar.holidays
        country = holidays and holidays.country
        countries = {**({country: country} if country else {}), **_countries()}
        fields |= {
            "timezone": name_choice(
                sorted({*_zones(), *filter(None, [zone])}),
                f"The desk's, {spec.timezone}",
                initial=zone,
                required=False,
                label="Time zone",
            ),
            "country": forms.ChoiceField(
                choices=[("", "None"), *countries.items()],
                initial=country,
                required=False,
                label="Closed on the public holidays of",
            ),
            "subdivision": NameField(
                initial=holidays and holidays.subdivision,
                required=False,
                label="Region",
                help_text="Its code, such as CA for California. The UK needs ENG, NIR, SCT or WLS.",
            ),
            "dates": ListField(
                initial=holidays.dates if holidays else (),
                required=False,
                rows=2,
                label="Also closed on",
                help_text="Dates such as 2027-12-24, with commas between.",
            ),
        }
        if not any(plan.calendar for plan in spec.plans.values()):
            fields["is_used"] = tick("Count response times in these hours", initial=self.is_new)
        return fields

    def apply(self, document: Document) -> None:
        data, entry = self.cleaned_data, self.named_entry(document)
        if self.is_new or not set(_DAYS).isdisjoint(self.changed_data):
            entry["hours"] = {}
            for spans, run in groupby(_DAYS, key=data.__getitem__):
                days = [day[:3].lower() for day in run]
                key = f"{days[0]}-{days[-1]}" if len(days) > 1 else days[0]
                put(entry["hours"], key, spans[0] if len(spans) == 1 else spans)
        self.write(entry, "timezone")
        holidays = entry.get("holidays") or {}
        self.write(holidays, "country", "subdivision", "dates")
        put(entry, "holidays", holidays)
        for plan in self.spec.plans if data.get("is_used") else ():
            edits.entry(document, "plans", plan)["calendar"] = data["name"]


def _span_words(span: Span) -> str:
    opens, closes = span[0], span[1] - _MINUTES_A_DAY * (span[1] > _MINUTES_A_DAY)
    return "-".join(f"{minutes // 60:02}:{minutes % 60:02}" for minutes in (opens, closes))


@cache
def _zones() -> set[str]:
    return {zone for zone in available_timezones() if "/" in zone or zone == "UTC"}


@cache
def _countries() -> dict[str, str]:
    from holidays.registry import COUNTRIES

    return {code: re.sub("(?<=[a-z])(?=[A-Z])", " ", name) for name, code, *_ in COUNTRIES.values()}
