"""The pages for signing in, by password or by link, and out."""

from dataclasses import dataclass
from datetime import timedelta

from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import password_validation, update_session_auth_hash
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from firstread.errors import InputError, spell
from firstread.server.accounts import services, throttle
from firstread.server.accounts.models import ApiToken, AuditEntry, Person, Role, SignInLink
from firstread.server.accounts.permissions import EVERYONE, LEADS, OVERSEERS, open_to, person_of
from firstread.server.accounts.scopes import MEANINGS
from firstread.server.accounts.services import LINK_HOURS, invitation, person_named

LINK_USED_AT = "link_used_at"


@require_http_methods(["GET", "HEAD", "POST"])
def sign_in(request: HttpRequest) -> HttpResponseBase:
    if request.method != "POST":
        return _onward(request) if request.user.is_authenticated else _form(request)
    name = request.POST.get("name", "")[:200]
    try:
        attempt = throttle.begin_attempt(name, request.META.get("REMOTE_ADDR", ""))
    except throttle.ThrottledError as error:
        response = _form(request, str(error), 429)
        response["Retry-After"] = error.seconds
        return response
    named = person_named(name)
    # For an unknown name too, so that the answer takes as long.
    person = auth.authenticate(
        request, username=named.name if named else "", password=request.POST.get("password", "")
    )
    if not isinstance(person, Person):
        if named:
            AuditEntry.add("firstread", "sign-in failed", person=named.name)
        return _form(request, "That name and password do not match.", 400)
    throttle.forgive(name, attempt)
    auth.login(request, person)
    AuditEntry.add(person.name, "signed in", by="password")
    return _onward(request)


@require_http_methods(["GET", "HEAD", "POST"])
def sign_in_by_link(request: HttpRequest) -> HttpResponseBase:
    secret = request.GET.get("key", "")
    # Mail and chat open a link to preview it, so one that they can reach waits for a click.
    is_meant = request.method == "POST" or (request.method == "GET" and not settings.PUBLIC_URL)
    if not (person := services.use_up(secret) if is_meant else services.holder_of(secret)):
        cause = (
            "This link has been used or has expired. Ask a lead for a new one,"
            " or run: firstread user link NAME"
        )
        return _form(request, cause, 403)
    if not is_meant:
        return render(request, "access/link.html", {"holder": person})
    throttle.forgive(person.name)
    auth.login(request, person)
    request.session[LINK_USED_AT] = timezone.now().timestamp()
    AuditEntry.add(person.name, "signed in", by="link")
    return _onward(request)


@open_to(EVERYONE)
@require_POST
def sign_out(request: HttpRequest) -> HttpResponseBase:
    auth.logout(request)
    return redirect("sign-in")


def _form(request: HttpRequest, problem: str = "", status: int = 200) -> HttpResponseBase:
    shown = {"problem": problem, "name": request.POST.get("name", ""), "next": _next(request)}
    return render(request, "access/sign_in.html", shown, status=status)


def _onward(request: HttpRequest) -> HttpResponseBase:
    return redirect(_next(request))


def _next(request: HttpRequest) -> str:
    wanted = request.POST.get("next") or request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    return wanted if is_ours else "/"


_LINK_VOUCHES_FOR = timedelta(minutes=30)


@open_to(EVERYONE)
@require_http_methods(["GET", "HEAD", "POST"])
def account(request: HttpRequest) -> HttpResponseBase:
    person = person_of(request)
    since_link = timezone.now().timestamp() - request.session.get(LINK_USED_AT, 0)
    needs_current = person.has_password and since_link > _LINK_VOUCHES_FOR.total_seconds()
    problems = []
    if request.method == "POST":
        try:
            if needs_current:
                _check_current(request, person)
            _set_password(request, person)
        except ValidationError as error:
            problems = error.messages
        except throttle.ThrottledError as error:
            problems = [str(error)]
        else:
            messages.success(request, "Your password is set, and your other sessions have ended.")
            return redirect("account")
    shown = {
        "needs_current": needs_current,
        "problems": problems,
        "rules": password_validation.password_validators_help_texts(),
    }
    return render(request, "access/account.html", shown, status=400 if problems else 200)


def _check_current(request: HttpRequest, person: Person) -> None:
    attempt = throttle.begin_attempt(person.name, request.META.get("REMOTE_ADDR", ""))
    if not person.check_password(request.POST.get("current", "")):
        raise ValidationError("That is not your current password.")
    throttle.forgive(person.name, attempt)


