from django.urls import path

from firstread.server.setup.views import desk, labels, themes, tickets

urlpatterns = [
    path("setup", desk.welcome, name="setup"),
    path("setup/tickets", tickets.tickets_page, name="setup-tickets"),
    path("setup/tickets/<int:number>", tickets.columns_page, name="setup-columns"),
    path("setup/tickets/<int:number>/remove", tickets.remove, name="setup-remove"),
    path("setup/mailbox", tickets.mailbox_page, name="setup-mailbox"),
    path("setup/themes", themes.themes_page, name="setup-themes"),
    path("setup/labels", labels.labels_page, name="setup-labels"),
    path("setup/labels/undo", labels.undo, name="setup-undo"),
    path("setup/labels/llm", labels.use_llm, name="setup-llm"),
    path("setup/hours", desk.clocks_page, name="setup-clocks"),
    path("setup/live", desk.live_page, name="setup-live"),
    path("setup/retry", desk.retry, name="setup-retry"),
]
