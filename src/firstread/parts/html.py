"""Converting HTML to plain lines, with quotations marked by ">" as in plain mail."""

import re
from collections.abc import Mapping

from firstread.errors import InputError
from firstread.parts.markers import field_in
from firstread.util.text import storable

_UNSEEN = {"style", "script", "title", "xml"}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "pre"}
_BLOCKS = _PARAGRAPHS | {
    *("div", "blockquote", "tr", "ul", "ol", "li", "dl", "dt", "dd", "hr", "address", "center"),
    *("section", "article", "header", "footer", "figure", "caption", "form", "fieldset"),
}
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")
_COLOUR = re.compile(r"(?<![\w-])color\s*+:\s*+([^;]++)")
_DEEPEST_MARK = 8
_DEEPEST = 1_000


def html_to_text(html: str) -> str:
    from lxml import etree

    writer = _TextWriter()
    parser = etree.HTMLParser(target=writer, encoding="utf-8", huge_tree=True)
    etree.fromstring(html.encode() or b" ", parser)
    return storable(writer.close())


class _TextWriter:
    """An lxml parser target that writes text as events arrive, without building a tree."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._pieces: list[str] = []
        self._open: list[str] = []
        self._inside = {"unseen": 0, "quote": 0, "pre": 0, "text": 0}
        self._bullet = ""
        self._colours = [""]
        self._question_colour: str | None = None
        self._in_history = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) >= _DEEPEST:
            raise InputError(f"it is past the limit of {_DEEPEST:,} levels of HTML nesting")
        if tag == "br" or tag in _BLOCKS:
            self._end_line(even_if_blank=tag == "br")
        if tag == "hr":
            self._add_line("_" * 32)
        elif tag == "li":
            self._bullet = "- "
        elif tag in ("td", "th"):
            self._pieces.append(" ")
        elif tag == "blockquote" and attributes.get("type") == "cite":
            self._add_line("")
        styled = _COLOUR.search(attributes.get("style", ""))
        self._colours.append(styled[1] if styled else attributes.get("color", self._colours[-1]))
        role = _role(tag, attributes)
        self._open.append(role)
        self._inside[role] += 1

    def end(self, tag: str) -> None:
        if tag in _BLOCKS:
            self._end_line(even_if_blank=False)
        if tag in _PARAGRAPHS:
            self._add_line("")
        if self._open:
            self._inside[self._open.pop()] -= 1
            self._colours.pop()

    def data(self, text: str) -> None:
        if self._inside["unseen"]:
            return
        if self._in_history and text.strip():
            self._mark_coloured_answer(text)
        *whole_lines, rest = text.split("\n") if self._inside["pre"] else [text]
        for line in whole_lines:
            self._pieces.append(line)
            self._end_line(even_if_blank=True)
        self._pieces.append(rest)

    def close(self) -> str:
        self._end_line(even_if_blank=False)
        return "\n".join(self._lines).strip()

    def _mark_coloured_answer(self, text: str) -> None:
        """Put an arrow before an answer that was typed into quoted history in another colour."""
        colour = self._colours[-1]
        if self._question_colour not in (None, colour):
            self._pieces.append(" → ")
        self._question_colour = colour if text.rstrip().endswith("?") else None

    def _end_line(self, *, even_if_blank: bool) -> None:
        line = _SPACES.sub(" ", "".join(self._pieces)).strip()
        self._pieces.clear()
        if line:
            self._in_history = self._in_history or field_in(line)[0] == "subject"
            self._add_line(self._bullet + line)
            self._bullet = ""
        elif even_if_blank:
            self._add_line("")

    def _add_line(self, line: str) -> None:
        marked = ("> " * min(self._inside["quote"], _DEEPEST_MARK) + line).rstrip()
        if line or self._lines[-1:] != [marked]:
            self._lines.append(marked)


def _role(tag: str, attributes: Mapping[str, str]) -> str:
    if tag in _UNSEEN:
        return "unseen"
    style = attributes.get("style", "").replace(" ", "").lower()
    # Gmail's indent button writes a blockquote too, but one without a bar.
    if tag == "blockquote" and ("border:none" not in style or "border-left" in style):
        return "quote"
    return "pre" if tag == "pre" or "white-space:pre" in style else "text"
