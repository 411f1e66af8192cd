from django.urls import path

from firstread.server.accounts import views
from firstread.server.accounts.permissions import EVERYONE, open_to

urlpatterns = [
    path("sign-in", views.SignInView.as_view(), name="sign-in"),
    path("sign-in/link", views.LinkView.as_view(), name="sign-in-link"),
    path("sign-out", open_to(EVERYONE)(views.SignOutView.as_view()), name="sign-out"),
    path("account", open_to(EVERYONE)(views.AccountView.as_view()), name="account"),
    path("people", views.people, name="people"),
    path("audit", views.audit_log, name="audit"),
]
