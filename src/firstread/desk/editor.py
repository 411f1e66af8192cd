"""Editing parts of desk.yaml, while leaving every other character as its author wrote it.

Each edit is made twice, to the text and to the parsed document, and is refused unless they agree.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node

from firstread.desk.layout import Layout, block_entry, block_item, fits, inline
from firstread.desk.source import Source, load
from firstread.errors import InputError, format_value
from firstread.util.files import atomic_write

# In a mapping, a key. In a list: an item's `id` or `name`, a whole item, or a position.
Step = str | int | dict[str, Any]
KeyPath = tuple[Step, ...]
# What a path that leads nowhere holds, since null is a value.
ABSENT: Any = object()

_NAMING_KEYS = ("id", "name")


@dataclass(frozen=True)
class Put:
    """Sets a key, and adds any section above it that is missing."""

    path: KeyPath
    value: Any
    written: str | None = None
    """The entry as its author wrote it, for an undo to put back."""
    before: Step | None = None
    """Where a new key goes; last by default."""
    op: Literal["put"] = "put"


@dataclass(frozen=True)
class Insert:
    """Adds an item to the list at `path`; last, unless `before` names another."""

    path: KeyPath
    value: Any
    before: Step | None = None
    written: str | None = None
    op: Literal["insert"] = "insert"


@dataclass(frozen=True)
class Remove:
    """Takes out a key or an item."""

    path: KeyPath
    op: Literal["remove"] = "remove"


@dataclass(frozen=True)
class Move:
    """Moves an item within its list, with its comments."""

    path: KeyPath
    before: Step | None = None
    op: Literal["move"] = "move"


Edit = Put | Insert | Remove | Move


class EditError(InputError):
    """An edit cannot be made."""

    def __init__(self, path: KeyPath, cause: str) -> None:
        super().__init__(f"{'.'.join(map(format_value, path))} {cause}")


def apply_edits(text: str, edits: Iterable[Edit]) -> tuple[str, list[Edit]]:
    """Apply the edits, and return the new text and the edits that would undo them."""
    if "\r\n" in text:
        text, undo = apply_edits(text.replace("\r\n", "\n"), edits)
        return text.replace("\n", "\r\n"), undo
    undo = []
    for edit in edits:
        document = document_of(text)
        edit = _simplify(document, edit)
        try:
            text, inverse = _apply_to_text(text, document, edit)
            is_as_meant = document_of(text) == _with_edit(document, edit)
        except (YAMLError, LookupError):
            is_as_meant = False
        if not is_as_meant:
            raise EditError(edit.path, "cannot be edited alone; does it use a YAML alias?")
        undo.insert(0, inverse)
    return text, undo


def edit_file(path: Path, edits: Iterable[Edit]) -> None:
    """Apply the edits to a desk file as it is now, which may not be as it was when loaded."""
    text, _ = apply_edits(Source.read(path).text, edits)
    with atomic_write(path) as out:
        out.write(text.encode())


@lru_cache(maxsize=4)
def document_of(text: str) -> Any:
    """Return the parsed text. The result is cached, so do not change it."""
    return load(text)


def as_loaded(value: object) -> Any:
    """Return a value as it would be read back from the file, where 0.5 is still text."""
    return load(f"[{inline(value)}]")[0]  # type: ignore[index]


def value_at(document: Any, path: KeyPath) -> Any:
    """Return the value at a path, or ABSENT."""
    for key in _resolve(document, path):
        document = ABSENT if key is ABSENT else document[key]
    return document


def step_to(section: Any, position: int) -> Step:
    """Return a step that still finds this entry after others are added or removed."""
    if isinstance(section, dict):
        return format_value(list(section)[position])
    item = section[position]
    return name_of(item) or (item if isinstance(item, dict) else position)


def layout_at(text: str, keys: Sequence[object]) -> Layout:
    """Return the layout of the mapping or list at `keys`."""
    return Layout(text, _node_at(text, keys))


def _simplify(document: Any, edit: Edit) -> Edit:
    """Turn an edit of a section that is missing, or would be left empty, into a `Put` of it."""
    is_insert = isinstance(edit, Insert)
    path = edit.path if is_insert else edit.path[:-1]
    section = value_at(document, path)
    if isinstance(edit, Remove | Move):
        if value_at(document, edit.path) is ABSENT:
            raise EditError(edit.path, "is not in the desk")
        is_last = isinstance(edit, Remove) and len(section) == 1
        return Put(path, type(section)()) if is_last else edit
    if section is ABSENT or section is None:
        whole = [edit.value] if is_insert else {edit.path[-1]: edit.value}
        return _simplify(document, Put(path, whole))
    if is_insert and not isinstance(section, list):
        # A list of one may be written without its brackets.
        return Put(path, [section, edit.value][:: 1 if edit.before is None else -1])
    if is_insert and edit.before is not None and _key_of(section, edit.before) is ABSENT:
        raise EditError((*path, edit.before), "is not in the desk")
    if (
        not is_insert
        and not isinstance(section, dict)
        and _key_of(section, edit.path[-1]) is ABSENT
    ):
        raise EditError(edit.path, "is not in the desk")
    return edit


def _apply_to_text(text: str, document: Any, edit: Edit) -> tuple[str, Edit]:
    """Return the text after one edit, and the edit that undoes it."""
    path = edit.path if isinstance(edit, Insert) else edit.path[:-1]
    section, node = value_at(document, path), _node_at(text, _resolve(document, path))
    layout = Layout(text, node)

    def position(step: Step | None) -> int:
        key = ABSENT if step is None else _key_of(section, step)
        return len(layout.spans) if key is ABSENT else _position(node, key)

    if isinstance(edit, Insert):
        written = edit.written or _rendered(layout, ABSENT, edit.value)
        step = step_to([*section, as_loaded(edit.value)], len(section))
        return layout.added(position(edit.before), written), Remove((*path, step))
    at, key = position(edit.path[-1]), _key_of(section, edit.path[-1])
    if isinstance(edit, Put) and key is ABSENT:
        written = edit.written or _rendered(layout, edit.path[-1], edit.value)
        return layout.added(position(edit.before), written), Remove(edit.path)
    if isinstance(edit, Put):
        name = key if isinstance(section, dict) else ABSENT
        return _set(text, layout, node, at, name, edit), replace(
            edit, value=section[key], written=layout.written(at)
        )
    following = step_to(section, at + 1) if at + 1 < len(section) else None
    if isinstance(edit, Move):
        if position(edit.before) in (at, at + 1):
            return text, edit
        without = layout.removed(at, with_comments=True)
        again = Insert(path, section[key], edit.before, layout.with_comments(at))
        return _apply_to_text(without, document_of(without), again)[0], Move(edit.path, following)
    if isinstance(section, dict):
        return layout.removed(at), Put(edit.path, section[key], layout.written(at), following)
    return layout.removed(at), Insert(path, section[key], following, layout.written(at))


def _set(text: str, layout: Layout, node: Node, at: int, key: object, edit: Put) -> str:
    """Replace an entry, or only its value where possible, so that a comment beside it stays."""
    if edit.written:
        return layout.replaced(at, edit.written)
    name, old = node.value[at] if key is not ABSENT else (None, node.value[at])
    start, end, new = old.start_mark.index, old.end_mark.index, inline(edit.value)
    is_block = getattr(old, "flow_style", None) is False or getattr(old, "style", "") in ("|", ">")
    is_short = layout.is_flow or not isinstance(edit.value, dict | list | tuple)
    if start == end and name and not layout.is_flow:
        start = end = text.index(":", name.end_mark.index) + 1
        if is_short or fits(new, name.end_mark.column + 2):
            return f"{text[:start]} {new}{text[end:]}"
        block = block_entry(key, edit.value, layout.column)
        return layout.replaced(at, block.replace("\n", text[end : layout.spans[at].end] + "\n", 1))
    is_own = layout.spans[at].start <= start < end
    if is_own and not is_block and (is_short or fits(new, old.start_mark.column)):
        return text[:start] + new + text[end:]
    return layout.replaced(at, _rendered(layout, key, edit.value))


def _rendered(layout: Layout, key: object, value: object) -> str:
    if layout.is_flow:
        return inline(value) if key is ABSENT else inline({key: value})[1:-1]
    if key is ABSENT:
        return block_item(value, layout.column)
    return block_entry(key, value, layout.column)


def _with_edit(document: Any, edit: Edit) -> Any:
    """Return the edited document. The path is copied, so an alias's other uses do not change."""
    section = document = copy(document)
    for key in _resolve(document, edit.path if isinstance(edit, Insert) else edit.path[:-1]):
        section[key] = copy(section[key])
        section = section[key]
    if isinstance(edit, Insert):
        _insert(section, edit.before, as_loaded(edit.value))
    elif isinstance(edit, Put):
        key = _key_of(section, edit.path[-1])
        section[edit.path[-1] if key is ABSENT else key] = as_loaded(edit.value)
    else:
        taken = section.pop(_key_of(section, edit.path[-1]))
        if isinstance(edit, Move):
            _insert(section, edit.before, taken)
    return document


