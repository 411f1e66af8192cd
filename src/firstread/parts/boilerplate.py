"""Cutting boilerplate from a message. In doubt a line stays: losing a customer's words is worse."""

import hashlib
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from firstread.message import Cut, Message, Sighting
from firstread.parts.classifier import shipped_classifier
from firstread.parts.lines import Line, split_lines
from firstread.util.phrases import PhraseSet, words_with_stops

# A line recurs once this many messages have it, each with different words of its own.
RECURS_AT = 3

# In log odds. Recurring only tips the balance, so a report that many send word for word stays.
_CUT_ABOVE = 0.5
_FOR_RECURRING = 2.0
_FOR_RECURRING_FROM_ONE_SENDER = 2.0
_AGAINST_WATCHED = 1.5
_LEAST_TO_COUNT = _CUT_ABOVE - _FOR_RECURRING - _FOR_RECURRING_FROM_ONE_SENDER

_SHORTEST_STATEMENT = 15
_MOST_COUNTED = 40
# Only a log is longer, and boilerplate stands at its two ends.
_MOST_LINES = 2_000
# A colon, or words that do its work in a line's last sentence.
_LEADS_IN = re.compile(
    r"(?:[:：]|\b(?:the following(?! (?:day|morning|week|month|year|\w+day))|as follows"
    r"|below(?=\W?\Z)|wie folgt|folgendes|ci-dessous|ce qui suit|lo siguiente|di seguito"
    r"|het volgende|o seguinte)\b[^.!?]{0,60}[.!?]?)\Z",
    re.IGNORECASE,
)
# A form's heading or question in Markdown. Other bold lines may be a name or a notice's title.
_HEADING = re.compile(r"#{1,6} |\*\*.*(?:\?\*\*|\*\*\?)\Z")
# What a form prints by itself: headings, hints, tick boxes, rules, bare tags and placeholders.
_PRINTED = re.compile(
    r"#{1,6} |<!--|[-*] \[[ xX]\]|_No response_|<details>|(?:[-_=*>]{3,}+|</?\w++>|\*\*.*\*\*:?)\Z"
)
# Two words or three plain ones, alone or after a label, such as "Refund" or "Topic: Billing".
_CHOICE = re.compile(
    r"(?:[^:?]{1,50}[:?]\** )?(?=[^:?@]{1,30}\Z)(?:\S++(?: \S++)?|[^\W\d]++(?: [^\W\d]++){2})"
)


