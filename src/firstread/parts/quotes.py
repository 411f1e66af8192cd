"""Removing quoted history. In doubt a line stays: a lost sentence costs more than a stale one."""

import re
from dataclasses import dataclass

from firstread.parts.markers import (
    CLIENT_FOOTER,
    DATE,
    FORWARD_MARK,
    FORWARD_SUBJECT,
    OPENERS,
    ORIGINAL_MARK,
    POSTSCRIPT,
    REPLY_SUBJECT,
    TIME,
    WROTE,
    bare,
    header_block_at,
    is_quoted,
    is_timed,
    next_filled,
)
from firstread.util.addresses import ADDRESS, address_in_line

_SAYS_INLINE = re.compile(
    r"\b(?:in-?line|in (?:red|blue|green|bold|caps|capitals|colou?r|italics)|highlighted"
    r"|(?:answers?|answered|repl(?:y|ies|ied)|responses?|comments?)\b[^.\n]{0,30}\b(?:below|under)"
    r"|next to (?:your|each)|en (?:rouge|bleu|gras|rojo|azul|negrita)|dans le texte|entre líneas"
    r"|in (?:rot|blau|rosso|blu|het rood)|im text|em (?:vermelho|azul))\b",
    re.IGNORECASE,
)
_POINTS_BELOW = re.compile(
    r"\b(?:below|beneath|forward(?:ed|ing)(?! to)|fyi|ci-dessous|plus bas|unten|untenstehend\w*"
    r"|abajo|a continuación|sotto|di seguito|abaixo|hieronder|onderstaand\w*|nedan|nedenfor"
    r"|poniżej|níže|aşağıda|ниже|нижче)\b|下記|如下|见下|아래|[:：]\s*+\Z",
    re.IGNORECASE,
)
_SAYS_NOTHING = re.compile(
    rf"(?:\W*+(?:(?:hi|hello|dear)\b[^\n,]{{0,20}},|{CLIENT_FOOTER}))*+\W*+", re.IGNORECASE
)
_MARKED_ANSWER = re.compile(
    r"(?:^|\? )[ \t]*+(?:\[(?:[A-Z]{2,3}|[A-Z][a-z]++(?: [A-Z][a-z]++)?)\]:?|(?:A|Answer):"
    r"|[A-Z]{2,3} ?>>?|[-=]{1,2}>|→) ++\w|\?\s{1,6}(?:- )?(?i:yes|no|oui|non|ja|nein|nee|sí)\b"
    r"|^>[^\n]*\?[ \t]*+\n\s*+[^>]",
    re.MULTILINE,
)

_OPENS = re.compile(rf"[- ]*+(?:(?:{OPENERS})\b|在|\d|\w{{2,4}}\.?,? \d)")
_OPENS_MIDWAY = re.compile(rf"(?<=\S) (?:{OPENERS}) [^<@]{{0,20}}\d")
_MOST_LINES = 3
_GROUPWISE = re.compile(r"\s*+>>> .{10,200} >>>\s*+")
_LETTERS = re.compile(r"[^\W\d_]++")

# "More than 50", and a line that an mbox escaped.
_NO_QUOTE = re.compile(r"\s*+>(?:From |=| ?[£$€]?\d+(?![\d.)]))")
_BULLET = re.compile(r"\s*+> ?[^>\s].{0,70}(?<![.?,:\s])\s*+")


@dataclass(frozen=True, slots=True)
class Attribution:
    """A line such as "On Monday, Dee wrote:", which introduces a quotation."""

    end: int
    """The first line after it."""
    author: str | None
    is_timed: bool
    is_certain: bool
    """Whether only a mail client would write it, so that what follows needs no ">"."""
    lead: str
    """The customer's words, if a client ran the attribution on after them."""


def new_words(text: str, subject: str, *, has_parent: bool = False) -> str:
    """Return a message's text without quoted history. A forward is kept whole."""
    if FORWARD_SUBJECT.match(subject):
        return text
    return trim_quotes(text, is_reply=has_parent or bool(REPLY_SUBJECT.match(subject)))


