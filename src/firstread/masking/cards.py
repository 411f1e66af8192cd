"""Finding card numbers, whether they stand apart or are glued to other digits.

One number in ten passes the Luhn check, so the less a number is laid out like a card, the more its
surroundings must say that it is one.
"""

import re
from collections.abc import Iterator

from firstread.masking.context import (
    COMPACT_EXPIRY,
    EXPIRY,
    EXPIRY_LABEL,
    Cue,
    card_details_follow,
    cue_before,
)
from firstread.masking.issuers import (
    ICCID_PREFIX,
    REFERENCE_LAYOUTS,
    has_issuer,
    is_card,
    is_reference,
    passes_luhn,
)
from firstread.masking.runs import Candidate, Run, find_runs
from firstread.masking.text import Secret, last_four_mask

_LONGEST_PHONE = 14
_ANOTHER_FIELD = re.compile(rf" +(?:{EXPIRY}|\d+[.,]\d\d|\d{{3}}(?! \d))(?!\d)")
_FIELD_BEFORE = re.compile(r"\d[/.,]\d\d +\Z")
_ENDS_IN_EXPIRY = re.compile(
    rf"(?:(?<!\d)(?:\d\d?[ /.-]{{1,3}}20[23]\d|(?:0[1-9]|1[0-2])[23]\d)"
    rf"|{EXPIRY_LABEL}[^\d\n]{{1,12}}\d{{4}})\Z"
)
_PENCE = re.compile(r"[.,]\d\d(?!\d)")
_DATE_OR_AMOUNT = re.compile(r"(?<!\d)(?:\d\d?([/.-])\d\d?\1\d{4}|20\d\d-\d\d-\d\d|\d+[.,]\d\d,? )")

# For cards that are glued to other digits.
_NUMBER = re.compile(r"(?<!\d)(?:\d{17,}+|\d{4,}+(?:[ -]\d{4,}+){2,}+)")
_CARD_SHAPES = (
    re.compile(r"\d{4}([ -]?)\d{4}\1\d{4}\1\d{4}"),
    re.compile(r"3\d{3}([ -]?)\d{6}\1\d{5}"),
)
_FIELD_AFTER = re.compile(rf"(?:{EXPIRY}(?:\d{{3,4}})?|\d{{3}}|\d{{1,5}}[.,]\d\d)?(?!\d)")
_COMPACT_EXPIRY = re.compile(COMPACT_EXPIRY)
_ENDS_A_FIELD = re.compile(r"\d[/.,]")


def find_cards(text: str) -> Iterator[Secret]:
    """Yield the cards that begin and end with a whole group of digits."""
    for run in find_runs(text):
        for card in _cards_in(run):
            yield Secret(card.start, card.end, last_four_mask("card", card.digits))


def find_glued_cards(text: str) -> Iterator[Secret]:
    """Yield the cards that are run together with an expiry, a code or another card."""
    for number in _NUMBER.finditer(text):
        groups = re.split("[ -]", number[0])
        # Whole groups have been judged already, with more care than is taken here.
        if max(map(len, groups)) <= 4 or number[0].startswith(ICCID_PREFIX):
            continue
        cue = cue_before(text, number.start())
        if cue is Cue.OTHER_NUMBER or is_reference("".join(groups), cue):
            continue
        for start in _possible_starts(text, number.start(), cue):
            if cards := _cards_from(text, start):
                yield from cards
                break


def _cards_in(run: Run) -> Iterator[Candidate]:
    opening_cue = cue_before(run.text, run.starts[0])
    first = 0
    while first < len(run.groups):
        cue = opening_cue if first == 0 else Cue.NONE
        if _is_expiry_before_card(run, first):
            first += 1
        elif groups := _groups_of_reference(run, first, cue):
            first += groups
        elif card := _card_at(run, first, cue):
            if not _is_named_otherwise(card, opening_cue):
                yield card
            first = card.stop
        else:
            first += 1


def _is_expiry_before_card(run: Run, first: int) -> bool:
    """Whether a group ends an expiry, which with the card and its code looks like a reference."""
    end = run.starts[first] + len(run.groups[first])
    if len(run.groups[first]) != 4 or not _ENDS_IN_EXPIRY.search(run.text, max(0, end - 24), end):
        return False
    return any(
        card.has_usual_layout and is_card(card.digits) for card in run.candidates_from(first + 1)
    )


def _groups_of_reference(run: Run, first: int, cue: Cue) -> int:
    """How many groups an acquirer reference or ICCID fills from `first`, or 0."""
    for layout in REFERENCE_LAYOUTS:
        stop = first + len(layout)
        groups = run.groups[first:stop]
        if (
            len(groups[0]) == layout[0]
            and tuple(map(len, groups)) == layout
            and len(set(run.marks[first + 1 : stop])) == 1
            and not _PENCE.match(run.text, run.starts[stop - 1] + layout[-1])
            and is_reference("".join(groups), cue)
            and (first == 0 or run.marks[first] != run.marks[first + 1])
        ):
            return len(layout)
    return 0


