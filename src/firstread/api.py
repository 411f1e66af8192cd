"""The Python API, which the command line uses too."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from firstread.batch import route_as_they_come, route_in_time_order
from firstread.desk.examples import read_examples
from firstread.desk.folder import DeskFolder, read_desk
from firstread.errors import DeskError, InputError, Problem, describe_unknown
from firstread.intake.gate import FullGate
from firstread.intake.inputs import Input, Intake
from firstread.intake.rows import default_record
from firstread.message import Failure
from firstread.pipeline import Pipeline
from firstread.readers.base import Reader
from firstread.readers.registry import Readers
from firstread.rules.checks import (
    find_dead_rules,
    find_failing_cases,
    find_gaps,
    find_unused_calendars,
)
from firstread.rules.rulebook import Rulebook
from firstread.tables.table import TableOptions
from firstread.tickets.history import FilePath, Records
from firstread.tickets.repeats import Repeats
from firstread.tickets.routing import Routing
from firstread.tickets.run_store import NoThreads, RunStore
from firstread.util.progress import QUIET, Progress

if TYPE_CHECKING:
    from firstread.evaluation.probe import ProbeReport
    from firstread.evaluation.report import Report
    from firstread.evaluation.test_set import TestSet
    from firstread.readers.llm.prompt import Prompt
    from firstread.readers.local.training.report import TrainingReport

__all__ = ["Desk", "Progress", "Routing", "TableOptions", "check_desk", "load_desk"]


class RunOptions(TypedDict, total=False):
    reader: str | Reader | None
    customers: FilePath | None
    history: FilePath | None
    record: Mapping[str, object] | None
    """Record fields for the tickets that lack them."""
    tables: TableOptions | None


def load_desk(desk: FilePath = "payments", *, progress: Progress = QUIET) -> "Desk":
    """Load a desk by its folder or built-in name. Raises DeskError if it is broken."""
    folder = read_desk(desk)
    rulebook = Rulebook(folder.spec)
    if gaps := find_gaps(rulebook):
        raise DeskError(folder.source.locate(gaps))
    return Desk(folder, rulebook, progress)


def check_desk(desk: FilePath) -> list[Problem]:
    """Return every mistake in a desk, including those that do not stop it from loading."""
    problems: list[Problem] = []
    try:
        folder = read_desk(desk)
        rulebook = Rulebook(folder.spec)
        audits = (find_gaps, find_dead_rules, find_unused_calendars, find_failing_cases)
        problems += folder.source.locate(mistake for find in audits for mistake in find(rulebook))
        read_examples(folder)
    except DeskError as error:
        problems += error.problems
    return problems


class Desk:
    """A loaded desk. It keeps its readers, so load it once and route many times."""

    def __init__(self, folder: DeskFolder, rulebook: Rulebook, progress: Progress) -> None:
        self.folder, self.spec = folder, folder.spec
        self._rulebook, self._progress = rulebook, progress
        self._readers = Readers(folder, progress)
        self._records, self._gate = Records(folder, progress), FullGate(folder, progress)

    def route(
        self,
        text: str,
        *,
        reader: str | Reader | None = None,
        customers: FilePath | None = None,
        history: FilePath | None = None,
        **fields: object,
    ) -> Routing:
        """Route one ticket. `fields` are a row's columns, such as plan and device_family.

        Raises InputError where `route_many` would give a failed routing.
        """
        options: RunOptions = {"reader": reader, "customers": customers, "history": history}
        intake = self._intake(options)
        intake.check_columns(fields)
        (routing,) = route_as_they_come(
            self._pipeline(options, intake),
            NoThreads(self._repeats(options, intake)),
            [intake.from_fields({**fields, "body": text}, "ticket")],
        )
        if routing.status == "failed":
            raise InputError((routing.reason or "").removeprefix("ticket: "))
        return routing

    def route_many(
        self, tickets: Input | Iterable[Input], **options: Unpack[RunOptions]
    ) -> list[Routing]:
        """Route tickets as one run, in which the later ones may repeat or answer the earlier."""
        return list(self.route_each(tickets, **options))

    def route_each(
        self,
        tickets: Input | Iterable[Input],
        *,
        stream: bool = False,
        **options: Unpack[RunOptions],
    ) -> Iterator[Routing]:
        """Yield the routings of `route_many` one at a time.

        With `stream`, each ticket is answered before the next is taken, so it can repeat only the
        tickets before it in the input.
        """
        intake = self._intake(options)
        store = RunStore(self._repeats(options, intake))
        pipeline, items = self._pipeline(options, intake), intake.from_any(tickets, by_line=stream)
        if stream:
            return route_as_they_come(pipeline, store, items)
        return route_in_time_order(pipeline, store, items, self._progress)

    def evaluate(
        self, file: FilePath, *, raw: bool = False, **options: Unpack[RunOptions]
    ) -> "Report":
        """Score a reader against the gold in `file`. With `raw`, the LLM also routes by itself."""
        from firstread.evaluation.report import evaluate

        llm = self._readers.llm if raw else None
        return evaluate(self._test_set(file, options), self.reader(options.get("reader")), llm)

    def probe(
        self, file: FilePath, *, every_position: bool = False, **options: Unpack[RunOptions]
    ) -> "ProbeReport":
        """Add sentences that should change nothing to the tickets in `file`, and see what does."""
        from firstread.evaluation.probe import probe

        test_set = self._test_set(file, options)
        return probe(test_set, self.reader(options.get("reader")), every_position=every_position)

    def prompt(self, text: str) -> "Prompt":
        """Return what the LLM would be sent for a ticket."""
        if isinstance(message := self._intake({}).from_fields(text, "ticket"), Failure):
            raise InputError(message.cause)
        return self._readers.prompter.prompt(message.text)

    def train(self, *, tune: bool = False, precision: float | None = None) -> "TrainingReport":
        """Train the local reader now. Each option edits the desk.

        `tune` first fine-tunes its encoder. `precision` sets the confidence under which tickets are
        refused, so that this share of the others is read rightly.
        """
        from firstread.readers.local.training.precision import check_floor_can_be_set, set_floor
        from firstread.readers.local.training.report import report_of
        from firstread.readers.local.training.trainer import ReaderTrainer
        from firstread.readers.local.training.tuning.candidates import tune_desk

        if precision is not None:
            check_floor_can_be_set(self.folder, precision)
        if tune:
            tune_desk(self.folder, self._progress)
            self._reload()
        if not (trained := ReaderTrainer(self.folder, self._progress).train(thorough=True)):
            raise InputError(f"{self.folder.path} has no examples; add them as examples.csv")
        reader, validation = trained
        report = report_of(self.spec, read_examples(self.folder), reader.model, validation)
        self._readers = Readers(self.folder, self._progress)
        if precision is not None:
            set_floor(self.folder, report, precision, self._progress)
            self._reload()
        return report

    def suggest(self, count: int = 50) -> list[dict[str, str]]:
        """Return the unlabelled tickets most worth labelling, as `id`, `text` and `label`."""
        from firstread.labelling.suggestions import suggestions_for

        return suggestions_for(self.folder, count, self._progress)

    def reader(self, name: str | Reader | None = None) -> Reader:
        """Return a reader by name. The default is `local`, or `cascade` once an LLM is set up."""
        return self._readers.get(name) if name is None or isinstance(name, str) else name

    def _reload(self) -> None:
        self.folder = read_desk(self.folder.source.path)
        self.spec, self._rulebook = self.folder.spec, Rulebook(self.folder.spec)
        self._readers = Readers(self.folder, self._progress)

    def _test_set(self, file: FilePath, options: RunOptions) -> "TestSet":
        from firstread.evaluation.test_set import TestSet

        intake = self._intake(options)
        # Before the tickets, since a mapped heading may be theirs.
        self._records.customers(options.get("customers"), intake.options)
        history = self._records.history(options.get("history"), intake.options)
        test_set = TestSet(
            self.spec,
            list(intake.from_path(Path(file))),
            read_examples(self.folder),
            lambda reader: self._pipeline({**options, "reader": reader}, intake),
            history,
            self._progress,
        )
        if not (key := test_set.key).messages:
            raise InputError(str(key.unusable[0]) if key.unusable else f"{file} has no rows")
        return test_set

    def _intake(self, options: RunOptions) -> Intake:
        if mistaken := options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(describe_unknown("option", mistaken.pop(), RunOptions.__annotations__))
        tables = options.get("tables") or TableOptions()
        tables = replace(tables, date_order=tables.date_order or self.spec.date_order)
        return Intake(
            self.spec, datetime.now(UTC).replace(microsecond=0), tables, progress=self._progress
        )

    def _pipeline(self, options: RunOptions, intake: Intake) -> Pipeline:
        defaults = default_record(self.spec, options.get("record") or {})
        directory = self._records.customers(options.get("customers"), intake.options)
        reader = self.reader(options.get("reader"))
        return Pipeline.assemble(self._rulebook, directory, self._gate, reader, defaults)

    def _repeats(self, options: RunOptions, intake: Intake) -> Repeats:
        return self._records.history(options.get("history"), intake.options).for_one_run()
