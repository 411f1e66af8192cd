"""A readable name for a group of tickets."""

from collections.abc import Sequence

from firstread.topics.quotes import SafeText


def name_of(texts: Sequence[str], others: Sequence[str]) -> str | None:
    """Return a few words that tell `texts` from `others`, or None if they share none."""
    phrases = SafeText(texts).phrases(others)
    return ", ".join(phrases[:2]).capitalize() or None