def _card_at(run: Run, first: int, cue: Cue) -> Candidate | None:
    if len(run.groups[first]) < 4 and not _opens_a_number(run, first):
        return None
    # Sixteen digits come first, or a code after them could pass for the end of a longer card.
    candidates = sorted(
        run.candidates_from(first),
        key=lambda candidate: (len(candidate.digits) != 16, -len(candidate.digits)),
    )
    for candidate in candidates:
        if _is_valid_card(candidate, cue) and not _overlaps_a_likelier_card(candidate):
            return candidate
    if first > 0:
        return None
    return next((candidate for candidate in candidates if _is_given_as_card(candidate, cue)), None)


def _is_valid_card(candidate: Candidate, cue: Cue) -> bool:
    if not has_issuer(candidate.digits):
        return False
    if candidate.has_usual_layout:
        plausible = candidate.layout[-1] > 3 or not _PENCE.match(candidate.run.text, candidate.end)
    elif cue is Cue.CARD:
        plausible = not _DATE_OR_AMOUNT.search(candidate.run.text, candidate.start, candidate.end)
    else:
        is_common_length = len(candidate.digits) in {15, 16} and not candidate.is_decimal
        plausible = is_common_length and candidate.is_evenly_grouped and _stands_apart(candidate)
    return plausible and passes_luhn(candidate.digits)


def _is_given_as_card(candidate: Candidate, cue: Cue) -> bool:
    """Whether a mistyped number, or one of an unknown scheme, is plainly meant as a card."""
    if not candidate.digits.strip("0") or candidate.digits.startswith(ICCID_PREFIX):
        return False
    if not _stands_apart(candidate) or _overlaps_a_likelier_card(candidate):
        return False
    if cue is Cue.CARD:
        return candidate.has_usual_layout or candidate.is_evenly_grouped
    if not (candidate.has_usual_layout and has_issuer(candidate.digits)):
        return False
    grouped_near_cue = cue is Cue.CARD_NEARBY and len(candidate.layout) > 1
    return grouped_near_cue or card_details_follow(candidate.run.text, candidate.end)


def _is_named_otherwise(card: Candidate, opening_cue: Cue) -> bool:
    if card.first > 0 or card_details_follow(card.run.text, card.end):
        return False
    if opening_cue is Cue.PHONE:
        return len(card.digits) <= _LONGEST_PHONE
    return opening_cue is Cue.OTHER_NUMBER


def _overlaps_a_likelier_card(candidate: Candidate) -> bool:
    """Whether a better card starts inside this one, as in `5123` above `4111 1111 1111 1111`."""
    if candidate.has_usual_layout and len(candidate.marks) <= 1:
        return False
    return any(
        rival.has_usual_layout
        and len(rival.marks) <= 1
        and rival.stop > candidate.stop
        and is_card(rival.digits)
        for first in range(candidate.first + 1, candidate.stop)
        for rival in candidate.run.candidates_from(first)
    )


def _opens_a_number(run: Run, first: int) -> bool:
    start = run.starts[first]
    if run.marks[first] == " ":
        return _FIELD_BEFORE.search(run.text, max(0, start - 8), start) is not None
    return run.marks[first] in {"", "\n", ",", "|"} and run.marks[first] != run.marks[first + 1]


def _stands_apart(candidate: Candidate) -> bool:
    """Whether the candidate is a whole number, and not a slice of a longer one or of a list."""
    run = candidate.run
    if len(candidate.layout) == 1:
        return True
    if _PENCE.match(run.text, candidate.end):
        return False
    opens = run.marks[candidate.first] not in candidate.marks or _opens_a_number(
        run, candidate.first
    )
    closes = run.marks[candidate.stop] not in candidate.marks
    return opens and (closes or _ANOTHER_FIELD.match(run.text, candidate.end) is not None)


def _possible_starts(text: str, start: int, cue: Cue) -> Iterator[int]:
    """Where a card could begin in the number at `start`, past whatever is glued before it."""
    yield start
    if _ENDS_A_FIELD.fullmatch(text, max(0, start - 2), start):
        yield from (start + 2, start + 4)
    if expiry := _COMPACT_EXPIRY.match(text, start):
        yield from (expiry.end(), expiry.end() + 3)
    if cue is Cue.CARD or text.endswith(("cvv", "cvc", "cvv ", "cvc "), 0, start):
        yield start + 3


def _cards_from(text: str, start: int) -> list[Secret]:
    """The cards that follow one another from `start`, if they account for the whole number."""
    cards = []
    while card := _card_at_glued(text, start):
        cards.append(card)
        start = card.end
    return cards if len(cards) > 1 or _FIELD_AFTER.match(text, start) else []


def _card_at_glued(text: str, start: int) -> Secret | None:
    for shape in _CARD_SHAPES:
        if (found := shape.match(text, start)) and is_card(digits := re.sub(r"\D", "", found[0])):
            return Secret(start, found.end(), last_four_mask("card", digits))
    return None
