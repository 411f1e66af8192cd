"""desk.yaml as text: parsing it, and finding the line that a mistake is on."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from firstread import limits
from firstread.errors import DeskError, InputError, Problem, cause_of, format_value
from firstread.util.encoding import read_text

# Part of the parser's message, and the usual fix.
_HINTS = {
    "mapping values are not allowed": 'check the indentation, and quote any text that has ": "',
    "found unexpected ':'": "put a space after the colon, or quote the text",
    "could not find expected ':'": "each key there needs a colon and a space after it",
    "alias": "a * can only end a word of a phrase; quote any other text that starts with one",
    "cannot start any token": "quote any text that starts with a symbol",
    "block": "check the indentation, and that each quote above is closed",
}


class _AsWritten(SafeConstructor):
    """Keeps the customer 00123 and the phrase 1.10 whole. The schema converts what it must."""

    def whole_number(self, node: ScalarNode) -> object:
        return int(node.value) if re.fullmatch(r"0|-?[1-9]\d{0,17}", node.value) else node.value

    def text(self, node: ScalarNode) -> object:
        return node.value


_AsWritten.add_constructor("tag:yaml.org,2002:int", _AsWritten.whole_number)
_AsWritten.add_constructor("tag:yaml.org,2002:float", _AsWritten.text)
_AsWritten.add_constructor("tag:yaml.org,2002:timestamp", _AsWritten.text)


def load(text: str) -> object:
    """Parse YAML, keeping decimals, dates and numbers with leading zeros as text."""
    yaml = YAML(typ="safe")
    yaml.Constructor = _AsWritten
    return yaml.load(text)


# The keys and list positions that lead to a part of the file.
Place = tuple[str | int, ...]


class Mistake(NamedTuple):
    """A cause and its place in the document. `Source.locate` finds its line."""

    place: Place
    cause: str


@dataclass(frozen=True)
class Source:
    """A YAML file's path and text."""

    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            if path.stat().st_size > limits.DESK_BYTES:
                raise InputError(f"larger than the limit of {limits.DESK_BYTES:,} bytes")
            return cls(path, read_text(path))
        except (OSError, InputError) as error:
            raise DeskError([Problem(str(path), None, cause_of(error))]) from None

    def parse(self) -> object:
        """Return the document. Raises DeskError, with the line, if it is not valid YAML."""
        line = None
        try:
            document = load(self.text)
            if _fits(document):
                return document
            cause = f"its aliases expand to more than {limits.DESK_NODES:,} values"
        except (YAMLError, ValueError, TypeError, RecursionError) as error:
            line, cause = _explain(error, self.text)
        raise DeskError([Problem(str(self.path), line, cause)])

    def locate(self, mistakes: Iterable[Mistake]) -> list[Problem]:
        """Return the mistakes as problems with line numbers, in order and without repeats."""
        if not (mistakes := list(mistakes)):
            return []
        root = YAML(typ="safe").compose(self.text)
        problems = [Problem(str(self.path), _line(root, place), cause) for place, cause in mistakes]
        return sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)


def _fits(document: object) -> bool:
    """Return whether the document is within the limit. Aliases can stand for billions of values."""
    pending = [document]
    for _ in range(limits.DESK_NODES):
        if not pending or len(pending) > limits.DESK_NODES:
            break
        node = pending.pop()
        if isinstance(node, dict | list):
            pending += node.values() if isinstance(node, dict) else node
    return not pending


def _line(node: Node | None, place: Place) -> int:
    """Return the line of `place`, skipping the steps that a shorthand leaves out."""
    line = 0
    for step in place:
        if isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, MappingNode):
            for key, value in node.value:
                if key.value == format_value(step):
                    node, line = value, key.start_mark.line
                    break
    return line + 1


def _explain(error: Exception, text: str) -> tuple[int | None, str]:
    """Return the line and cause of an error that `load` raised."""
    if conflict := re.search(r"^<{7} ", text, re.MULTILINE):
        return _line_at(text, conflict.start()), "a merge conflict is still marked here"
    if isinstance(error, ReaderError) and isinstance(error.character, int):
        line = _line_at(text, text.find(chr(error.character)))
        return line, f"remove the invisible character U+{error.character:04X}"
    if not isinstance(error, MarkedYAMLError):
        return None, f"not valid YAML: {str(error).splitlines()[0]}"
    line = error.problem_mark.line + 1
    if re.match(r" *\t", "".join(text.split("\n")[line - 1 : line])):
        return line, "this line is indented with a tab; use spaces"
    if odd := re.search(r"^[^#\n]*:\xa0", text, re.MULTILINE):
        return _line_at(text, odd.start()), "retype the no-break space after the colon"
    cause = f"not valid YAML: {str(error.problem).partition(' with value')[0]}"
    start = error.context_mark.line + 1 if error.context and error.context_mark else line
    if start != line and "duplicate" not in cause:
        cause += f", {error.context} that starts on line {start}"
    hint = next((f"; {hint}" for sign, hint in _HINTS.items() if sign in cause), "")
    return line, cause + hint


def _line_at(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1
