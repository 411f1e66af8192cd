"""Composing labelled messages from the corpus's pieces, laid out as real mail is."""

import json
import string
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from firstread.data import corpus_path
from firstread.parts.classifier import KEPT, KINDS
from firstread.parts.lines import Line, split_lines
from firstread.util.text import split_sentences

CORPORA = ("boilerplate", "requests", "prose", "asides", "offtopic")

# Asides of these kinds are sometimes a signature or a banner.
_MIXED = ("open", "close", "note")
_RENAMED = {"prose": "technical"}
_COURTESY = ("greeting", "closing", "name")
# Every fold may use these, since real mail has only a few of them.
_SHARED = (*_COURTESY, "client")
_LABELS = {
    **dict.fromkeys(_COURTESY, "courtesy"),
    **dict.fromkeys(("details", "error", "scam"), "shown"),
    "client": "signature",
    "field": "template",
    "look_back": "lead_in",
    **dict.fromkeys(("offtopic", "asides"), "prose"),
}
_LATE = ("afterthought", "afterthought", "afterthought", "lookalike", "request", "details")
_FORMAL = ("lookalike",) * 5 + ("request", "request", "offtopic", "details")
_NOTICES = ("promotion", "footer", "banner")
_RULES = ("--", "-- ", "---", "_" * 32, "-" * 40, "*" * 30, "=" * 20)
_TAGS = ("Bug", "Feature", "Feature Request", "Question", "Docs", "CLI", "Editor Bug", "urgent")
_HEADINGS = ("### {}", "### {}", "## {}", "**{}**", "{}", "{}:")


class Piece(NamedTuple):
    kind: str
    text: str

    @property
    def label(self) -> str:
        return self.kind if self.kind in KINDS else _LABELS.get(self.kind, "own")


@dataclass(frozen=True)
class Composed:
    text: str
    lines: list[Line]
    labels: list[str]

    @property
    def texts(self) -> list[str]:
        return [self.text[line.start : line.end] for line in self.lines]


def read_pieces() -> list[Piece]:
    """Return the corpus. Every kind that is not boilerplate or courtesy is own words."""
    pieces = []
    for name in CORPORA:
        for row in map(json.loads, corpus_path(name).read_bytes().splitlines()):
            if row["kind"] not in _MIXED:
                kind = row["kind"] if name in CORPORA[:2] else _RENAMED.get(name, name)
                pieces.append(Piece(kind, row["text"].strip()))
    return pieces


def split_folds(pieces: Iterable[Piece], count: int) -> list[list[Piece]]:
    """Each kind is dealt out in turn, so that no fold lacks a rare one."""
    folds: list[list[Piece]] = [[] for _ in range(count)]
    for number, piece in enumerate(sorted(pieces, key=lambda piece: piece.kind)):
        for fold in folds if piece.kind in _SHARED else [folds[number % count]]:
            fold.append(piece)
    return folds


def labelled_lines(pieces: Iterable[Piece]) -> Iterator[tuple[str, str]]:
    """Yield each line of the pieces with its label, each sentence, and some paragraphs."""
    pieces = list(dict.fromkeys(pieces))
    courtesy = {piece.text.strip(",.!") for piece in pieces if piece.label == "courtesy"}
    for piece in pieces:
        for line in filter(None, map(str.strip, piece.text.split("\n"))):
            label = "courtesy" if line.strip(",.!") in courtesy else piece.label
            for text in dict.fromkeys([line, *split_sentences(line)]):
                if text == line or len(text) > 25:
                    yield text, label
    # Or else every long line would be a footer, and common words would count towards one.
    own = [piece.text for piece in pieces if piece.label == "own" and "\n" not in piece.text]
    for start in range(0, len(own), 4):
        yield " ".join(own[start : start + 4]), "own"


