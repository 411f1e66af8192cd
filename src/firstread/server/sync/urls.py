from django.urls import path

from firstread.server.sync import views, webhooks

urlpatterns = [
    path("connectors", views.page, name="connectors"),
    path("connectors/dry-run/<str:name>", views.dry_run_page, name="connectors-dry-run"),
    path("connectors/mailbox", views.mailbox_page, name="connectors-mailbox"),
    path("connectors/disconnect", views.disconnect, name="connectors-disconnect"),
    path("connectors/switch", views.switch, name="connectors-switch"),
    path("connectors/settle", views.resolve, name="connectors-settle"),
    path("webhooks/<str:name>", webhooks.receive, name="webhook"),
]
