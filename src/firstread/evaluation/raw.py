"""`eval --raw`: score the LLM's own routing against the rulebook's, from the same facts."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from types import NoneType

from firstread.desk.schema import DeskSpec
from firstread.errors import FirstreadError, InputError, format_value
from firstread.evaluation.answer_key import GoldReader, scored_fields, scored_flags
from firstread.evaluation.rulebook_text import RulebookText
from firstread.evaluation.scores import rate_of, score_row
from firstread.evaluation.test_set import TestSet, route_independently
from firstread.evaluation.usage import Usage, usage_of
from firstread.llm.client import Answer, Question
from firstread.llm.providers.base import Request
from firstread.message import Failure, Message
from firstread.pipeline import Read
from firstread.readers.llm.reader import LlmReader
from firstread.readers.llm.replies import json_object, one_of, reading_fields, reading_schema
from firstread.reading import Reading
from firstread.util.progress import Progress
from firstread.util.statistics import Rate, mcnemar

_BATCH = 64


@dataclass(frozen=True, slots=True)
class RawScores:
    """Each rate is over all rows, so a call that failed is a miss on both sides."""

    raw: dict[str, Rate]
    rechecked: dict[str, Rate]
    mended: int
    """The rows that the LLM routed wrongly and the recheck rightly."""
    spoilt: int
    """The reverse."""
    p_value: float
    unanswered: int
    usage: Usage | None


def score_raw(test_set: TestSet, llm: LlmReader) -> RawScores:
    """Score both sides with the gold repeat counts, so that only who applies the rules differs."""
    spec, messages, rulebook = test_set.spec, test_set.key.messages, RulebookText(test_set.spec)
    matched = test_set.pipeline_for(GoldReader(spec)).read(messages)
    records = {
        read.message.origin: rulebook.record(read.message, counts)
        for read, counts in zip(matched, test_set.gold_counts, strict=True)
        if isinstance(read, Read)
    }
    router = _RoutingReader(llm, rulebook.text, records, test_set.progress)
    test_set.progress.start("Asking the LLM to route", len(messages))
    routings = list(
        route_independently(test_set.pipeline_for(router), messages, test_set.gold_counts)
    )
    test_set.progress.finish()
    test_set.note_first_failure(routings)
    results = [score_row(spec, *pair) for pair in zip(test_set.key.golds, routings, strict=True)]
    answers = [router.answers.get(message.origin) for message in messages]
    # Rows that put the same question share one call.
    calls = {
        (m.text, records[m.origin]): a.call for m, a in zip(messages, answers, strict=True) if a
    }
    raw = [
        {name: each is not None and each.fields[name] == v for name, v in m.gold.answers.items()}
        for m, each in zip(results, answers, strict=True)
    ]
    rechecked = [m.fields for m in results]
    pairs = [(all(a.values()), all(b.values())) for a, b in zip(raw, rechecked, strict=True)]
    fixed, broken = pairs.count((False, True)), pairs.count((True, False))
    return RawScores(
        _rates(test_set.spec, raw),
        _rates(test_set.spec, rechecked),
        fixed,
        broken,
        mcnemar(fixed, broken),
        sum(routing.status == "failed" for routing in routings),
        usage_of(list(calls.values())),
    )


@dataclass
class _RoutingReader:
    """A reader that also asks the LLM for the routing, and keeps it in `answers`."""

    name = "raw"
    llm: LlmReader
    rulebook: str
    records: Mapping[str, str]
    progress: Progress
    answers: dict[str, Answer] = field(default_factory=dict)

    def read(self, messages: Sequence[Message]) -> list[Reading | Failure]:
        answers: list[Answer | FirstreadError] = []
        for start in range(0, len(messages), _BATCH):
            answers += self.llm.ask(some := messages[start : start + _BATCH], self._question)
            self.progress.advance(len(some))
        pairs = list(zip(messages, answers, strict=True))
        self.answers |= {m.origin: answer for m, answer in pairs if isinstance(answer, Answer)}
        return [self.llm.result(*pair) for pair in pairs]

    def _question(self, message: Message) -> Question:
        spec, rulebook, record = self.llm.spec, self.rulebook, self.records[message.origin]

        def request() -> Request:
            prompt = self.llm.prompter.prompt(message.text)
            return replace(
                prompt,
                instructions=f"{prompt.instructions}\n\n{rulebook}",
                ticket=f"<record>{record}</record>\n{prompt.ticket}",
                schema=reading_schema(spec, _routing_schema(spec)),
            ).request

        def accept(reply: str) -> dict[str, object]:
            written = json_object(reply)
            return reading_fields(spec, written) | _routing_fields(spec, written)

        return Question((*self.llm.question(message).identity, rulebook, record), request, accept)


def _routing_schema(spec: DeskSpec) -> dict[str, object]:
    return {
        "queue": one_of(spec.vocabularies["queue"].values),
        "priority": one_of(spec.vocabularies["priority"].values),
        "sla_hours": {"anyOf": [{"type": "number"}, {"type": "null"}]},
        **{flag: {"type": "boolean"} for flag in scored_flags(spec)},
    }


def _routing_fields(spec: DeskSpec, written: Mapping[str, object]) -> dict[str, object]:
    """Parse the LLM's routing. A missing or invalid field becomes "?", which is never right."""
    fields: dict[str, object] = dict.fromkeys(scored_fields(spec), "?")
    for name in fields.keys() & written.keys():
        if name in ("queue", "priority"):
            with suppress(InputError):
                fields[name] = spec.vocabularies[name].parse(format_value(written[name]))
        # By exact type, or true would pass for one hour.
        elif type(written[name]) in ((int, float, NoneType) if name == "sla_hours" else (bool,)):
            fields[name] = written[name]
    return fields


def _rates(spec: DeskSpec, rows: list[dict[str, bool]]) -> dict[str, Rate]:
    return {"all_correct": Rate.among(all(row.values()) for row in rows if row)} | {
        name: rate_of(name, rows) for name in scored_fields(spec)
    }
