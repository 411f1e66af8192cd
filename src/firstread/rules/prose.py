"""Telling what a writer says from the code, logs and stack traces that they paste."""

import re

_BLOCK = r"```(?:(?!```).)*+(?:```)?|^~~~\w*+\r?\n(?:(?!~~~).)*+~~~"
# A clock time or "Error:" alone marks no log, since people open their own lines with them.
_LINE_OPENINGS = (
    r"\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d",
    r"[A-Z][a-z]{2} [ \d]?\d \d\d:\d\d:\d\d",
    r"[^a-zA-Z\n]{0,30}\[(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\][^\n]{0,80}?\w[.:]\w",
    r"[\d:.,\[\] ]{8,30}(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b",
    r"[\w.]{1,200}[a-z](?:Error|Exception|Warning):",
    r"at [\w.$<>]{1,200} ?\([^\s()]{1,300}:\d+\)",
    r'File "[^"\n]{1,300}", line \d',
    r"#\d+ +0x|==\d+==",
)
_LINE = rf"^[ \t]*+(?:{'|'.join(_LINE_OPENINGS)})[^\n]*+"
_PASTED = re.compile(rf"(?P<apart>{_BLOCK}|{_LINE})|(?<!\w)`[^`\n]++`", re.MULTILINE | re.DOTALL)


def without_code(text: str) -> str:
    """Return the text without its code and logs. No phrase can span a block that has gone."""
    return _PASTED.sub(lambda found: "\n\n" if found["apart"] else " code ", text)
