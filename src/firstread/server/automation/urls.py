"""The automation page's URLs."""

from django.urls import path

from firstread.server.automation import views

urlpatterns = [
    path("automation", views.page, name="automation"),
    path("automation/change", views.change, name="automation-change"),
]
