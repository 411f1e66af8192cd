"""The desk file of a new desk, which has a queue for each theme."""

import textwrap
from collections.abc import Mapping, Sequence
from functools import cache
from string import Template

from firstread.data import DATA
from firstread.desk.folder import DeskFolder, parse_desk
from firstread.desk.layout import inline
from firstread.desk.source import Source

_TEMPLATE = DATA / "desk-template.yaml"
_REFUSAL = "NEEDS_HUMAN_TRIAGE"


def desk_file_of(
    name: str, themes: Mapping[str, str], phrases: Mapping[str, Sequence[str]], encoder: str
) -> str:
    """`themes` has each one's description, which may be empty."""
    return Template(_TEMPLATE.read_text("utf-8")).substitute(
        name=inline(name or "desk"),
        refusal=_REFUSAL,
        encoder=encoder,
        values="\n".join(_value_yaml(t, about, phrases.get(t, ())) for t, about in themes.items()),
        queues="\n".join(f"  {inline(theme)}:" for theme in themes if theme != _REFUSAL),
        rows="\n".join(
            f"      - {{when: {{label: {theme}}}, queue: {theme}}}" for theme in map(inline, themes)
        ),
    )


@cache
def blank_desk(encoder: str | None) -> DeskFolder:
    """Return a desk with no tables, by which to take in tickets before there is a real one."""
    text = desk_file_of("new", {"unsorted": ""}, {}, encoder or "null")
    return parse_desk(Source(_TEMPLATE, text))


def _value_yaml(theme: str, description: str, phrases: Sequence[str]) -> str:
    listed = textwrap.fill(
        "phrases: [" + ", ".join(inline(phrase).replace(" ", "\0") for phrase in phrases) + "]",
        width=100,
        initial_indent=" " * 8,
        subsequent_indent=" " * 10,
        break_long_words=False,
    )
    described = f"        description: {inline(description)}\n" if description else ""
    return f"      {inline(theme)}:\n{described}" + listed.replace("\0", " ")
