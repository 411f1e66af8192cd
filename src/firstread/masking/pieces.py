"""Finding a card that is given in pieces: in bullets, in a form's boxes or over a chat's turns."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from firstread.masking.context import CARD_WORD, Cue, cue_before
from firstread.masking.issuers import LONGEST_CARD, is_card, is_common_card
from firstread.masking.text import PIECE_MASK, Secret, last_four_mask

# Whole groups, and no part of a serial, an amount, a date, a setting or a speaker's name.
_PIECE = re.compile(
    r"\d(?<![\w£€$#=]\d)(?<!\w[-/.:,]\d)(?<!ending \d)\d{3,11}+(?:[ -]\d{4,6}+){0,2}+"
    r"(?![\w:]|[-/.,]\d)"
)
_CARD_BEFORE = re.compile(
    rf"(?:{CARD_WORD}(?![a-z])(?![ ](?:machine|reader|terminal|payment))|long[ ]number)", re.VERBOSE
)
_NAMES_OTHER_NUMBERS = re.compile(
    r"\b(?:ending|error|code|order|invoice|amount)s?(?: in| is)?\W{1,3}\Z"
)
_WORD = re.compile(r"[^\W\d_]+")
_FARTHEST = 200
# More than a name and "the next is" makes a line of a log.
_MOST_LABEL_WORDS = 5
# Four pieces, each read back, and a few other numbers among them.
_MOST_PIECES = 12


class _Piece(NamedTuple):
    start: int
    end: int
    digits: str
    before: str
    """The text since the last piece, as far as it is near."""

    @property
    def label(self) -> list[str]:
        """The words before it on its line, such as a speaker's name. A bullet has none."""
        words = _WORD.findall(self.before.rpartition("\n")[2])
        return words if len(words) > 1 or len("".join(words)) > 1 else []


class _Card(NamedTuple):
    digits: str
    pieces: list[_Piece]
    """Its own, and any between or after them that show its digits again."""
    last: _Piece


def find_pieces(text: str) -> Iterator[Secret]:
    """Yield the pieces of each card, and any that were read back."""
    pieces = list(_pieces_in(text))
    first = 0
    while first < len(pieces):
        opens = first == 0 or not _is_next_item(pieces[first - 1], pieces[first])
        card = _card_from(text, pieces[first : first + _MOST_PIECES]) if opens else None
        if card:
            yield from _secrets(card)
        first += len(card.pieces) if card else 1


def _pieces_in(text: str) -> Iterator[_Piece]:
    end = 0
    for found in _PIECE.finditer(text):
        before = text[max(end, found.start() - _FARTHEST) : found.start()]
        yield _Piece(*found.span(), re.sub(r"\D", "", found[0]), before)
        end = found.end()


def _is_next_item(last: _Piece, piece: _Piece) -> bool:
    """Whether a piece continues a list, in which any four in a row might pass for a card."""
    is_new_subject = len(piece.before) == _FARTHEST or _CARD_BEFORE.search(piece.before)
    return not is_new_subject and piece.label == last.label


def _card_from(text: str, pieces: Sequence[_Piece]) -> _Card | None:
    """The card that begins with the first piece, if there is one."""
    # A repeat may be the agent reading a piece back, or the card's own next group.
    readings = [(pieces[0].digits, pieces[:1])]
    for count, piece in enumerate(pieces[1:], 2):
        if len(piece.before) == _FARTHEST:
            break
        longer = [(digits + piece.digits, [*taken, piece]) for digits, taken in readings]
        for digits, taken in longer:
            if _is_given_as_card(text, digits, taken):
                shown = list(pieces[:count])
                for later in pieces[count:]:
                    if len(later.before) == _FARTHEST or later.digits not in digits:
                        break
                    shown.append(later)
                return _Card(digits, shown, piece)
        readings = [
            *(
                each
                for each in readings
                if each[0].endswith(piece.digits) and _is_echo(each, piece)
            ),
            *(each for each in longer if len(each[0]) < LONGEST_CARD),
        ]
    return None


def _is_echo(reading: tuple[str, Sequence[_Piece]], piece: _Piece) -> bool:
    return piece.label[:1] != reading[1][0].label[:1]


def _is_given_as_card(text: str, digits: str, taken: Sequence[_Piece]) -> bool:
    sizes = [len(piece.digits) for piece in taken]
    in_fours = len(digits) == 16 and not any(size % 4 for size in sizes)
    if not (in_fours or sizes in ([4, 6, 5], [10, 5], [4, 11], [4, 6, 4])):
        return False
    first, *rest = taken
    is_list = all(
        "\n" in piece.before and piece.label == (first.label if piece.label else [])
        for piece in rest
    )
    intro = first.before.rstrip("-*.+>)0123456789 \n")
    if is_list and not rest[0].label and cue_before(intro, len(intro)) is Cue.CARD:
        return True
    if any(_NAMES_OTHER_NUMBERS.search(piece.before) for piece in taken):
        return False
    if _CARD_BEFORE.search(text, max(0, first.start - _FARTHEST), first.start):
        return is_card(digits)
    is_one_speaker = all(piece.label[:1] == first.label[:1] != [] for piece in rest)
    is_laid_out = is_list or (is_one_speaker and all("\n" in piece.before for piece in rest))
    is_brief = all(len(piece.label) <= _MOST_LABEL_WORDS for piece in taken)
    return is_laid_out and is_brief and len(set(digits)) > 1 and is_common_card(digits)


def _secrets(card: _Card) -> Iterator[Secret]:
    """One mask for a bare list. Where words stand between the pieces, they stay."""
    pieces, mask = card.pieces, last_four_mask("card", card.digits)
    if not any(piece.label or len(_WORD.findall(piece.before)) > 1 for piece in pieces[1:]):
        yield Secret(pieces[0].start, pieces[-1].end, mask)
        return
    for piece in pieces:
        yield Secret(piece.start, piece.end, mask if piece is card.last else PIECE_MASK)
