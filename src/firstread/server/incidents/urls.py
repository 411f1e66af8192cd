"""The incident pages' URLs."""

from django.urls import path

from firstread.server.incidents import views

urlpatterns = [
    path("incidents", views.incidents, name="incidents"),
    path("incidents/<int:pk>", views.incident, name="incident"),
    path("incidents/<int:pk>/decide", views.decide, name="incident-decide"),
    path("incidents/<int:pk>/held", views.decide_held, name="incident-held"),
]
