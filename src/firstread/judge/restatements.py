"""Evidence that only says the claim again."""

from firstread.judge.finding import Claim, Evidence, Finding
from firstread.util.text import split_words

NEGATIONS = frozenset(
    split_words(
        "no not never none nothing nobody neither nor without cannot can't won't don't doesn't"
        " didn't isn't aren't wasn't weren't hasn't haven't hadn't couldn't false"
    )
)


# Grammar, and the words with which people insist.
_FILLER = frozenset(
    split_words(
        "a an the is are was were be been has have had it its this that of as at to and i we our"
        " yes indeed really clearly definitely obviously certainly true so again claim evidence"
        " finding think believe confirm confirms confirmed say says said stated note"
    )
)


_COMPARING = split_words("above below over under least most than more less greater equal or")


_ORDERING = NEGATIONS | {"than", "before", "after", "because", "causes", "caused"}


_SIGNS = str.maketrans({">": " above ", "<": " below "})


def content_words(text: str) -> list[str]:
    return [word for word in split_words(text.translate(_SIGNS)) if word not in _FILLER]


class Wording:
    """The words of one finding's claim."""

    def __init__(self, finding: Finding) -> None:
        self._claim, self._subject = finding.claim, set(split_words(finding.subject))
        self._words = self._beyond_the_subject(_spelled(finding.claim))
        self._known = set(self._words)

    def is_restated_by(self, item: Evidence) -> bool:
        if item.denominator is not None:
            return False
        if item.value is not None:
            return item.value == self._claim.threshold and is_on_metric(item, self._claim)
        words = self._beyond_the_subject(item.text)
        if not (said := set(words)):
            return True
        # The claim's own words can deny it: less a "not", or the other way round a "than".
        if not said <= self._known or said & NEGATIONS != self._known & NEGATIONS:
            return False
        if self._claim.is_quantitative or not said & _ORDERING:
            return True
        return list(dict.fromkeys(words)) == [w for w in dict.fromkeys(self._words) if w in said]

    def _beyond_the_subject(self, text: str) -> list[str]:
        return [word for word in content_words(text) if word not in self._subject]


def is_on_metric(item: Evidence, claim: Claim) -> bool:
    return split_words(item.metric or "") == split_words(claim.metric or "")


def _spelled(claim: Claim) -> str:
    if claim.threshold is None:
        return claim.text
    percent = f"{(claim.threshold * 100).normalize():f} percent"
    return " ".join([str(claim), claim.text, percent, *_COMPARING])
