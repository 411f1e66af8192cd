"""A file of tickets with its answer key, which any reader can sit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from firstread.batch import route_in_time_order
from firstread.desk.examples import Example
from firstread.desk.schema import DeskSpec
from firstread.evaluation.answer_key import AnswerKey, GoldReader, build_answer_key
from firstread.evaluation.recorder import digest
from firstread.evaluation.scores import Mark, mark
from firstread.message import UNSURE_MATCH, Failure, Message
from firstread.pipeline import Pipeline, Read
from firstread.readers.base import Reader
from firstread.reading import Value
from firstread.tickets.output import routing_of
from firstread.tickets.repeats import Repeats
from firstread.tickets.routing import Prior, Routing
from firstread.tickets.threads import SeparateTickets
from firstread.tickets.ticket import Case, open_ticket
from firstread.util.progress import Progress


@dataclass(frozen=True)
class FixedPriors:
    by_theme: dict[Value, tuple[int, tuple[Prior, ...]]]
    """For each theme that the device has reported: the count with one more, and the priors."""

    def count(
        self, serial: str, theme: Value, received: datetime, id: str
    ) -> tuple[int, tuple[Prior, ...]]:
        return self.by_theme.get(theme, (1, ()))


def priors_in(spec: DeskSpec, history: Repeats, run: Sequence[Routing]) -> list[FixedPriors]:
    """What had come before each row of a run, whichever theme it might have been read as."""
    repeats, found = history.for_one_run(), [FixedPriors({}) for _ in run]
    arrivals = sorted((each.received, place) for place, each in enumerate(run) if each.received)
    for received, place in arrivals:
        routing = run[place]
        if not routing.serial or not routing.reading or set(routing.flags) & {*UNSURE_MATCH}:
            continue
        for theme in spec.main.domain:
            if (counted := repeats.count(routing.serial, theme, received, routing.id))[1]:
                found[place].by_theme[theme] = counted
        if routing.queue != spec.refusal:
            repeats.add(routing.serial, routing.reading[spec.main_fact], received, routing.id)
    return found


def route_apart(
    pipeline: Pipeline, messages: Sequence[Message], priors: Sequence[FixedPriors]
) -> Iterator[Routing]:
    spec = pipeline.rulebook.spec
    for read, past in zip(pipeline.read(messages), priors, strict=True):
        if not isinstance(read, Read):
            yield read
        elif read.reading is None:
            yield routing_of(spec, read.message, "held", reason=read.held_because)
        else:
            ticket = open_ticket(pipeline.rulebook, Case.of(read.message, read.reading), past)
            yield routing_of(spec, read.message, "routed", ticket)


@dataclass(frozen=True)
class TestSet:
    spec: DeskSpec
    items: Sequence[Message | Failure]
    examples: Sequence[Example]
    pipeline_for: Callable[[Reader], Pipeline]
    history: Repeats
    progress: Progress

    @cached_property
    def key(self) -> AnswerKey:
        return build_answer_key(self.spec, self.items, self.examples, self.route)

    def route(self, messages: Iterable[Message], reader: Reader) -> Iterator[Routing]:
        past = SeparateTickets(self.spec, self.history.for_one_run())
        return route_in_time_order(self.pipeline_for(reader), past, messages, self.progress)

    def marks(self, reader: Reader) -> list[Mark]:
        routings = self.route(self.key.messages, reader)
        return [mark(self.spec, *pair) for pair in zip(self.key.golds, routings, strict=True)]

    @cached_property
    def by_gold(self) -> list[Routing]:
        """Each row as a perfect reader would have it routed."""
        return list(self.route(self.key.messages, GoldReader(self.spec)))

    @cached_property
    def true_priors(self) -> list[FixedPriors]:
        return priors_in(self.spec, self.history, self.by_gold)

    @cached_property
    def row_hashes(self) -> list[str]:
        """Of all that decides a row's mark, apart from the reader and the rules."""
        key = self.key
        rows = zip(key.messages, key.golds, self.by_gold, self.true_priors, strict=True)
        return [
            digest(
                [
                    [message.text, message.channel, routing.plan, routing.device_family],
                    {str(theme): count for theme, (count, _) in priors.by_theme.items()},
                    [dict(gold.facts), gold.answers],
                ]
            )
            for message, gold, routing, priors in rows
        ]

    @cached_property
    def data_hash(self) -> str:
        """Of what is measured, whatever the file's name, format and order."""
        return digest(sorted(self.row_hashes))[:16]

    def explain_failures(self, routings: Iterable[Routing]) -> None:
        """For a report that only counts the rows that could not be read."""
        if first := next((each for each in routings if each.status == "failed"), None):
            self.progress.note(f"The first that could not be read: {first.reason}")
