"""The connector for a mailbox that is read over IMAP."""

from firstread.connectors.base import Mailbox
from firstread.connectors.imap.mailbox import ImapMailbox
from firstread.connectors.imap.settings import Settings
from firstread.failures.budget import Budget

__all__ = ["Settings", "connect"]


def connect(settings: Settings, budget: Budget) -> Mailbox:
    return ImapMailbox(settings, budget)
