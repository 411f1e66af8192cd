"""What the features above this one hear of. Each is sent inside the transaction of its change."""

from django.dispatch import Signal

# With `tickets`: new ones, and those whose theme or routing may have changed.
tickets_changed = Signal()
# With `served` and `tickets`: new ones, after `tickets_changed`.
tickets_opened = Signal()
# With `ticket`: its routing is confirmed, and may be written back.
routing_confirmed = Signal()
