"""What a model's JSON files say about how to use it."""

import json
import re
from pathlib import Path
from typing import Any

from firstread.encoders.encoder import MAX_TOKENS, Pooling, Style
from firstread.errors import InputError

CONFIG, _POOLING, _PROMPTS = JSON_FILES = (
    "config.json",
    "1_Pooling/config.json",
    "config_sentence_transformers.json",
)
_POOLINGS: tuple[Pooling, ...] = "cls", "last", "max"
# The other families keep their first two positions for padding.
_COUNT_FROM_ZERO = "bert", "distilbert"


def read_json(path: Path) -> dict[str, Any]:
    """Return a file's settings, which are none if there is no such file."""
    try:
        found = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(found, dict):
        raise InputError(f"{path} is not a JSON object")
    return found


def style_of(name: str, folder: Path) -> Style:
    """Return the pooling and prefix that sentence-transformers' files give a model."""
    return Style(
        _pooling(read_json(folder / _POOLING)), _prefix(name, read_json(folder / _PROMPTS))
    )


def most_tokens(folder: Path) -> int:
    """Return how many tokens of a text the model has positions for."""
    config = read_json(folder / CONFIG)
    if not isinstance(positions := config.get("max_position_embeddings"), int):
        return MAX_TOKENS
    return min(MAX_TOKENS, positions - (0 if config.get("model_type") in _COUNT_FROM_ZERO else 2))


def _pooling(settings: dict[str, Any]) -> Pooling:
    """Older files have a flag for each way of pooling, and newer ones name it."""
    flags = [key for key, value in settings.items() if value is True]
    chosen = str(settings.get("pooling_mode") or flags)
    return next((pooling for pooling in _POOLINGS if pooling in chosen), "mean")


def _prefix(name: str, usage: dict[str, Any]) -> str:
    prompts = usage.get("prompts") or {}
    if prefix := prompts.get("classification") or prompts.get(usage.get("default_prompt_name")):
        return str(prefix)
    # The E5 models ask for theirs only in their model cards.
    return "query: " if re.search(r"\be5-(small|base|large)", name) else ""
