"""Helpers for building queries."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def in_chunks(items: Sequence[_Item], size: int = 500) -> Iterator[Sequence[_Item]]:
    """Split items into chunks, since SQLite limits how many values a query may name."""
    return (items[start : start + size] for start in range(0, len(items), size))
