"""The gate, which holds robots' mail and spam before any reader sees them."""

from collections.abc import Callable
from functools import cached_property

from firstread.desk.folder import DeskFolder
from firstread.intake.spam.filter import SpamFilter
from firstread.intake.spam.model import open_spam_model
from firstread.message import Message
from firstread.readers.local.model import Model
from firstread.util.progress import Progress

# Takes a message and whether its customer is known. Gives the reason to hold it, if there is one.
Gate = Callable[[Message, bool], str | None]


def robots_only(message: Message, is_known: bool) -> str | None:
    """A gate that holds bounces and automatic replies, but no spam."""
    return message.robot


class FullGate:
    """A gate that also holds spam from unknown senders."""

    def __init__(self, desk: DeskFolder, progress: Progress) -> None:
        self._desk, self._progress = desk, progress

    def __call__(self, message: Message, is_known: bool) -> str | None:
        # A reply may belong to an open ticket, and a few friendly words can look like a pitch.
        if message.robot or is_known or message.references or not self._spam:
            return message.robot
        return self._spam.reason_to_hold(message.text)

    @cached_property
    def _spam(self) -> SpamFilter | None:
        """The filter, loaded or trained only when an unknown sender first writes."""
        spec = self._desk.spec
        model = self.spam_model() if spec.hold_spam else None
        return SpamFilter(spec, model) if model else None

    def spam_model(self) -> Model | None:
        """Return the model to filter with. Override it to supply another."""
        return open_spam_model(self._desk, self._progress)
