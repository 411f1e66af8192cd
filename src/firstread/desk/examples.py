"""Reading a desk's labelled examples and its own spam."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from firstread.desk.folder import DeskFolder
from firstread.desk.schema import DeskSpec
from firstread.errors import DeskError, InputError, Problem
from firstread.message import Message
from firstread.parts.own_words import cut_together, own_text, own_words
from firstread.reading import Facts, Value
from firstread.tables.columns import SYNONYMS, Columns, with_synonyms
from firstread.tables.rows import Row, is_blank
from firstread.tables.table import Table, TableOptions
from firstread.util.phrases import PhraseSet, words_with_stops

# A column, and what it says of a row that no person labelled.
LABELLED_BY, MODEL = "labelled_by", "model"


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    facts: Facts
    """Only the facts that the row is labelled with."""
    origin: str
    batch: str | None = None
    id: str | None = None
    is_model_labelled: bool = False
    is_current: bool = False
    """Labelled under today's themes, so that no split or merge applies to it."""


def read_examples(desk: DeskFolder, kind: str = "examples") -> list[Example]:
    """Return the masked own words in every table of a kind. Raises DeskError for bad rows."""
    found = [item for path in desk.tables(kind) for item in _read_file(desk.spec, path)]
    if problems := [item for item in found if isinstance(item, Problem)]:
        raise DeskError(problems)
    rows = [item for item in found if isinstance(item, tuple)]
    messages = cut_together([message for message, _ in rows], watched_phrases(desk.spec))
    return [
        example if cut is message else replace(example, text=cut.text)
        for (message, example), cut in zip(rows, messages, strict=True)
    ]


def watched_phrases(spec: DeskSpec) -> PhraseSet | None:
    """Return the phrases of the desk's watched values, or None if it has none."""
    phrases = [phrase for value in spec.watched for phrase in spec.main.values[value].phrases]
    return PhraseSet(phrases) if phrases else None


def read_junk(desk: DeskFolder) -> Iterator[str]:
    """Yield the masked own words in the desk's `junk*` tables."""
    for path in desk.tables("junk"):
        try:
            for row in Table(
                path, Columns(with_synonyms("subject", "body"), ("body",)), TableOptions()
            ):
                row.check()
                yield own_text(row.text("subject"), row.text("body"))
        except InputError as error:
            raise DeskError([Problem(str(path), None, str(error))]) from None


def relabelled(spec: DeskSpec, examples: Sequence[Example]) -> list[Example]:
    """Return the examples with their themes updated for splits, merges and retirements.

    A theme that was split off takes those of its parent's examples that have its phrases.
    """
    splits = [
        (value.split_from, theme, PhraseSet(value.phrases))
        for theme, value in spec.main.values.items()
        if value.split_from
    ]

    def relabel(example: Example) -> Example:
        theme = written = example.facts[spec.main_fact]
        for parent, child, phrases in splits:
            if theme == parent and phrases.occurs_in(words_with_stops(example.text)):
                theme = child
        if (theme := spec.read_as(theme)) == written:
            return example
        return replace(example, facts={**example.facts, spec.main_fact: theme})

    return [example if example.is_current else relabel(example) for example in examples]


def fact_columns(spec: DeskSpec) -> dict[str, Sequence[str]]:
    """Return each fact's other headings. The main fact is also `label` and its synonyms."""
    columns: dict[str, Sequence[str]] = {name: (f"reading {name}",) for name in spec.facts}
    columns[spec.main_fact] = (*columns[spec.main_fact], "label", *SYNONYMS["label"])
    return columns


def parse_facts(spec: DeskSpec, cells: Mapping[str, object], prefix: str = "") -> dict[str, Value]:
    """Return the facts that `cells` has, under columns that start with `prefix`.

    A blank cell means that the ticket does not say, except for the main fact, where it means that
    nobody labelled the row.
    """
    written = {name: cells[prefix + name] for name in spec.facts if prefix + name in cells}
    if is_blank(written.get(spec.main_fact)):
        written.pop(spec.main_fact, None)
    return {name: spec.vocabularies[name].parse(cell) for name, cell in written.items()}


def _read_file(spec: DeskSpec, path: Path) -> Iterator[tuple[Message, Example] | Problem]:
    columns = Columns(
        with_synonyms("subject", "body", "batch", LABELLED_BY) | {"id": ()} | fact_columns(spec),
        required=("body", spec.main_fact),
    )
    try:
        for row in Table(path, columns, TableOptions()):
            try:
                yield _example(spec, row, f"{path.name}:{row.place}")
            except InputError as error:
                yield Problem(f"{path}:{row.place}", None, str(error))
    except InputError as error:
        yield Problem(str(path), None, str(error).partition("; name it with --map")[0])


def _example(spec: DeskSpec, row: Row, origin: str) -> tuple[Message, Example]:
    row.check()
    message = own_words(row.text("subject"), row.text("body"))
    if not (text := message.text):
        raise InputError("the example has no text")
    facts = parse_facts(spec, row.cells)
    if spec.main_fact not in facts:
        raise InputError(f"the example has no {spec.main_fact}")
    by_model = row.text(LABELLED_BY) == MODEL
    return message, Example(
        text, facts, origin, row.name("batch"), row.text("id") or None, by_model
    )