def trim_quotes(text: str, *, is_reply: bool = True) -> str:
    """Return the text without quoted history, or unchanged if it has none.

    Pass `is_reply=False` for text that is known to answer nothing. Then only quotations that are
    both marked with ">" and attributed are removed.
    """
    if "\n" not in text or not (is_reply or ">" in text):
        return text
    lines = text.split("\n")
    kept = _Trimmer([line.removesuffix("\r") for line in lines], is_reply).new_lines()
    return text if len(kept) == len(lines) else "\n".join(kept).strip() or text


def attribution_at(lines: list[str], start: int) -> Attribution | None:
    """Return the attribution that begins at line `start`, if one does."""
    text = bare(lines[start])
    end = start + 1
    if not text.endswith((":", "：")) and _may_be_wrapped(text):
        text, end = _join_wrapped(lines, start)
    is_closed = text.rstrip("- ").endswith((":", "：", "wrote")) or bool(
        _GROUPWISE.fullmatch(lines[start])
    )
    if not (is_closed or ("@" in text and is_timed(text))):
        return None
    author, has_time, is_terse = address_in_line(text), is_timed(text), _is_terse(text)
    if WROTE.search(text) and is_closed:
        is_one = bool(author or DATE.search(text))
    elif text.endswith((">:", ">：")):
        is_one = bool(author) and (has_time or is_terse)
    else:
        is_one = bool(author) and has_time and is_terse
    # With no colon it may be a line of a log, unless a marked quotation follows.
    if not is_one or not (is_closed or _is_quoted_after(lines, end)):
        return None
    is_certain = has_time and is_closed and (bool(author) or is_terse)
    midway = _OPENS_MIDWAY.search(text)
    lead = text[: midway.start()] if midway else ""
    return Attribution(end, author, has_time, is_certain, lead if lead.strip("- ") else "")


class _Trimmer:
    """Walks a text's lines once, and keeps those that are not quoted history."""

    def __init__(self, lines: list[str], is_reply: bool) -> None:
        self._lines = lines
        self._is_reply = is_reply
        self._kept: list[str] = []
        self._cuts = 0

    def new_lines(self) -> list[str]:
        n = 0
        while n < len(self._lines):
            n = self._take(n)
        # Promised answers that are not between two quotations may have been typed inside one.
        if self._cuts == 1 and _says_answers_are_inline("\n".join(self._kept)):
            return self._lines
        return self._kept

    def _take(self, n: int) -> int:
        """Keep or drop what starts at line `n`, and return the next line to look at."""
        lines = self._lines
        line = bare(lines[n])
        if not line and not is_quoted(lines[n]):
            return self._keep(n, n + 1)
        if FORWARD_MARK.fullmatch(line) and not (self._cuts and is_quoted(lines[n])):
            return self._keep(n, len(lines))
        if is_quoted(lines[n]) and not _GROUPWISE.fullmatch(lines[n]):
            return self._take_quotation(n)
        if block := header_block_at(lines, n):
            # A form's From, Date and Subject lines have no rule above them, and no To.
            is_certain = block.is_ruled or "to" in block.fields
            return self._take_history(n, block.end, is_certain=is_certain)
        if ORIGINAL_MARK.fullmatch(line):
            return self._take_history(n, n + 1, is_certain=True)
        attribution = attribution_at(lines, n)
        # "On 3 March 2026 the bank wrote:" opens a paste, in a mail that answers nothing.
        if attribution and (self._is_reply or attribution.author or attribution.is_timed):
            return self._take_history(
                n, attribution.end, is_certain=attribution.is_certain, lead=attribution.lead
            )
        return self._keep(n, n + 1)

    def _take_history(self, start: int, end: int, *, is_certain: bool, lead: str = "") -> int:
        """Deal with an earlier mail, whose introduction runs from `start` to `end`."""
        lines = self._lines
        if _is_quoted_after(lines, end):
            self._kept.extend([lead] if lead else [])
            return self._drop_to(self._end_of_quotation(next_filled(lines, end)))
        if not (is_certain and self._is_reply):
            return self._keep(start, end)
        history = "\n".join(lines[end:])
        if _may_hold_new_words("\n".join([*self._kept, lead]), history):
            return self._keep(start, len(lines))
        self._kept.append(lead)
        if postscript := POSTSCRIPT.search(history.strip().rpartition("\n\n")[2]):
            self._kept.append(postscript.string[postscript.start() :])
        return len(lines)

    def _take_quotation(self, start: int) -> int:
        """Deal with lines marked ">" that nothing introduces. They may be a list, or a paste."""
        lines = self._lines
        end = self._end_of_quotation(start)
        first = next((n for n in range(start, end) if bare(lines[n])), start)
        if FORWARD_MARK.fullmatch(bare(lines[first])) and not self._cuts:
            return self._keep(start, len(lines))
        if attribution_at(lines, first) or (self._is_reply and header_block_at(lines, first)):
            return self._drop_to(end)
        is_led_into = "".join(self._kept[-2:]).rstrip().endswith(":")
        if is_led_into or _is_the_writers_own(lines[start:end]):
            return self._keep(start, end)
        stands_last = next_filled(lines, end) == len(lines) and not lines[start - 1].strip()
        if self._cuts or (self._is_reply and stands_last):
            return self._drop_to(end)
        return self._keep(start, end)

    def _end_of_quotation(self, start: int) -> int:
        lines = self._lines
        return next((n for n in range(start, len(lines)) if not is_quoted(lines[n])), len(lines))

    def _keep(self, start: int, end: int) -> int:
        self._kept.extend(self._lines[start:end])
        return end

    def _drop_to(self, end: int) -> int:
        self._cuts += 1
        ends_blank = not self._kept or not self._kept[-1].strip()
        return next_filled(self._lines, end) if ends_blank else end


