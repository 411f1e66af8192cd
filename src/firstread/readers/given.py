"""The `given` reader: the facts come with the row, for trying rules without a model."""

from collections.abc import Sequence

from firstread.desk.examples import parse_facts
from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, format_value
from firstread.message import Failure, Message
from firstread.reading import Reading
from firstread.tables.rows import is_blank


class GivenReader:
    name = "given"

    def __init__(self, spec: DeskSpec) -> None:
        self._spec = spec

    def read(self, messages: Sequence[Message]) -> list[Reading | Failure]:
        return [self._read(message) for message in messages]

    def _read(self, message: Message) -> Reading | Failure:
        spec, labels = self._spec, message.labels
        try:
            facts = parse_facts(spec, labels, "gold_") | parse_facts(spec, labels)
            if spec.main_fact not in facts:
                raise InputError(f"the given reader needs the row's {spec.main_fact}")
            confidence = _confidence(labels.get("confidence"))
        except InputError as error:
            return Failure(message.id, message.origin, str(error))
        return Reading(spec.unknown_facts | facts, confidence, self.name)


def _confidence(cell: object) -> float:
    if is_blank(cell):
        return 1.0
    written = format_value(cell).strip().replace(",", ".")
    try:
        confidence = float(written.removesuffix("%")) / (100 if written.endswith("%") else 1)
    except ValueError:
        confidence = -1
    if not 0 <= confidence <= 1:
        raise InputError(f"confidence should be a number from 0 to 1, not {written[:40]!r}")
    return confidence
