from django.urls import path

from firstread.server.board import (
    held,
    rulebook,
    ticket_actions,
    ticket_list,
    ticket_page,
    try_page,
)

urlpatterns = [
    path("", ticket_list.board, name="board"),
    path("tickets/confirm", ticket_list.confirm_ticked, name="confirm-ticked"),
    path("tickets/devices", ticket_page.devices, name="ticket-devices"),
    path("tickets/<int:number>", ticket_actions.ticket, name="ticket"),
    path("tickets/<int:number>/freshness", ticket_page.freshness, name="ticket-freshness"),
    path("held", held.held, name="held"),
    path("held/<int:number>/restore", held.restore, name="restore"),
    path("try", try_page.try_ticket, name="try"),
    path("rulebook", rulebook.rulebook, name="rulebook"),
]
