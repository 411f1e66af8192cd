"""A readable name for a group of tickets."""

from collections.abc import Sequence

from firstread.topics.quotes import SafeText


def name_of(texts: Sequence[str], others: Sequence[str]) -> str | None:
    """Return a few words that tell `texts` from `others`, or None if they share none."""
    phrases = SafeText(texts).phrases(others)
    return ", ".join(phrases[:2]).capitalize() or None


def names_of(groups: Sequence[Sequence[str]]) -> list[str]:
    """Return a different name for each group."""
    names: list[str] = []
    for group in groups:
        name = name_of(group, [text for other in groups if other is not group for text in other])
        names.append(name if name and name not in names else f"Theme {len(names) + 1}")
    return names
