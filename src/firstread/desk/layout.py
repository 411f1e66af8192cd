"""YAML as text: splicing entries in and out of a mapping or a list, and writing values."""

import json
import re
import textwrap
from itertools import pairwise
from typing import NamedTuple

from ruamel.yaml.nodes import MappingNode, Node

from firstread.errors import format_value

_WIDTH = 100
_PLAIN = re.compile(r"[^\W\d][\w*./-]*( [\w*./-]+)*|\d{4}-\d\d-\d\d")
_SPECIAL = re.compile("null|true|false|yes|no|on|off|y|n", re.IGNORECASE)


class Span(NamedTuple):
    start: int
    end: int


class Layout:
    """Where each entry of a mapping or a list is in the text.

    In block style an entry starts at its key or dash, and ends with its last line. `replaced`,
    `added` and `removed` return the whole new text.
    """

    def __init__(self, text: str, node: Node) -> None:
        self._text, self._end = text, node.end_mark.index
        self.is_flow = bool(getattr(node, "flow_style", False))
        is_mapping = isinstance(node, MappingNode)
        pairs = node.value if is_mapping else [(each, each) for each in node.value]
        starts = [first.start_mark.index for first, _ in pairs]
        if self.is_flow:
            ends = [_flow_end(text, first, last) for first, last in pairs]
        else:
            starts = starts if is_mapping else [_dash_before(text, start) for start in starts]
            ends = [self._block_end(*pair) for pair in pairwise([*starts, self._end])]
        self.spans = [Span(*each) for each in zip(starts, ends, strict=True)]

    @property
    def column(self) -> int:
        return len(self._indent(self.spans[0].start))

    def written(self, position: int) -> str:
        """Return an entry's text."""
        return self._text[slice(*self.spans[position])]

    def with_comments(self, position: int) -> str:
        """Return an entry's text, with the comments directly above it."""
        start, end = self.spans[position]
        return self._text[start if self.is_flow else self._top(start) : end]

    def replaced(self, position: int, written: str) -> str:
        start, end = self.spans[position]
        return self._text[:start] + written + self._text[end:]

    def added(self, position: int, written: str) -> str:
        """Insert an entry, above the comments of the one that it displaces."""
        text = self._text
        if not self.spans:
            return text[: self._end - 1] + written + text[self._end - 1 :]
        gap = ", " if self.is_flow else "\n" * (1 + self._is_spaced()) + " " * self.column
        if position == len(self.spans):
            end = self.spans[-1].end
            return text[:end] + gap + written + text[end:]
        start = self.spans[position].start
        start = start if self.is_flow else self._top(start)
        return text[:start] + written + gap + text[start:]

    def removed(self, position: int, *, with_comments: bool = False) -> str:
        """Remove an entry, which must not be the only one."""
        text, (start, end) = self._text, self.spans[position]
        if with_comments and not self.is_flow:
            start = self._top(start)
        if position + 1 < len(self.spans):
            rest = re.sub(r"^\s*,", "", text[end:], count=1) if self.is_flow else text[end:]
            return text[:start] + rest.lstrip()
        above = text[:start].rstrip()
        if self.is_flow and above.endswith(",") and "#" not in text[self.spans[-2].end : start]:
            return above[:-1] + text[end:]
        return (text[:start] if self.is_flow else above) + text[end:]

    def _is_spaced(self) -> bool:
        return any("\n\n" in self._text[one.end : two.start] for one, two in pairwise(self.spans))

    def _indent(self, index: int) -> str:
        return self._text[self._text.rfind("\n", 0, index) + 1 : index]

    def _top(self, start: int) -> int:
        """Return where the comment lines directly above an entry start, if in line with it."""
        indent = self._indent(start)
        while not indent.strip() and (line := start - len(indent)):
            above = self._text.rfind("\n", 0, line - 1) + 1
            if not self._text.startswith(indent + "#", above):
                break
            start = above + len(indent)
        return start

    def _block_end(self, start: int, limit: int) -> int:
        """Return where an entry ends, before blank lines and comments not indented under it."""
        lines, column = self._text[start:limit].split("\n"), len(self._indent(start))
        while len(lines) > 1 and re.match(rf"\s*$| {{0,{column}}}#", lines[-1]):
            lines.pop()
        return start + len("\n".join(lines))


def _dash_before(text: str, index: int) -> int:
    while True:
        line = text.rfind("\n", 0, index) + 1
        if (dash := text[line:index].partition("#")[0].rfind("-")) >= 0 or not line:
            return line + max(dash, 0)
        index = line - 1


def _flow_end(text: str, first: Node, last: Node) -> int:
    if last.start_mark.index < last.end_mark.index:
        return int(last.end_mark.index)
    # A value that is left out has no place of its own.
    return int(first.end_mark.index) + text.startswith(":", first.end_mark.index)


def inline(value: object) -> str:
    """Return a value as YAML on one line, quoted only where it must be."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(k)}: {inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline, value)) + "]"
    if not isinstance(value, str):
        return format_value(value)
    if _PLAIN.fullmatch(value) and not _SPECIAL.fullmatch(value):
        return value
    # JSON's quoting is YAML's too, except that YAML has no pairs of escapes for one character.
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in quoted)


def fits(text: str, column: int) -> bool:
    """Return whether text that starts at `column` stays within the line width."""
    return column + len(text) <= _WIDTH


def block_entry(key: object, value: object, column: int) -> str:
    """Return a key and its value in block style. The caller indents the first line."""
    head, inner = f"{inline(key)}:", column + 2
    if _stays_inline(value, column + len(head) + 1):
        return f"{head} {inline(value)}"
    if isinstance(value, list | tuple) and not any(isinstance(v, dict | list) for v in value):
        words = ", ".join(inline(each).replace(" ", "\0") for each in value) + "]"
        lines = textwrap.wrap(words, _WIDTH - inner, break_long_words=False, break_on_hyphens=False)
        return f"\n{' ' * inner}".join([f"{head} [", *lines]).replace("\0", " ")
    return f"{head}\n{' ' * inner}{_block(value, inner)}"


def block_item(value: object, column: int) -> str:
    """Return a list's item in block style. The caller indents the first line."""
    return "- " + (inline(value) if _stays_inline(value, column + 2) else _block(value, column + 2))


def _stays_inline(value: object, column: int) -> bool:
    if not value or not isinstance(value, dict | list | tuple):
        return True
    return not (isinstance(value, dict) and "id" in value) and fits(inline(value), column)


def _block(value: object, column: int) -> str:
    if isinstance(value, dict):
        parts = [block_entry(key, each, column) for key, each in value.items()]
    else:
        assert isinstance(value, list | tuple)
        parts = [block_item(each, column) for each in value]
    return f"\n{' ' * column}".join(parts)
