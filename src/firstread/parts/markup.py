"""Telling HTML from text that only mentions it, where no content type says which it is."""

import html
import html.entities
import re

from firstread.parts.html import html_to_text
from firstread.util.text import storable

_LAYOUT = "html|body|div|p|br|table|tr|td|th|ul|ol|li|h[1-6]|blockquote|pre"
_OPENERS = f"{_LAYOUT}|head|meta|style|span|font|b|strong|i|em|u|a|img|center|section"
_OTHERS = (
    "title|link|base|script|xml|tbody|thead|tfoot|col|colgroup|caption|hr|wbr|dl|dt|dd|s|strike|del"
    "|ins|sub|sup|small|big|code|tt|mark|abbr|cite|q|label|address|article|header|footer|main|nav"
    "|figure|figcaption|picture|source|time|nobr|bdi|svg|path|button|[a-z]++[:-][a-z][\\w-]*+"
)
_ATTRIBUTES = r"(?:\s[^<>]*+)?/?>"
_TAG = rf"</?(?:{_OPENERS}|{_OTHERS}){_ATTRIBUTES}"
_LAYOUT_TAG = re.compile(rf"</?(?:{_LAYOUT}){_ATTRIBUTES}", re.IGNORECASE)
# Such as an address in angle brackets, or List<String>, which a parser would swallow.
_STRAY_BRACKET = re.compile(rf"(?!{_TAG})<(?![!?])", re.IGNORECASE)
_PAGE = re.compile(r"\s*+<(?:!doctype html|html|\?xml[^<>]*+>\s*+<(?:!doctype )?html)\b", re.I)
_OPENS = re.compile(rf"\s*+(?:<!--[^<>]*+>\s*+)*+<(?:{_OPENERS}){_ATTRIBUTES}", re.IGNORECASE)
# Gmail writes the first line bare, and each later one as a block.
_NEXT_BLOCK = re.compile(r"(?:</(?:div|p)>|<br ?/?>)\s?</?(?:div|p)[\s>]", re.IGNORECASE)
# An editor leaves the first words bare too. Someone who asks about tags goes on after them.
_CLOSES = re.compile(r"</(?:div|p|span|font|table|ul|ol)>(?:<br ?/?>|\s*+\Z)", re.IGNORECASE)
_MARKDOWN = re.compile(r"^[ \t]*+(?:```|~~~|#{1,6} |\*\*\w)|`<", re.MULTILINE)
_CODE = r"```(?:(?!```).)*+(?:```)?|~~~(?:(?!~~~).)*+(?:~~~)?|`[^`\n]*+`|^(?: {4}|\t)[^\n]*+"
_ESCAPE = re.compile(
    rf"(?P<code>{_CODE})|(?P<line><br ?/?>(?:\r?\n)?)|&(?:\w{{2,31}}|#\d{{1,7}}|#x[\da-f]{{1,6}});",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_NAMES_A_BREAK = re.compile(r"\w <br ?/?> \w", re.IGNORECASE)


def plain_text(text: str) -> str:
    """Return the words of a text that may be HTML. Raises InputError if it nests too deeply.

    Any other text keeps its tags. Only its entities and line break tags are read, outside code.
    """
    if "<" not in text and "&" not in text:
        return text
    if _is_html(text):
        return html_to_text(_STRAY_BRACKET.sub("&lt;", text))
    plain = storable(_ESCAPE.sub(_unescaped, text))
    # Some helpdesks export their HTML escaped.
    return plain_text(plain) if "<" not in text and _is_html(plain) else plain


def _is_html(text: str) -> bool:
    if _PAGE.match(text):
        return "```" not in text
    if "<" not in text or _MARKDOWN.search(text):
        return False
    is_one_line = "\n" not in text.strip()
    if not _OPENS.match(text):
        return is_one_line and bool(_NEXT_BLOCK.search(text) or _CLOSES.search(text))
    is_mostly_marked = text.rfind(">") > len(text) / 2
    return is_mostly_marked and bool(is_one_line or _LAYOUT_TAG.search(text))


def _unescaped(found: re.Match[str]) -> str:
    if found["code"]:
        return found[0]
    if found["line"]:
        is_named = _NAMES_A_BREAK.match(found.string, max(found.start() - 2, 0))
        return found[0] if is_named else "\n"
    # The library would also read the start of an unknown name: "&copyright;" as "©right;".
    is_known = found[0][1] == "#" or found[0][1:] in html.entities.html5
    return html.unescape(found[0]).replace("\xa0", " ") if is_known else found[0]