def _says_answers_are_inline(above: str) -> bool:
    return bool(_SAYS_INLINE.search(above))


def _may_hold_new_words(above: str, history: str) -> bool:
    return bool(
        _SAYS_NOTHING.fullmatch(above)
        or _says_answers_are_inline(above)
        or _POINTS_BELOW.search(above)
        or _MARKED_ANSWER.search(history)
    )


def _may_be_wrapped(line: str) -> bool:
    """Whether a line may open an attribution. "On 3 March 2026 it smoked" must not count."""
    if "<" in line and (_OPENS.match(line) or WROTE.search(line)):
        return True
    return bool(_OPENS.match(line) and is_timed(line))


def _join_wrapped(lines: list[str], start: int) -> tuple[str, int]:
    text, end = bare(lines[start]), start + 1
    for line in lines[end : start + _MOST_LINES]:
        rest = bare(line)
        is_finished = text.endswith((":", "：", ".", "!", "?"))
        starts_anew = _OPENS.match(rest) and DATE.search(rest)
        # Wrapping can put the ">" that closes an address at the start of a line.
        closes_address = line.startswith(">") and text.count("<") > text.count(">")
        left_the_quote = is_quoted(line) != is_quoted(lines[start]) and rest != "wrote:"
        if closes_address and ADDRESS.fullmatch(text.rpartition("<")[2].strip()):
            text, end = text + line.strip(), end + 1
            continue
        if is_finished or not rest or starts_anew or left_the_quote:
            break
        text, end = f"{text} {rest}", end + 1
    return text, end


def _is_terse(text: str) -> bool:
    """Whether a line has only names and a verb after its time, where a person writes a sentence."""
    words = _LETTERS.findall(TIME.split(ADDRESS.sub("", text))[-1])
    return sum(word.islower() for word in words) <= (2 if WROTE.search(text) else 1)


def _is_quoted_after(lines: list[str], end: int) -> bool:
    first = next_filled(lines, end)
    return first < len(lines) and is_quoted(lines[first])


def _is_the_writers_own(marked: list[str]) -> bool:
    """Whether ">" is a sign or a bullet here. Quoted prose has full stops or blank lines."""
    if len(marked) == 1:
        return bool(_NO_QUOTE.match(marked[0]))
    return all(map(_BULLET.fullmatch, marked))
