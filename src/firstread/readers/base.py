"""The one interface that every reader has."""

from collections.abc import Sequence
from typing import Protocol

from firstread.message import Failure, Message
from firstread.reading import Reading


class Reader(Protocol):
    @property
    def name(self) -> str: ...

    def read(self, messages: Sequence[Message]) -> Sequence[Reading | Failure]:
        """Return a result for each message, in order. None depends on the rest of its batch."""
        ...