def _set_password(request: HttpRequest, person: Person) -> None:
    password = request.POST.get("password", "")
    if password != request.POST.get("again"):
        raise ValidationError("The two new passwords differ.")
    password_validation.validate_password(password, person)
    person.set_password(password)
    with transaction.atomic():
        person.save(update_fields=["password"])
        SignInLink.objects.filter(person=person).delete()
        AuditEntry.add(person.name, "password set")
    request.session.pop(LINK_USED_AT, None)
    update_session_auth_hash(request, person)


@dataclass(frozen=True, slots=True)
class _Secret:
    """Shown in the answer to the POST itself, since a message would be kept in a cookie."""

    label: str
    value: str


@open_to(LEADS)
@require_http_methods(["GET", "HEAD", "POST"])
def people_page(request: HttpRequest) -> HttpResponseBase:
    if request.method != "POST":
        return _page(request)
    try:
        result = _act(request)
    except InputError as error:
        return _page(request, problem=str(error))
    if isinstance(result, _Secret):
        return _page(request, secret=result)
    messages.success(request, result)
    (me := person_of(request)).refresh_from_db()
    return redirect("people" if me.is_lead else "account")


def _act(request: HttpRequest) -> _Secret | str:
    form, by = request.POST, person_of(request).name
    name, role = form.get("name", ""), form.get("role", "")
    match form.get("action"):
        case "add":
            return _link(request, services.add_person(name, role, by))
        case "link":
            return _link(request, services.existing(name))
        case "reactivate":
            return _link(request, services.reactivate(name, by))
        case "role":
            return f"{services.change_role(name, role, by).name}'s role is now {role}."
        case "deactivate":
            return (
                f"{services.deactivate(name, by).name} is deactivated, and signed out everywhere."
            )
        case "add-token":
            secret = services.add_token(name, form.getlist("scope"), by)
            return _Secret(f"The token {name}.", secret)
        case "revoke":
            services.revoke_token(name, by)
            return f"The token {name} is revoked."
    raise InputError("That is not something this page does.")


def _link(request: HttpRequest, person: Person) -> _Secret:
    link = invitation(person, person_of(request).name, request.build_absolute_uri("/").rstrip("/"))
    return _Secret(
        f"A sign-in link for {person.name}. It works once, within {LINK_HOURS} hours.", link
    )


def _page(
    request: HttpRequest, problem: str = "", secret: _Secret | None = None
) -> HttpResponseBase:
    shown = {
        "people": Person.objects.order_by("-is_active", Lower("name")),
        "tokens": ApiToken.objects.order_by(F("revoked").desc(nulls_first=True), Lower("name")),
        "roles": Role.values,
        "scopes": [(scope.value, meaning) for scope, meaning in MEANINGS.items()],
        "problem": problem,
        "secret": secret,
        "typed": request.POST if problem else {},
        "ticked": request.POST.getlist("scope") if problem else [],
    }
    return render(request, "access/people.html", shown, status=400 if problem else 200)


PAGE_SIZE = 100
_LOOKUPS = {
    "actor": "actor__icontains",
    "action": "action__icontains",
    "ticket": "ticket_number",
    "until": "at__date__lte",
    "before": "pk__lt",
}


class _Filters(forms.Form):
    actor = forms.CharField(label="Who", required=False, max_length=200)
    action = forms.CharField(label="What", required=False, max_length=200)
    ticket = forms.IntegerField(required=False, min_value=1)
    until = forms.DateField(required=False, widget=forms.DateInput({"type": "date"}))
    before = forms.IntegerField(required=False, min_value=1, widget=forms.HiddenInput)


@open_to(OVERSEERS)
@require_safe
def audit_page(request: HttpRequest) -> HttpResponseBase:
    filters, found = _Filters(request.GET), []
    if filters.is_valid():
        wanted = {_LOOKUPS[name]: value for name, value in filters.cleaned_data.items() if value}
        found = list(AuditEntry.objects.filter(**wanted).order_by("-pk")[: PAGE_SIZE + 1])
    shown = {
        "filters": filters,
        "entries": [(entry, _in_words(entry.detail)) for entry in found[:PAGE_SIZE]],
        "older": found[PAGE_SIZE - 1].pk if len(found) > PAGE_SIZE else None,
    }
    return render(request, "access/audit.html", shown, status=400 if filters.errors else 200)


def _in_words(detail: object) -> str:
    if isinstance(detail, dict):
        return "; ".join(f"{name}: {_in_words(value) or 'none'}" for name, value in detail.items())
    return ", ".join(map(_in_words, detail)) if isinstance(detail, list) else spell(detail)
