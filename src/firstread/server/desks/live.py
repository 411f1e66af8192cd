"""The desk that this process serves."""

from firstread.server.db import is_postgresql
from firstread.server.desks.served import LiveDesk
from firstread.server.desks.shared import SharedDesk

live: LiveDesk = SharedDesk() if is_postgresql() else LiveDesk()
