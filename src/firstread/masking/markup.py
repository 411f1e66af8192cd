"""Seeing through the tags, entities, escapes and emphasis that stand between a card's groups."""

import html
import re

_TAG = r"(?:</?[a-zA-Z][\w:-]*+(?:[\s/][^<>]*+)?>|<!--[^<>]*+>)"
_INLINE_TAG = re.compile(
    r"<(?:!--|/?(?:a|b|big|code|em|font|i|kbd|mark|nobr|s|small|span|strong|tt|u|wbr)\b)",
    re.IGNORECASE,
)
_BBCODE = r"(?i:\[/?(?:[bius]|code|color|font|size)(?:=[^\[\]\n]{1,30})?\])"
_SPACE = r"(?:\s|&nbsp;)"
# As JSON or a log writes it. Before a small letter it is more likely a folder, as in C:\new.
_NEWLINE = r"(?:\\{1,2}[nr]){1,8}+"
_MARKUP = re.compile(
    rf"""(?P<tags> {_TAG} (?:{_SPACE}*+{_TAG})*+ (?:\r?\n[ \t]*+)? )
      | (?P<line> (?<=\d){_NEWLINE} | {_NEWLINE}(?![a-z]) | (?:%0[aAdD])++ | &lt;br[ ]?/?&gt; )
      | (?P<entity> &(?:amp;)?(?:\#\d{{1,7}};|\#[xX][\da-fA-F]{{1,6}};|[a-zA-Z]{{2,16}};|nbsp) )
      | (?P<space> \\{{1,2}}(?:t(?![a-z])|u00[aA]0|x[aA]0|u202[fF]) | =C2=A0 | %C2%A0 )
      | (?P<unseen> {_BBCODE} | \\u200[b-dB-D] | \\(?=[-.]\d) | (?<=[\d ])=\r?\n
          | (?<![\w*`~])[*_`~]{{1,3}}+(?=\d) | (?<=\d)[*_`~]{{1,3}}+(?![\w*`~]) )
    """,
    re.VERBOSE,
)
_ONE_TAG = re.compile(_TAG)
# All markup has one of these, and most tickets have none.
_MARKUP_SIGN = re.compile(r"[<&\\%=*_`~\[]")


def has_markup_signs(text: str) -> bool:
    return _MARKUP_SIGN.search(text) is not None


def as_displayed(text: str, filler: str) -> str:
    """Return the text as a person would see it, padded with `filler` so that no offset moves."""
    if not has_markup_signs(text):
        return text
    return _MARKUP.sub(lambda found: _displayed(found).ljust(len(found[0]), filler), text)


def _displayed(found: re.Match[str]) -> str:
    if found["tags"]:
        if not all(map(_INLINE_TAG.match, _ONE_TAG.findall(found[0]))):
            return "\n"
        between = _ONE_TAG.sub("", found[0])
        return "\n" if "\n" in between else " " * bool(between)
    if found["entity"]:
        return html.unescape(html.unescape(found[0]))
    return "\n" if found["line"] else " " if found["space"] else ""
