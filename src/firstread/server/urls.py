"""The service's URLs, gathered from each feature."""

from django.urls import include, path

urlpatterns = [
    path("", include("firstread.server.accounts.urls")),
    path("", include("firstread.server.board.urls")),
    path("", include("firstread.server.incidents.urls")),
    path("", include("firstread.server.reports.urls")),
    path("", include("firstread.server.learning.urls")),
    path("", include("firstread.server.automation.urls")),
    path("", include("firstread.server.editor.urls")),
    path("", include("firstread.server.review.urls")),
    path("", include("firstread.server.setup.urls")),
    path("", include("firstread.server.judge.urls")),
    path("", include("firstread.server.sync.urls")),
    path("", include("firstread.server.api.urls")),
]
