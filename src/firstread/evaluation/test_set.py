"""A file of labelled tickets, ready to be routed and scored with any reader."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from firstread.batch import route_in_time_order
from firstread.desk.examples import Example
from firstread.desk.schema import DeskSpec
from firstread.evaluation.answer_key import AnswerKey, GoldReader, build_answer_key
from firstread.evaluation.recorder import digest
from firstread.evaluation.scores import RowResult, score_row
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

# A row's repeat count under each theme that its device had reported before.
CountsByTheme = dict[Value, RepeatCount]


def repeat_counts(spec: DeskSpec, history: Repeats, run: Sequence[Routing]) -> list[CountsByTheme]:
    """Return the repeat count that each row of a run would have under each theme."""
    repeats, found = history.for_one_run(), [CountsByTheme() for _ in run]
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


def route_independently(
    pipeline: Pipeline, messages: Sequence[Message], counts: Sequence[CountsByTheme]
) -> Iterator[Routing]:
    """Route each message with the given repeat counts, so that none affects another."""
    spec = pipeline.rulebook.spec
    for read, by_theme in zip(pipeline.read(messages), counts, strict=True):
        if not isinstance(read, Read):
            yield read
        elif read.reading is None:
            yield routing_of(spec, read.message, "held", reason=read.held_because)
        else:
            case = Case.of(read.message, read.reading)
            count = by_theme.get(case.theme(spec)) if case.certain_serial else None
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
        store = NoThreads(self.history.for_one_run())
        return route_in_time_order(self.pipeline_for(reader), store, messages, self.progress)

    def score_rows(self, reader: Reader) -> list[RowResult]:
        routings = self.route(self.key.messages, reader)
        return [score_row(self.spec, *pair) for pair in zip(self.key.golds, routings, strict=True)]

    @cached_property
    def gold_routings(self) -> list[Routing]:
        """Each row's routing under a perfect reader."""
        return list(self.route(self.key.messages, GoldReader(self.spec)))

    @cached_property
    def gold_counts(self) -> list[CountsByTheme]:
        return repeat_counts(self.spec, self.history, self.gold_routings)

    @cached_property
    def row_hashes(self) -> list[str]:
        """For each row, a hash of all that decides its score, but the reader and the rules."""
        key = self.key
        rows = zip(key.messages, key.golds, self.gold_routings, self.gold_counts, strict=True)
        return [
            digest(
                [
                    [message.text, message.channel, routing.plan, routing.device_family],
                    {str(theme): each.count for theme, each in counts.items()},
                    [dict(gold.facts), gold.answers],
                ]
            )
            for message, gold, routing, counts in rows
        ]

    @cached_property
    def data_hash(self) -> str:
        """A hash of the rows that does not depend on the file's name, format or order."""
        return digest(sorted(self.row_hashes))[:16]

    def note_first_failure(self, routings: Iterable[Routing]) -> None:
        """Note why the first failed row failed, for reports that only count failures."""
        if first := next((each for each in routings if each.status == "failed"), None):
            self.progress.note(f"The first that could not be read: {first.reason}")