class Composer:
    def __init__(self, pieces: Iterable[Piece], seed: int) -> None:
        self._random = Random(seed)
        self._by_kind: dict[str, list[Piece]] = defaultdict(list)
        for piece in pieces:
            self._by_kind[piece.kind].append(piece)

    def message(self) -> Composed:
        shares = {
            self._letter: 46,
            self._note: 20,
            self._pointer: 5,
            self._plain: 12,
            self._chat: 3,
            self._report: 7,
            self._complaint: 10,
            self._form: 5,
            self._choices: 5,
            self._answers: 4,
            self._mailshot: 1.5,
        }
        (layout,) = self._random.choices(list(shares), list(shares.values()))
        width = self._random.choice((72, 76, 78)) if self._odds(0.2) else 0
        gap = self._random.choices(("\n\n", "\n", None), (6, 1, 2))[0]
        text, labels = "", list[str]()
        for piece in layout():
            is_signed = labels[-1:] == ["courtesy"] and piece.kind in ("name", "signature")
            is_close = self._odds(0.75 if is_signed else 0 if gap else 0.4)
            space = "" if not text else "\n" if is_close else gap or "\n\n"
            if piece.label in _NOTICES and text.endswith((".", "?")) and self._odds(0.04):
                space = f" {self._random.choice(_RULES).strip()} "
            added = space + self._styled(piece, width)
            text += added
            labels += [piece.label] * len(added)
        lines = split_lines(text)
        # Where wrapping has run two pieces together, the customer's words win.
        ends = ((labels[line.start], labels[line.end - 1]) for line in lines)
        return Composed(text, lines, [min(both, key=KINDS.index) for both in ends])

    def _styled(self, piece: Piece, width: int) -> str:
        text = piece.text.upper() if self._odds(0.03) else piece.text
        if piece.label in KEPT and self._odds(0.06):
            text = text.lower()
        if piece.label in _NOTICES:
            if self._odds(0.15):
                text = self._random.choice(("\n", "\n", "\n\n")).join(split_sentences(text))
            if self._odds(0.04):
                return _boxed(text, self._random.choice("|*#"), self._random.randint(40, 70))
        return _wrapped(text, width) if width else text

    def _note(self) -> Iterator[Piece]:
        """A sentence or two with no name, and whatever the mail system adds."""
        yield from self._maybe(0.25, "banner") or self._title(0.1)
        yield self._paragraph("request", "lookalike", "afterthought", "offtopic")
        if self._odds(0.85):
            yield from self._rule(0.15)
            yield self._notice()
            yield from self._maybe(0.2, "footer", "promotion")

    def _pointer(self) -> Iterator[Piece]:
        """What a signed note points to may be pasted below it, but is more often attached."""
        yield from (self._one("lead_in"), self._one("closing"), self._one("name"))
        yield from self._maybe(0.6, "signature")
        if is_pasted := self._odds(0.3):
            yield self._one("scam", "error")
        for _ in range(self._random.randint(0, 1) if is_pasted else self._random.randint(1, 3)):
            yield self._notice()

    def _complaint(self) -> Iterator[Piece]:
        """Long paragraphs that cite laws and letters, and end with no signature."""
        for _ in range(self._random.randint(2, 6)):
            kinds = self._random.choices(_FORMAL, k=self._random.choice((1, 1, 2, 3, 5, 8)))
            # Terms and notices are retold in the middle of a paragraph.
            if len(kinds) > 2 and self._odds(0.25):
                kinds[1] = "footer"
            yield Piece("own", " ".join(self._one(kind).text for kind in kinds))
        if self._odds(0.15):
            style = self._random.choice(("{}. ", "({}) ", "( {} ) ", "{}) "))
            for number in range(1, self._random.randint(3, 12)):
                yield Piece("own", style.format(number) + self._one("lookalike", "footer").text)

    def _letter(self) -> Iterator[Piece]:
        yield from self._maybe(0.22, "banner") or self._title(0.08)
        yield from self._maybe(0.03, "banner")
        yield from self._maybe(0.4, "greeting")
        # Now and then the subject says it all.
        if is_written := self._odds(0.97):
            yield from self._body()
        if is_signed := self._odds(0.65) or not is_written:
            yield from self._maybe(0.7 if is_written else 1, "closing")
            yield from self._maybe(0.85, "name")
        yield from self._maybe(0.1, "afterthought", "details")
        yield from self._rule(0.12)
        yield from self._maybe(0.65 if is_signed else 0.08, "signature")
        yield from self._maybe(0.06, "client")
        if self._odds((0.33 if is_signed else 0.15) if is_written else 0.9):
            yield from self._rule(0.1)
            yield self._one(*_LATE)
        for _ in range(self._random.choices((0, 1, 2, 3), (2, 6, 2, 1))[0]):
            yield from self._rule(0.1)
            yield self._notice()
        yield from self._maybe(0.04, "banner")
        yield from self._maybe(0.08, *_LATE)

    def _plain(self) -> Iterator[Piece]:
        yield from self._title(0.3)
        yield from self._maybe(0.35, "greeting")
        yield from self._body()
        yield from self._maybe(0.4, "lookalike", "asides", "afterthought", "details")
        yield from self._maybe(0.4, "closing")
        yield from self._maybe(0.35, "name")
        yield from self._maybe(0.15, "afterthought", "details")

    def _chat(self) -> Iterator[Piece]:
        """Short lines with no full stops look like a signature's."""
        for _ in range(self._random.randint(2, 4)):
            for sentence in split_sentences(self._one("request", "lookalike", "asides").text)[:2]:
                yield Piece("own", sentence.rstrip(".?!"))

    def _report(self) -> Iterator[Piece]:
        """A long text, in which a line that only sounds like boilerplate is not."""
        yield from self._title(0.7)
        kinds = self._random.choice((("technical", "paste"), ("lookalike", "request", "offtopic")))
        for _ in range(self._random.randint(1, 5)):
            yield self._paragraph(*kinds)
            if self._odds(0.25):
                yield Piece("own", self._one("footer", "banner", "promotion", "details").text)
                yield self._one(*kinds)
                yield self._one(*kinds)
        yield self._paragraph(*kinds)

    def _body(self) -> Iterator[Piece]:
        if self._odds(0.07):
            yield from self._shown()
            return
        if self._odds(0.02):
            yield self._one("contact_lead")
            yield Piece("own", f"{self._one('name').text}\n{self._one('signature').text}")
            return
        yield from self._maybe(0.08, "asides")
        kinds = ("request", "lookalike", "technical", "paste", "scam_report", "offtopic")
        for _ in range(self._random.choices((1, 2, 3, 6), (12, 4, 2, 1))[0]):
            yield self._paragraph(*self._random.choices(kinds, (8, 6, 2, 2, 1.5, 1)))
        yield from self._maybe(0.15, "details", "details", "error")
        if self._odds(0.08):
            yield self._list()
        yield from self._maybe(0.12, "asides")
        if self._odds(0.1):
            yield from self._shown()

    def _shown(self) -> Iterator[Piece]:
        """Whatever the customer shows us is theirs, boilerplate included."""
        if self._odds(0.12):
            yield Piece("own", self._one("error", "error", "scam", "banner").text)
            yield self._one("look_back")
            return
        yield self._one("lead_in")
        kinds = ("error", "scam", "footer", "banner", "promotion", "signature")
        for kind in self._random.choices(
            kinds, (8, 8, 1, 1, 1, 1), k=self._random.choice((1, 1, 1, 2, 3))
        ):
            yield Piece("own", self._one(kind).text)
        yield from self._maybe(0.5, "afterthought", "lookalike")

    def _form(self) -> Iterator[Piece]:
        yield from self._maybe(0.2, "banner") or self._title(0.75)
        for block in self._one("template").text.split("\n\n"):
            for line in block.split("\n"):
                is_field = line.endswith(":") and self._odds(0.5)
                answer = f" {self._one('answer').text}" if is_field else ""
                yield Piece("own" if is_field else "template", line + answer)
            yield from self._maybe(0.8, "technical", "technical", "request", "paste", "answer")
        yield self._one("technical", "request")

    def _choices(self) -> Iterator[Piece]:
        """A form whose answers are picked from lists, each beside or below its heading."""
        yield from self._maybe(0.2, "banner") or self._title(0.7)
        style, is_beside = self._random.choice(_HEADINGS), self._odds(0.3)
        count = self._random.randint(1, 7)
        written_at = self._random.randint(0, count)
        for number in range(count + 1):
            field, answer = self._one("field").text, self._one("answer").text
            if number == written_at:
                yield self._one("request", "technical", "afterthought")
            elif is_beside:
                label = field if field.endswith("?") else f"{field}:"
                yield Piece("own", f"**{label}** {answer}" if "*" in style else f"{label} {answer}")
            else:
                yield Piece("template", style.format(field))
                yield Piece("own", f"*{answer}*" if self._odds(0.05) else answer)
        yield from self._maybe(0.15, "footer")

    def _answers(self) -> Iterator[Piece]:
        """A form with no headings, as in an export or an example that has been cut before."""
        yield from self._title(0.85)
        for _ in range(self._random.randint(1, 2)):
            for _ in range(self._random.randint(1, 7)):
                yield self._one("answer")
            yield self._one("technical", "technical", "request", "paste")
        for _ in range(self._random.choice((0, 0, 1, 2, 3))):
            yield self._one("answer")
            yield from self._maybe(0.4, "technical", "error")

    def _title(self, odds: float) -> list[Piece]:
        """Exports often put the subject above the body."""
        if not self._odds(odds):
            return []
        text = self._one("headline").text
        if self._odds(0.25):
            text = string.capwords(text)
        if self._odds(0.2):
            style = self._random.choice(("[{}] {}", "[{}] {}", "[{}]: {}", "{}: {}", "{1} ({0})"))
            text = style.format(self._random.choice(_TAGS), text)
        return [Piece("own", text)]

    def _mailshot(self) -> Iterator[Piece]:
        """With no words of a person above it, a promotion is the message, for the gate to judge."""
        yield from self._maybe(0.5, "greeting")
        for _ in range(self._random.randint(1, 3)):
            yield Piece("own", self._one("promotion").text)
        if self._odds(0.5):
            yield Piece("own", self._one("footer", "signature").text)

    def _list(self) -> Piece:
        """Items are often only a few words, which could be anybody's."""
        mark, count = self._random.choice("--*•"), self._random.randint(2, 4)
        texts = (self._one("afterthought", "answer", "offtopic").text for _ in range(count))
        items = (" ".join(text.split()[: self._random.randint(2, 12)]) for text in texts)
        return Piece("own", "\n".join(f"{mark} {item}" for item in items))

    def _paragraph(self, *kinds: str) -> Piece:
        (count,) = self._random.choices((1, 2, 4), (7, 2, 1))
        return Piece("own", " ".join(self._one(*kinds).text for _ in range(count)))

    def _notice(self) -> Piece:
        piece = self._one("footer", "footer", "promotion")
        if self._odds(0.2):
            return Piece(piece.kind, f"{piece.text} {self._one(piece.kind).text}")
        return piece

    def _rule(self, odds: float) -> list[Piece]:
        return [Piece("signature", self._random.choice(_RULES))] if self._odds(odds) else []

    def _maybe(self, odds: float, *kinds: str) -> list[Piece]:
        return [self._one(*kinds)] if self._odds(odds) else []

    def _one(self, *kinds: str) -> Piece:
        return self._random.choice(self._by_kind[self._random.choice(kinds)])

    def _odds(self, odds: float) -> bool:
        return self._random.random() < odds


def _boxed(text: str, side: str, width: int) -> str:
    rule = "+" + "-" * (width + 2) + "+" if side == "|" else side * (width + 4)
    rows = (f"{side} {line:{width}} {side}" for line in textwrap.wrap(text, width))
    return "\n".join([rule, *rows, rule])


def _wrapped(text: str, width: int) -> str:
    lines = text.split("\n")
    return "\n".join(textwrap.fill(line, width, break_on_hyphens=False) for line in lines)
