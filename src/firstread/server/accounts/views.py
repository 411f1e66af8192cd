"""The pages for signing in and out, one's own account, people and tokens, and the audit log."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import password_validation
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, LogoutView, PasswordChangeView, RedirectURLMixin
from django.db.models import F
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.utils import timezone
from django.views import View
from django.views.decorators.http import require_http_methods, require_safe

from firstread.errors import InputError, format_value
from firstread.server.accounts import secret_notice, services, throttle
from firstread.server.accounts.forms import (
    AuditFilterForm,
    ChangePasswordForm,
    LinkForm,
    NewPasswordForm,
    PeopleForm,
    SignInForm,
)
from firstread.server.accounts.models import ApiToken, AuditEntry, Person, Role
from firstread.server.accounts.permissions import LEADS, LEADS_AND_AUDITORS, current_person, open_to
from firstread.server.accounts.scopes import DESCRIPTIONS
from firstread.server.accounts.secret_notice import SecretNotice
from firstread.server.pages import errors_of, validated

AUDIT_PAGE_SIZE = 100
_LINK_USED_AT = "link_used_at"
# For this long after a sign-in by link, a password can be set without the current one.
_RESET_WINDOW = timedelta(minutes=30)
_DEAD_LINK = (
    "This link has been used or has expired. Ask a lead for a new one,"
    " or run: firstread user link NAME"
)


class _LocalRedirectView(RedirectURLMixin, View):
    """Follows `next` only if it is a path from this site's root."""

    http_method_names = ("get", "head", "post")
    next_page = "/"

    def get_redirect_url(self) -> str:  # type: ignore[override]
        url = super().get_redirect_url()
        return url if url.startswith("/") else ""


class SignInView(LoginView, _LocalRedirectView):
    form_class = SignInForm
    template_name = "accounts/sign_in.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # Not `redirect_authenticated_user`, which would ignore a POST as someone else.
        if request.user.is_authenticated:
            return HttpResponseRedirect(self.get_success_url())
        return super().get(request, *args, **kwargs)

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"address": _address(self.request)}

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        AuditEntry.add(current_person(self.request).name, "signed in", by="password")
        return response

    def form_invalid(self, form: Any) -> HttpResponse:
        context = self.get_context_data(form=form, problems=form.non_field_errors())
        if form.retry_after is None:
            return self.render_to_response(context, status=400)
        headers = {"Retry-After": form.retry_after}
        return self.render_to_response(context, status=429, headers=headers)


class LinkView(_LocalRedirectView):
    """Signs a person in with a one-time link."""

    def get(self, request: HttpRequest) -> HttpResponse:
        if request.method == "GET" and not settings.PUBLIC_URL:
            return self.post(request)
        # Mail and chat open a link to preview it, so one that they can reach waits for a click.
        if not (person := services.link_owner(self._key())):
            return self._refuse()
        return render(request, "accounts/link.html", {"owner": person})

    def post(self, request: HttpRequest) -> HttpResponse:
        if not (person := services.redeem_link(self._key())):
            return self._refuse()
        throttle.reset(person.name)
        auth.login(request, person)
        request.session[_LINK_USED_AT] = timezone.now().timestamp()
        AuditEntry.add(person.name, "signed in", by="link")
        return HttpResponseRedirect(self.get_success_url())

    def _key(self) -> str:
        form = LinkForm(self.request.GET)
        return str(form.cleaned_data["key"]) if form.is_valid() else ""

    def _refuse(self) -> HttpResponse:
        context = {"problems": [_DEAD_LINK], "next": self.get_redirect_url()}
        return render(self.request, SignInView.template_name, context, status=403)


class SignOutView(LogoutView):
    http_method_names = ("post",)

    def get_success_url(self) -> str:
        return reverse("sign-in")


