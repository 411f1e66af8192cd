"""What a text looks like, apart from its words: mailshots exclaim, and people paste code."""

import re

import numpy as np

from firstread.readers.local.word_model import Floats

# ASCII only, or an address would take with it a whole line of a script that has no spaces.
_ADDRESS = re.compile(r"(?<![!-~])[!-~]*?(?:@\w|://|www\.|\.invalid\b)[!-~]*", re.ASCII)
_MARKS = tuple(
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"!(?![\[=])",
        r"[$£€] ?\d|\d ?%",
        r"`|[a-z]_[a-z]|\w\(|[a-z][.:]+[a-z]{2}|[a-z][A-Z]|[{}]|\d\.\d+\.\d",
    )
)
_SHORT_CHARACTERS = 100


def without_addresses(text: str) -> str:
    """Remove links and addresses, whose words say nothing of who wrote the text."""
    return _ADDRESS.sub(" ", text)


def layout_of(text: str) -> Floats:
    """Return how thick the text is with exclamations, prices and code, and how short.

    Each is from 0 to 1. One mark in a few words counts for little.
    """
    counts = np.array([len(mark.findall(text)) for mark in _MARKS])
    shares = counts / (counts + 2 + len(text) / 300)
    return np.append(shares, np.exp(-len(text) / _SHORT_CHARACTERS))
