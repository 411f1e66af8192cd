"""Importing past tickets, whose rows may come with their facts and their outcome."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

from pydantic import Field, ValidationError

from firstread.desk.schema import DeskSpec
from firstread.errors import InputError
from firstread.intake.inputs import Intake, Item
from firstread.masking import mask
from firstread.message import UNSURE_MATCH, Failure, Message
from firstread.reading import Reading
from firstread.server.desks.served import Served
from firstread.server.tickets.actions import OutcomeUpdate
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.dates import Dates
from firstread.tables.rows import Row, is_blank
from firstread.tickets import ticket
from firstread.tickets.events import PastRow
from firstread.tickets.routing import NEVER_A_TICKET

# The label under which a row's checked and masked outcome is kept, as JSON.
OUTCOME = "outcome"


class PastOutcome(OutcomeUpdate):
    hours_to_resolve: Annotated[float, Field(ge=0, le=1_000_000)] | None = None


@dataclass(frozen=True)
class HistoryIntake(Intake):
    """Takes a row as `route --history` does, with its text and its outcome if it has them."""

    is_history: bool = True

    @cached_property
    def _columns(self) -> Columns:
        columns = Intake(self.spec, self.now, self.options, is_history=True)._columns
        outcome = {f"outcome_{name}": () for name in PastOutcome.model_fields}
        return replace(
            columns, synonyms={**columns.synonyms, **with_synonyms("status", "flags"), **outcome}
        )

    def _from_row(
        self, row: Row, name: str, origin: str, dates: Dates, source: str | None = None
    ) -> Item:
        item = super()._from_row(row, name, origin, dates, source)
        if isinstance(item, Failure):
            return item
        try:
            if not item.has_own_time:
                raise InputError("the row has no received time")
            labels = {k: v for k, v in item.labels.items() if not k.startswith(OUTCOME)}
            labels |= _outcome_label(row)
            # The output of `route` or `export` serves as history, where only tickets count.
            status = row.name("status")
        except InputError as error:
            return Failure(item.id, origin, mask(str(error)))
        unsure = [flag for flag in UNSURE_MATCH if flag in str(row.cells.get("flags"))]
        robot = f"its status was {status}" if status in NEVER_A_TICKET else item.robot
        return replace(item, labels=labels, flags=(*item.flags, *unsure), robot=robot)


def _outcome_label(row: Row) -> dict[str, str]:
    cells = {name: row.cells.get(f"outcome_{name}") for name in PastOutcome.model_fields}
    if not (given := {name: cell for name, cell in cells.items() if not is_blank(cell)}):
        return {}
    if "answer" in given:
        given["answer"] = mask(row.text("outcome_answer"))
    try:
        outcome = PastOutcome.model_validate({"resolved": "hours_to_resolve" in given} | given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"the outcome's {first['loc'][0]}: {first['msg'].lower()}") from None
    return {OUTCOME: outcome.model_dump_json()}


def past_row(spec: DeskSpec, message: Message) -> PastRow:
    """Return what a row of the history says about its ticket, besides its facts."""
    labels = message.labels
    # Whether it was refused is for the row to say, and not for today's rules.
    is_counted = (
        None if is_blank(labels.get(spec.main_fact)) else labels.get("queue") != spec.refusal
    )
    written = labels.get(OUTCOME)
    return PastRow(is_counted, ticket.Outcome(**json.loads(str(written))) if written else None)


@dataclass(frozen=True)
class HistoryReader:
    """Takes a row's own facts. A row that has none is read, but never by an LLM."""

    served: Served
    name = "history"

    def read(self, messages: Sequence[Message]) -> list[Reading | Failure]:
        main, chosen = self.served.spec.main_fact, self.served.reader_name
        unlabelled = [message for message in messages if is_blank(message.labels.get(main))]
        name = chosen if chosen in ("keywords", "given") else "local"
        read = iter(self.served.readers.get(name).read(unlabelled) if unlabelled else ())
        return [
            next(read) if is_blank(message.labels.get(main)) else self._as_written(message)
            for message in messages
        ]

    def _as_written(self, message: Message) -> Reading | Failure:
        """The row's queue says whether it was refused. Today's threshold has no say."""
        if isinstance(reading := self.served.readers.given.read([message])[0], Failure):
            return reading
        if message.labels.get("queue") == self.served.spec.refusal:
            return replace(reading, confidence=0.0, unreadable="it was refused at the time")
        return replace(reading, confidence=1.0)
