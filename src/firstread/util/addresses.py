"""Finding a mail address in a line of text."""

import re

_COMMENT_OR_QUOTED = re.compile(r'\\.|"(?:[^"\\]|\\.)*+"|\((?:[^()\\]|\\.|\([^()]*+\))*+\)')
_LOCAL = r"[\w.!#$%&'*+/=?^`{|}~-]"
ADDRESS = re.compile(rf"(?<!{_LOCAL}){_LOCAL}{{1,128}}+@[\w-]{{1,63}}+(?:\.[\w-]{{1,63}}+){{0,12}}")
_BRACKETED = re.compile(rf"(?:<|\[mailto:)\s?({ADDRESS.pattern})")


def address_in_line(line: str) -> str | None:
    """Return the first address in a line, in lower case. One inside a quoted name comes last."""
    return (first_address(without_comments(line)) or first_address(line)) if "@" in line else None


def without_comments(value: str) -> str:
    """Remove comments and quoted strings, in which a sender can write anything."""
    return _COMMENT_OR_QUOTED.sub(" ", value)


def first_address(text: str) -> str | None:
    if (first := ADDRESS.match(text)) and text.startswith(",", first.end()):
        return first[0].lower()
    if bracketed := _BRACKETED.search(text):
        return bracketed[1].lower()
    return bare[0].lstrip("'*").lower() if (bare := ADDRESS.search(text)) else None
