"""Adding examples to a draft, from a table or typed in. They are masked before they are kept."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from firstread.desk.examples import LABELLED_BY, MODEL, parse_facts
from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, format_value
from firstread.masking import mask
from firstread.parts.own_words import own_words
from firstread.server.editor.drafts import Workspace
from firstread.server.editor.example_tables import columns_of, key_of, rows_of
from firstread.server.editor.models import ExampleChange
from firstread.tables.rows import Row, is_blank
from firstread.tables.table import Table, TableOptions
from firstread.util.text import pluralize

MOST_BYTES = 20 * 2**20
MOST_ROWS = 20_000
_CAUSES_SHOWN = 3


@dataclass
class Added:
    count: int = 0
    left_out: Counter[str] = field(default_factory=Counter)

    @property
    def reasons(self) -> str:
        """Why rows were left out, the commonest causes first."""
        common = self.left_out.most_common(_CAUSES_SHOWN)
        said = [
            f"{pluralize(count, 'row')} left out: {cause.rstrip('?')}." for cause, count in common
        ]
        rest = self.left_out.total() - sum(count for _, count in common)
        return " ".join([*said, *[f"{rest:,} more for other reasons."] * bool(rest)])


def read_table(spec: DeskSpec, content: bytes, *, needs_label: bool) -> list[Row]:
    """Return a table's rows, or raise InputError if it cannot be used at all."""
    table = Table(content, columns_of(spec, needs_label=needs_label), TableOptions())
    try:
        rows = list(islice(table, MOST_ROWS + 1))
    except InputError as error:
        cause = mask(str(error).partition("; name it with --map")[0]).replace(
            spec.main_fact, "theme"
        )
        raise InputError(
            f"The file cannot be read as examples: {cause}. It needs a column headed text, and"
            " one headed theme unless you choose the theme here."
        ) from None
    if not rows:
        raise InputError("The file has no rows.")
    if len(rows) > MOST_ROWS:
        raise InputError(f"The file has more than {MOST_ROWS:,} rows. Upload it in parts.")
    return rows


def add_examples(desk: Workspace, rows: Iterable[Row], theme: str) -> Added:
    """Add the usable rows. Those with no label get `theme`. Raises InputError if none is usable."""
    added, spec = Added(), desk.spec
    known = {row.key for row in rows_of(desk.published)} | desk.changes.keys()
    changes = []
    for row in rows:
        try:
            change = _change_for(spec, row, theme)
            if change.key in known:
                raise InputError("the desk already has that text")
        except InputError as error:
            added.left_out[mask(str(error))] += 1
        else:
            known.add(change.key)
            changes.append(change)
    if not changes:
        raise InputError(f"Nothing was added. {added.reasons}")
    with desk.changing() as draft:
        for change in changes:
            change.draft = draft
        ExampleChange.objects.bulk_create(changes, ignore_conflicts=True)
    added.count = len(changes)
    return added


def _change_for(spec: DeskSpec, row: Row, theme: str) -> ExampleChange:
    row.check()
    said = own_words(row.text("subject"), row.text("body"))
    if not said.text:
        raise InputError("it has no text")
    has_label = not is_blank(row.cells.get(spec.main_fact))
    facts = parse_facts(spec, row.cells)
    if not (label := facts.pop(spec.main_fact, theme)) and label is not False:
        raise InputError("it has no theme")
    subject, body = said.subject.strip(), said.uncut_body.strip()
    cells = {"subject": subject, "body": body, **facts}
    # `suggest` knows a labelled ticket by its id, and erasure finds a person's by the others.
    cells |= {key: mask(cell) for key in ("id", "from", "customer_id") if (cell := row.name(key))}
    if has_label and row.text(LABELLED_BY).casefold() == MODEL:
        cells[LABELLED_BY] = MODEL
    return ExampleChange(key=key_of(subject, body), label=format_value(label), cells=cells)
