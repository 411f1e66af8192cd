"""Making a desk file say what a changed document says, with the fewest changes to its text."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import Node

from firstread.desk.editor import (
    Edit,
    EditError,
    Insert,
    KeyPath,
    Put,
    Remove,
    apply_edits,
    composed,
    document_of,
    name_of,
)
from firstread.desk.layout import block_entry, inline
from firstread.desk.names import Document
from firstread.errors import format_value

# Each edit parses the file again, so a list of phrases with more changes is written anew.
_MOST_EDITS_OF_A_LIST = 3


def editable(text: str) -> Document:
    """Return a copy of the parsed text, in which no two places share an alias."""
    return _unshared(document_of(text))  # type: ignore[no-any-return]


def rewritten(text: str, wanted: Document) -> str:
    """Return the text changed to say `wanted`. Raises EditError if an alias is in the way."""
    text = _with_words_replaced(text, wanted)
    text, _ = apply_edits(text, list(_edits((), document_of(text), wanted)))
    if left := next(_edits((), document_of(text), wanted), None):
        raise EditError(left.path, "cannot be edited alone; does it use a YAML alias?")
    return text


def _unshared(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unshared(each) for key, each in value.items()}
    return [_unshared(each) for each in value] if isinstance(value, list) else value


def _with_words_replaced(text: str, wanted: Document) -> str:
    """Rename keys and replace single values all at once, since a rename may touch hundreds."""
    found = _replacements(composed(text), document_of(text), wanted)
    spans = {(node.start_mark.index, node.end_mark.index): inline(new) for node, new in found}
    changed = text
    for (start, end), new in sorted(spans.items(), reverse=True):
        changed = changed[:start] + new + changed[end:]
    try:
        document_of(changed)
    except YAMLError:
        return text
    return changed


def _replacements(node: Node, old: Any, new: Any) -> Iterator[tuple[Node, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        renamed, kept = _renamed_keys(old, new), _by_name(new)
        nodes = {key.value: (key, value) for key, value in node.value}
        for name, value in _by_name(old).items():
            if name in nodes and name in renamed:
                yield nodes[name][0], renamed[name]
            if name in nodes and (now := renamed.get(name, name)) in kept:
                yield from _replacements(nodes[name][1], value, kept[now])
    elif isinstance(old, list) and isinstance(new, list):
        for at, to in _aligned(old, new):
            if at is not None and to is not None:
                yield from _replacements(node.value[at], old[at], new[to])
    elif _is_single(old) and _is_single(new) and not _is_same(old, new):
        is_block = getattr(node, "style", "") in ("|", ">")
        if node.start_mark.index < node.end_mark.index and not is_block:
            yield node, new


def _renamed_keys(old: Document, new: Document) -> dict[str, str]:
    """Return the keys in whose place a new one stands."""
    was, now = list(_by_name(old)), list(_by_name(new))
    before, in_place = set(was), set(now[: len(was)])
    pairs = zip(was, now, strict=False)
    return {one: other for one, other in pairs if other not in before and one not in in_place}


def _edits(path: KeyPath, old: Any, new: Any) -> Iterator[Edit]:
    if isinstance(old, dict) and isinstance(new, dict):
        was, now = _by_name(old), _by_name(new)
        for name, value in now.items():
            if name in was:
                yield from _edits((*path, name), was[name], value)
            else:
                yield Put((*path, name), value, None if path else _as_section(name, value))
        yield from (Remove((*path, name)) for name in was if name not in now)
    elif isinstance(old, list) and isinstance(new, list):
        edits = list(_list_edits(path, old, new))
        is_anew = len(edits) > _MOST_EDITS_OF_A_LIST and all(map(_is_single, new))
        yield from [Put(path, new)] if is_anew else edits
    elif not _is_same(old, new):
        yield Put(path, new)


def _as_section(name: str, value: Any) -> str | None:
    """Return a new section of the file with a line for each entry, since more will join them."""
    if not (value and isinstance(value, dict)):
        return None
    return "\n  ".join([f"{inline(name)}:", *(block_entry(*entry, 2) for entry in value.items())])


def _list_edits(path: KeyPath, old: list[Any], new: list[Any]) -> Iterator[Edit]:
    at, length = 0, len(old)
    for was, now in _aligned(old, new):
        if now is None:
            yield Remove((*path, at))
            length -= 1
            continue
        if was is None:
            yield Insert(path, new[now], before=at if at < length else None)
            length += 1
        else:
            yield from _edits((*path, at), old[was], new[now])
        at += 1


def _aligned(old: list[Any], new: list[Any]) -> Iterator[tuple[int | None, int | None]]:
    """Pair each item's old and new position. None stands for one that came or went."""
    was, now = ([name_of(item) or repr(item) for item in each] for each in (old, new))
    for _, start, end, first, last in SequenceMatcher(None, was, now, False).get_opcodes():
        yield from zip_longest(range(start, end), range(first, last))


def _by_name(section: Document) -> dict[str, Any]:
    return {format_value(key): value for key, value in section.items()}


def _is_single(value: object) -> bool:
    return not isinstance(value, dict | list)


def _is_same(old: Any, new: Any) -> bool:
    """Compare a parsed value, in which a decimal is still text, with one that is wanted."""
    if old is None or new is None:
        return old in (None, {}) and new in (None, {})
    if isinstance(old, bool) or isinstance(new, bool):
        return old is new
    if isinstance(new, float):
        try:
            return float(old) == new
        except (TypeError, ValueError):
            return False
    return _is_single(old) and _is_single(new) and str(old) == str(new)
