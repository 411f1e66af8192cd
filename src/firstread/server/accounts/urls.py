from django.urls import path

from firstread.server.accounts import views
from firstread.server.accounts.views import account, audit_page, people_page

urlpatterns = [
    path("sign-in", views.sign_in, name="sign-in"),
    path("sign-in/link", views.sign_in_by_link, name="sign-in-link"),
    path("sign-out", views.sign_out, name="sign-out"),
    path("account", account, name="account"),
    path("people", people_page, name="people"),
    path("audit", audit_page, name="audit"),
]
