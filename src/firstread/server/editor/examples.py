"""The examples as a lead's draft would leave them, and the changes that a lead makes to them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from firstread.desk.examples import LABELLED_BY
from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.masking import mask
from firstread.message import join_text
from firstread.server.desks.signals import Purge
from firstread.server.editor.drafts import Workspace
from firstread.server.editor.example_tables import OWN_TABLE, Row, rows_of
from firstread.server.editor.models import ExampleChange

_SHOWN_CHARACTERS = 1_500


@dataclass(frozen=True, slots=True)
class Listed:
    """An example, with its theme under today's name, and the draft's change to it."""

    row: Row
    theme: str
    change: ExampleChange | None

    @property
    def text(self) -> str:
        lines = mask(join_text(self.row.subject, self.row.body)).splitlines()
        text = "\n".join(line for line in lines if line.strip())
        return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"

    @property
    def is_added(self) -> bool:
        return bool(self.change and not self.change.was)

    @property
    def is_deleted(self) -> bool:
        return bool(self.change and not self.change.label)

    @property
    def is_model_labelled(self) -> bool:
        return self.row.is_model_labelled and (self.is_added or not self.change)


def labels_of(spec: DeskSpec) -> list[str]:
    """Return what an example can be labelled: a theme in use, or the value for "does not say"."""
    return [format_value(value) for value in spec.offered(spec.main_fact) if value is not None]


def list_examples(desk: Workspace) -> list[Listed]:
    """Return the examples that the draft adds, newest first, and then the published ones."""
    spec, changes, rows = desk.spec, desk.changes, rows_of(desk.published)
    today = {format_value(value): spec.current_theme(value) for value in spec.main.values}
    published = {row.key for row in rows}
    added = [
        Row.of(change.cells, change.label, OWN_TABLE, "", key)
        for key, change in reversed(changes.items())
        if change.cells is not None and key not in published
    ]
    listed = []
    for row in (*added, *rows):
        change = changes.get(row.key)
        label = (change and change.label) or row.label
        listed.append(Listed(row, today.get(label) or label, change))
    return listed


def search(examples: Iterable[Listed], words: str) -> list[Listed]:
    """Return the examples that have every word. A masked number cannot be searched for."""
    wanted = words.casefold().split()
    found = [each for each in examples if all(word in each.row.searched for word in wanted)]
    if numbers := [word for word in wanted if sum(map(str.isdigit, word)) >= 4]:
        return [e for e in found if all(number in mask(e.row.searched) for number in numbers)]
    return found


def change_examples(desk: Workspace, keys: Collection[str], action: str, label: str = "") -> int:
    """Relabel, confirm, delete or undo these examples, and return how many were found."""
    chosen = [each for each in list_examples(desk) if each.row.key in keys]
    with desk.changing() as draft:
        for example in chosen:
            row, cells = example.row, example.change.cells if example.change else None
            new = {"relabel": label, "confirm": example.theme, "delete": ""}.get(action, "")
            as_it_was = new == row.label and not row.is_model_labelled and cells is None
            if action == "undo" or as_it_was or (example.is_added and not new):
                draft.changes.filter(key=row.key).delete()
                continue
            if cells is not None:
                cells = {column: cell for column, cell in cells.items() if column != LABELLED_BY}
            values = {"label": new, "was": "" if example.is_added else row.label, "cells": cells}
            draft.changes.update_or_create(key=row.key, defaults=values)
    return len(chosen)


def purge_drafts(purge: Purge, **_: object) -> int:
    """Delete the drafts' added examples that erasure or retention covers."""
    added = ExampleChange.objects.filter(was="").values_list("pk", "cells")
    covered = [
        number
        for number, cells in added.iterator()
        if cells
        and purge.covers(
            *(cells.get(column, "") for column in ("subject", "body", "from", "customer_id"))
        )
    ]
    for number in covered:
        ExampleChange.objects.filter(pk=number).delete()
    return len(covered)
