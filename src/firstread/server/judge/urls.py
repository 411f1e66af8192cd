from django.urls import path

from firstread.server.judge import views

urlpatterns = [
    path("findings", views.findings, name="findings"),
    path("findings/judge", views.judge_now, name="findings-judge"),
    path("findings/<int:pk>/scope", views.change_scope, name="finding-scope"),
]
