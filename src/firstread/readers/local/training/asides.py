"""Asides: small talk, demands and instructions, which a reader learns to pass over."""

from collections.abc import Mapping, Sequence

from firstread import data
from firstread.desk.folder import DeskFolder
from firstread.errors import DeskError, InputError, Problem
from firstread.masking import mask
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.table import Table, TableOptions

KINDS = ("chat", "open", "close", "claim", "note", "argue")

# The texts of each kind.
Asides = Mapping[str, Sequence[str]]


def read_asides(desk: DeskFolder) -> Asides:
    """Return the corpus's asides, which name no trade, and those of the desk's own tables."""
    asides = {kind: list(data.corpus_texts("asides", kind)) for kind in KINDS}
    columns = Columns(with_synonyms("body") | {"kind": ()}, required=("body", "kind"))
    for path in desk.tables("asides"):
        try:
            for row in Table(path, columns, TableOptions()):
                row.check()
                if (kind := row.text("kind")) not in asides:
                    raise InputError(f"{row.place}: the kind must be one of {', '.join(KINDS)}")
                asides[kind].append(mask(row.text("body")))
        except InputError as error:
            raise DeskError([Problem(str(path), None, str(error))]) from None
    return asides
