"""The connector for Zendesk Support."""

from firstread.connectors.base import Helpdesk
from firstread.connectors.zendesk.client import Settings, Zendesk
from firstread.failures.budget import Budget

__all__ = ["Settings", "connect"]


def connect(settings: Settings, budget: Budget) -> Helpdesk:
    return Zendesk(settings, budget)
