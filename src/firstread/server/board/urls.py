"""The board's addresses."""

from django.urls import path

from firstread.server.board.views import held, rulebook, ticket, ticket_list, trial

urlpatterns = [
    path("", ticket_list.board, name="board"),
    path("tickets/confirm", ticket_list.confirm_ticked, name="confirm-ticked"),
    path("tickets/devices", ticket.devices, name="ticket-devices"),
    path("tickets/<int:number>", ticket.ticket, name="ticket"),
    path("tickets/<int:number>/freshness", ticket.freshness, name="ticket-freshness"),
    path("held", held.held, name="held"),
    path("held/<int:number>/restore", held.restore, name="restore"),
    path("try", trial.try_ticket, name="try"),
    path("rulebook", rulebook.rulebook, name="rulebook"),
]