def _insert(items: list[Any], before: Step | None, item: object) -> None:
    items.insert(len(items) if before is None else _key_of(items, before), item)


def _resolve(document: Any, path: KeyPath) -> list[Any]:
    """Return the keys and positions of a path, ending with ABSENT if it leads nowhere."""
    keys = []
    for step in path:
        if step == 0 and isinstance(document, dict):
            # A list of one may be written without its brackets.
            continue
        keys.append(key := _key_of(document, step))
        if key is ABSENT:
            break
        document = document[key]
    return keys


def _key_of(section: object, step: Step) -> Any:
    """Return the key or position that a step means, or ABSENT."""
    if isinstance(section, dict):
        return next((key for key in section if format_value(key) == format_value(step)), ABSENT)
    if not isinstance(section, list):
        return ABSENT
    if isinstance(step, int):
        return step if 0 <= step < len(section) else ABSENT
    wanted = as_loaded(step) if isinstance(step, dict) else step
    found = (at for at, item in enumerate(section) if wanted in (item, name_of(item)))
    return next(found, ABSENT)


def name_of(item: object) -> str | None:
    """Return the `id` or `name` of a list's item, or the item itself if it is a single value."""
    if isinstance(item, dict):
        return next((format_value(item[key]) for key in _NAMING_KEYS if key in item), None)
    return None if isinstance(item, list) else format_value(item)


@lru_cache(maxsize=2)
def composed(text: str) -> Node:
    """Return the text's tree of nodes, which know where they are written."""
    return YAML(typ="safe").compose(text)  # type: ignore[no-any-return]


def _node_at(text: str, keys: Sequence[object]) -> Node:
    node = composed(text)
    for key in keys:
        entry = node.value[_position(node, key)]
        node = entry[1] if isinstance(node, MappingNode) else entry
    return node


def _position(node: Node, key: Any) -> int:
    if isinstance(node, MappingNode):
        return {name.value: at for at, (name, _) in enumerate(node.value)}[format_value(key)]
    return int(key)
