"""Cutting a text into sentences of bounded length, and grouping those into passages."""

from collections.abc import Iterator, Sequence

from firstread.util.text import split_sentences

_PASSAGE_CHARACTERS = 240
_LONGEST = 360


def sentences_of(text: str) -> Iterator[str]:
    """Yield sentences. A very long one is cut with an overlap, so no phrase is lost to a cut."""
    step = _PASSAGE_CHARACTERS * 2 // 3
    for sentence in split_sentences(text, wrapped=True):
        # Mail is often wrapped in mid-sentence, but a log's lines stand alone.
        for line in [sentence] if len(sentence) <= _LONGEST else sentence.splitlines():
            if len(line) <= _LONGEST:
                yield line
                continue
            for start in range(0, len(line) - step // 2, step):
                piece = line[start : start + _PASSAGE_CHARACTERS]
                yield piece.split(" ", 1)[-1] if start else piece


def passages_of(sentences: Sequence[str]) -> list[list[str]]:
    """Return the sentences in runs, each short enough that one sentence still counts in it."""
    passages: list[list[str]] = []
    length = 0
    for sentence in sentences:
        if passages and length + len(sentence) < _PASSAGE_CHARACTERS:
            passages[-1].append(sentence)
            length += len(sentence)
        else:
            passages.append([sentence])
            length = len(sentence)
    return passages