class AccountView(PasswordChangeView):
    http_method_names = ("get", "head", "post")
    template_name = "accounts/account.html"
    success_url = reverse_lazy("account")

    def get_form_class(self) -> type[Any]:
        since_link = timezone.now().timestamp() - self.request.session.get(_LINK_USED_AT, 0)
        if current_person(self.request).has_password and since_link > _RESET_WINDOW.total_seconds():
            return ChangePasswordForm
        return NewPasswordForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"address": _address(self.request)}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        rules = password_validation.password_validators_help_texts()
        return super().get_context_data(rules=rules, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        self.request.session.pop(_LINK_USED_AT, None)
        messages.success(self.request, "Your password is set, and your other sessions have ended.")
        return response

    def form_invalid(self, form: Any) -> HttpResponse:
        context = self.get_context_data(form=form, problems=errors_of(form))
        return self.render_to_response(context, status=400)


def _address(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))


@open_to(LEADS)
@require_http_methods(["GET", "HEAD", "POST"])
def people(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        secret = secret_notice.pop(request) if request.method == "GET" else None
        return _render_people(request, secret=secret)
    form = PeopleForm(request.POST)
    try:
        result = _manage(request, **validated(form))
    except InputError as error:
        return _render_people(request, status=400, form=form, problems=[str(error)])
    (me := current_person(request)).refresh_from_db()
    response = redirect("people" if me.is_lead else "account")
    if isinstance(result, SecretNotice):
        secret_notice.put(request, response, result)
    else:
        messages.success(request, result)
    return response


def _manage(
    request: HttpRequest, action: str, name: str, role: str, scope: list[str]
) -> SecretNotice | str:
    """Do what a button of the People page asks, and return what to tell the lead."""
    by = current_person(request).name
    match action:
        case "add":
            return _invite(request, services.add_person(name, role, by))
        case "link":
            return _invite(request, services.get_person(name))
        case "reactivate":
            return _invite(request, services.reactivate(name, by))
        case "role":
            return f"{services.change_role(name, role, by).name}'s role is now {role}."
        case "deactivate":
            person = services.deactivate(name, by)
            return f"{person.name} is deactivated, and signed out everywhere."
        case "add-token":
            return SecretNotice(f"The token {name}.", services.add_token(name, scope, by))
        case _:
            services.revoke_token(name, by)
            return f"The token {name} is revoked."


def _invite(request: HttpRequest, person: Person) -> SecretNotice:
    origin = request.build_absolute_uri("/").rstrip("/")
    return SecretNotice(
        f"A sign-in link for {person.name}. It works once, within {services.LINK_HOURS} hours.",
        services.create_invitation(person, current_person(request).name, origin),
    )


def _render_people(request: HttpRequest, status: int = 200, **extra: object) -> HttpResponse:
    context = {
        "people": Person.objects.order_by("-is_active", Lower("name")),
        "tokens": ApiToken.objects.order_by(F("revoked").desc(nulls_first=True), Lower("name")),
        "roles": Role.values,
        "scopes": [(scope.value, description) for scope, description in DESCRIPTIONS.items()],
    }
    return render(request, "accounts/people.html", context | extra, status=status)


@open_to(LEADS_AND_AUDITORS)
@require_safe
def audit_log(request: HttpRequest) -> HttpResponse:
    filters = AuditFilterForm(request.GET)
    found = list(filters.entries()[: AUDIT_PAGE_SIZE + 1])
    context = {
        "filters": filters,
        "entries": [(entry, _describe(entry.detail)) for entry in found[:AUDIT_PAGE_SIZE]],
        "older": found[AUDIT_PAGE_SIZE - 1].pk if len(found) > AUDIT_PAGE_SIZE else None,
    }
    return render(request, "accounts/audit.html", context, status=400 if filters.errors else 200)


def _describe(detail: object) -> str:
    """Return an audit entry's JSON detail as one line of text."""
    if isinstance(detail, dict):
        return "; ".join(f"{name}: {_describe(value) or 'none'}" for name, value in detail.items())
    return ", ".join(map(_describe, detail)) if isinstance(detail, list) else format_value(detail)
