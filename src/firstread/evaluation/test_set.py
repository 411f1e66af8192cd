"""A file of tickets with its answer key, which any reader can sit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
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
from firstread.tickets.events import Received, apply
from firstread.tickets.output import routing_of
from firstread.tickets.repeats import NO_REPEATS, RepeatCount, Repeats
from firstread.tickets.routing import Routing
from firstread.tickets.run_store import NoThreads
from firstread.tickets.ticket import Case
from firstread.util.progress import Progress

# For each theme that a row's device had reported before it: the count, with that row.
Counts = dict[Value, RepeatCount]


def priors_in(spec: DeskSpec, history: Repeats, run: Sequence[Routing]) -> list[Counts]:
    """What had come before each row of a run, whichever theme it might have been read as."""
    repeats, found = history.for_one_run(), [Counts() for _ in run]
    arrivals = sorted((each.received, place) for place, each in enumerate(run) if each.received)
    for received, place in arrivals:
        routing = run[place]
        if not routing.serial or not routing.reading or set(routing.flags) & {*UNSURE_MATCH}:
            continue
        for theme in spec.main.domain:
            if (counted := repeats.count(routing.serial, theme, received, routing.id)).priors:
                found[place][theme] = counted
        if routing.queue != spec.refusal:
            repeats.add(routing.serial, routing.reading[spec.main_fact], received, routing.id)
    return found


def route_apart(
    pipeline: Pipeline, messages: Sequence[Message], priors: Sequence[Counts]
) -> Iterator[Routing]:
    spec = pipeline.rulebook.spec
    for read, counts in zip(pipeline.read(messages), priors, strict=True):
        if not isinstance(read, Read):
            yield read
        elif read.reading is None:
            yield routing_of(spec, read.message, "held", reason=read.held_because)
        else:
            case = Case.of(read.message, read.reading)
            count = counts.get(case.theme(spec)) if case.certain_serial else None
            event = Received(read.by, case.received, case, count or NO_REPEATS)
            ticket = apply(None, event, pipeline.rulebook)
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
        past = NoThreads(self.history.for_one_run())
        return route_in_time_order(self.pipeline_for(reader), past, messages, self.progress)

    def marks(self, reader: Reader) -> list[Mark]:
        routings = self.route(self.key.messages, reader)
        return [mark(self.spec, *pair) for pair in zip(self.key.golds, routings, strict=True)]

    @cached_property
    def by_gold(self) -> list[Routing]:
        """Each row as a perfect reader would have it routed."""
        return list(self.route(self.key.messages, GoldReader(self.spec)))

    @cached_property
    def true_priors(self) -> list[Counts]:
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
                    {str(theme): each.count for theme, each in priors.items()},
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
