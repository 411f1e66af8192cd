"""Cutting a long text into passages, and joining the most informative into a digest."""

from collections.abc import Iterator, Sequence

from firstread.util.text import split_sentences

LONG_CHARACTERS = 1_100
_PASSAGE_CHARACTERS = 240
_DIGEST_CHARACTERS = 900
_MIN_WEIGHT_SHARE = 0.3


def passages_of(text: str) -> list[str]:
    """Return runs of whole sentences. A repeated sentence, as in quoted mail, is kept once."""
    passages: list[str] = []
    for piece in dict.fromkeys(sentences_of(text)):
        if passages and len(passages[-1]) + len(piece) < _PASSAGE_CHARACTERS:
            passages[-1] += "\n" + piece
        else:
            passages.append(piece)
    return passages


def digest_of(passages: Sequence[str], weights: Sequence[float]) -> str:
    """Return the passages of most weight that fit, in their original order."""
    kept, room = [], _DIGEST_CHARACTERS
    least = max(weights) * _MIN_WEIGHT_SHARE
    for index in sorted(range(len(passages)), key=lambda index: -weights[index]):
        room -= len(passages[index])
        if room < 0 or weights[index] < least:
            break
        kept.append(index)
    return "\n".join(passages[index] for index in sorted(kept))


def sentences_of(text: str) -> Iterator[str]:
    """Yield sentences. A very long one is cut with an overlap, so no phrase is lost to a cut."""
    step = _PASSAGE_CHARACTERS * 2 // 3
    for sentence in split_sentences(_unwrapped(text)):
        if len(sentence) <= _PASSAGE_CHARACTERS * 1.5:
            yield sentence
            continue
        for start in range(0, len(sentence) - step // 2, step):
            piece = sentence[start : start + _PASSAGE_CHARACTERS]
            yield piece.split(" ", 1)[-1] if start else piece


def _unwrapped(text: str) -> str:
    """Join the lines of each paragraph, since mail is often wrapped in mid-sentence."""
    return "\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n"))
