"""The Django app, and which features hear of changes to tickets."""

from django.apps import AppConfig


class ServerConfig(AppConfig):
    name = "firstread.server"
    label = "firstread"

    def ready(self) -> None:
        from firstread.server.automation.services import confirm_where_earned
        from firstread.server.desks import signals as desk_signals
        from firstread.server.editor.examples import purge_drafts
        from firstread.server.incidents.services import absorb_changed
        from firstread.server.review.ledger import stored_tickets
        from firstread.server.setup.privacy import purge_tickets
        from firstread.server.sync.outbox import enqueue
        from firstread.server.tickets import signals

        desk_signals.past_tickets_wanted.connect(
            lambda since, most, **_: stored_tickets(since, most), weak=False
        )
        desk_signals.purging.connect(purge_drafts)
        desk_signals.purging.connect(purge_tickets)
        signals.tickets_changed.connect(absorb_changed)
        signals.tickets_opened.connect(confirm_where_earned)
        signals.routing_confirmed.connect(lambda ticket, **_: enqueue(ticket), weak=False)
