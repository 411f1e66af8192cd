"""The built-in desks, the samples, and model-written text that belongs to no desk."""

import json
from functools import cache
from pathlib import Path

DATA = Path(__file__).parent
DESKS = DATA / "desks"
DESK_NAMES = ("payments", "inbox")
SAMPLES = DATA / "samples"


def corpus_path(name: str) -> Path:
    return DATA / "corpus" / f"{name}.jsonl"


@cache
def corpus_texts(name: str, *kinds: str) -> tuple[str, ...]:
    """The texts of one corpus file: all of them, or those of the given kinds."""
    with corpus_path(name).open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return tuple(row["text"] for row in rows if not kinds or row["kind"] in kinds)