def cut_boilerplate(
    message: Message, recurring: Container[str] = (), watched: PhraseSet | None = None
) -> Message:
    """Return a masked message with its boilerplate moved from `body` to `cuts`.

    `recurring` has the keys of the sightings that recur in the desk's messages. A line with one of
    the `watched` phrases needs stronger evidence. A message can be cut again, with more evidence.
    """
    text = message.uncut_body
    if len(lines := split_lines(text)) < 2:
        return message
    if len(lines) > _MOST_LINES:
        between = Line(lines[_MOST_LINES // 2].start, lines[-_MOST_LINES // 2].end, True, True)
        lines[_MOST_LINES // 2 : 1 - _MOST_LINES // 2] = [between]
    texts = [text[line.start : line.end] for line in lines]
    scores: list[float] = shipped_classifier().log_odds(texts, lines).tolist()
    if max(scores) <= _LEAST_TO_COUNT and not message.cuts:
        return message
    open_to_cut = list(_open_to_cut(texts, lines, scores))

    sightings: list[Sighting] = []
    if (statement := _surest_statement(texts, scores)) is not None:
        doubtful = [
            n
            for n in open_to_cut
            if n != statement
            and _LEAST_TO_COUNT < scores[n] <= _CUT_ABOVE + _AGAINST_WATCHED
            and not _may_be_choice(texts[n])
        ]
        for n in doubtful[-_MOST_COUNTED:]:
            keys = {_digest(texts[n]): _FOR_RECURRING}
            if message.sender:
                keys[_digest(f"{message.sender} {texts[n]}")] = _FOR_RECURRING_FROM_ONE_SENDER
            sightings += [Sighting(key, _digest(texts[statement])) for key in keys]
            if recurring and not _is_watched(texts[n], watched):
                scores[n] += sum(weight for key, weight in keys.items() if key in recurring)

    gone = {
        n
        for n in open_to_cut
        if scores[n] > _CUT_ABOVE + _AGAINST_WATCHED
        or (scores[n] > _CUT_ABOVE and not _is_watched(texts[n], watched))
    }
    if len(gone) == len(lines):
        gone.clear()
    if not (gone or sightings or message.cuts):
        return message
    body, cuts = _without(text, lines, gone)
    whole = message.full_body or text
    return replace(
        message,
        body=body,
        cuts=cuts,
        full_body=None if whole == body else whole,
        sightings=tuple(sightings),
    )


def cut_again(message: Message, recurring: Container[str], watched: PhraseSet | None) -> Message:
    """Return a message that has been cut, as it is cut with what its desk knows."""
    if any(each.key in recurring for each in message.sightings) or (
        message.cuts and _is_watched("".join(cut.text for cut in message.cuts), watched)
    ):
        return cut_boilerplate(message, recurring, watched)
    return message


def recurring_among(sightings: Iterable[Sighting]) -> set[str]:
    """Return the keys of the lines that recur."""
    counts = Counter(each.key for each in set(sightings))
    return {key for key, count in counts.items() if count >= RECURS_AT}


def _open_to_cut(texts: list[str], lines: list[Line], scores: list[float]) -> Iterator[int]:
    """Yield the lines that may go. A form's answer may not, nor what a customer leads into."""
    is_led_into = is_asked = False
    for n, line in enumerate(lines):
        is_answer = is_asked and not _is_printed(texts[n])
        # A hint may stand between a heading and its answer.
        is_hint = texts[n].startswith("<!--") and texts[n].endswith("-->")
        is_asked = (is_asked and is_hint) or _asks(texts[n])
        has_lead = n > 0 and scores[n - 1] < 0 and bool(_LEADS_IN.search(texts[n - 1][-100:]))
        is_led_into = has_lead or (is_led_into and not line.opens_paragraph)
        if not (line.must_stay or is_led_into or is_answer):
            yield n


def _asks(text: str) -> bool:
    # A gateway's "### External mail ###" is closed with the same marks.
    return bool(_HEADING.match(text)) and not text.endswith("#")


def _is_printed(text: str) -> bool:
    """Bold words count as a heading, unless they are one word, such as "**Bug**"."""
    return bool(_PRINTED.match(text)) and not (text[0] == "*" and text.strip("*").isalpha())


def _may_be_choice(text: str) -> bool:
    """Many customers pick the same answer from a list, so its recurring says nothing."""
    return bool(_CHOICE.fullmatch(text)) and not _is_printed(text)


def _surest_statement(texts: Sequence[str], scores: Sequence[float]) -> int | None:
    """Return the line that is most surely the writer's own, greetings and names aside."""
    long = (n for n, text in enumerate(texts) if len(text) >= _SHORTEST_STATEMENT)
    return min((n for n in long if scores[n] < 0), key=scores.__getitem__, default=None)


def _is_watched(text: str, watched: PhraseSet | None) -> bool:
    return watched is not None and watched.occurs_in(words_with_stops(text))


def _without(text: str, lines: Sequence[Line], gone: Container[int]) -> tuple[str, tuple[Cut, ...]]:
    """Each run of lines goes with the space before it or, at the top, with the space after it."""
    kept: list[str] = []
    cuts: list[Cut] = []
    copied = length = 0
    for is_gone, run in groupby(range(len(lines)), gone.__contains__):
        if is_gone:
            first, last = (numbers := list(run))[0], numbers[-1]
            start = lines[first - 1].end if first else 0
            end = lines[last].end if first else lines[last + 1].start
            kept.append(text[copied:start])
            length += start - copied
            cuts.append(Cut(length, text[start:end]))
            copied = end
    return "".join(kept) + text[copied:], tuple(cuts)


def _digest(text: str) -> str:
    words = " ".join(text.split()).encode(errors="replace")
    return hashlib.blake2b(words, digest_size=8).hexdigest()
