"""The shapes that helpdesks give their exports, other than their headings."""

import html
import re
from collections.abc import Iterator, Mapping
from typing import Any

Item = Mapping[Any, Any]

# Jira writes a comment as "time;author;text", and an attachment as "time;author;name;link".
_LOG_ENTRY = re.compile(r"\d[^;\n]{5,20}\d:\d\d[^;\n]{0,10};[^;\n]*;")
_ENVELOPES = ("fields", "properties", "result", "ticket")
_STORED_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_SALESFORCE_NOTICE = re.compile(r"Copyright \(c\) [\d-]+ salesforce\b", re.IGNORECASE)


def is_log_entry(cell: str) -> bool:
    return bool(_LOG_ENTRY.match(cell))


def logged_file_name(cell: str) -> str | None:
    """Return the name in one of Jira's attachment cells, or None for any other cell."""
    entry = _LOG_ENTRY.match(cell)
    return cell[entry.end() :].rsplit(";", 1)[0] if entry else None


def is_report_notice(cell: object) -> bool:
    """Whether this is the line that Salesforce puts under a report's name, below its rows."""
    return isinstance(cell, str) and bool(_SALESFORCE_NOTICE.match(cell))


def unwrapped(item: Item) -> Item:
    """Return an API's ticket with its fields at the top, and each as a plain value."""
    for key in _ENVELOPES:
        if isinstance(inner := item.get(key), Mapping):
            # People know a Jira issue by its key, and not by its id.
            known_as = {"id": item["key"]} if "key" in item else {}
            item = {**{k: v for k, v in item.items() if k != key}, **inner, **known_as}
            break
    return {key: _plain(value) for key, value in item.items()}


def with_glpi_text(item: Item) -> Item:
    """Return a ticket of GLPI's with its subject, which it calls `name`, and its HTML unescaped."""
    if "itilcategories_id" not in item or not isinstance(content := item.get("content"), str):
        return item
    is_escaped = content.startswith(("&lt;", "&#60;"))
    return {
        "subject": item.get("name"),
        **item,
        "content": html.unescape(content) if is_escaped else content,
    }


def _plain(value: object) -> object:
    if not isinstance(value, Mapping):
        return value
    if value.get("type") == "doc":
        return "".join(_document_text(value))
    # ServiceNow stores a time in UTC, and displays it in the zone of whoever asked.
    if "display_value" in value and _STORED_TIME.fullmatch(stored := str(value.get("value"))):
        return f"{stored}Z"
    return value.get("display_value", value.get("value", value))


def _document_text(document: Item) -> Iterator[str]:
    """Yield the text of Jira's rich text, with a line for each paragraph."""
    waiting: list[object] = [document]
    while waiting:
        if isinstance(node := waiting.pop(), str):
            yield node
        elif isinstance(node, Mapping):
            if node.get("type") in ("paragraph", "heading", "codeBlock", "hardBreak"):
                waiting.append("\n")
            if isinstance(children := node.get("content"), list):
                waiting += reversed(children)
            else:
                shown = attrs if isinstance(attrs := node.get("attrs"), Mapping) else {}
                waiting.append(node.get("text") or shown.get("text") or shown.get("url"))
