"""Adding people and changing what they may do. None is deleted, as the audit log names them."""

import hashlib
import secrets
import shlex
from collections.abc import Collection
from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from firstread.errors import InputError, unknown
from firstread.server.accounts.models import (
    ApiToken,
    AuditEntry,
    Person,
    Role,
    SignInFailure,
    SignInLink,
)
from firstread.server.accounts.names import checked_name, folded
from firstread.server.accounts.scopes import Scope
from firstread.server.accounts.throttle import WINDOW
from firstread.server.links import board_url

_FIRST_LEAD = "lead"


def person_named(name: str) -> Person | None:
    """Compared here, because SQLite ignores case only in ASCII."""
    wanted = folded(name)
    return next((each for each in Person.objects.all() if folded(each.name) == wanted), None)


def existing(name: str) -> Person:
    if person := person_named(name):
        return person
    raise InputError(unknown("person", name, Person.objects.values_list("name", flat=True)))


@transaction.atomic
def add_person(name: str, role: str, by: str) -> Person:
    person = Person(name=checked_name(name), role=_checked_role(role))
    if taken := person_named(name):
        raise InputError(f"There is already a person named {taken.name}.")
    person.set_unusable_password()
    person.save()
    AuditEntry.add(by, "person added", person=person.name, role=role)
    return person


@transaction.atomic
def change_role(name: str, role: str, by: str) -> Person:
    person = existing(name)
    if person.role != _checked_role(role):
        _check_not_last_lead(person)
        person.role = role
        person.save(update_fields=["role"])
        AuditEntry.add(by, "role changed", person=person.name, role=role)
    return person


@transaction.atomic
def deactivate(name: str, by: str) -> Person:
    if (person := existing(name)).is_active:
        _check_not_last_lead(person)
        person.is_active = False
        # Sessions are tied to the password, so none comes back if they are reactivated.
        person.set_unusable_password()
        person.save(update_fields=["is_active", "password"])
        SignInLink.objects.filter(person=person).delete()
        AuditEntry.add(by, "person deactivated", person=person.name)
    return person


@transaction.atomic
def reactivate(name: str, by: str) -> Person:
    if not (person := existing(name)).is_active:
        person.is_active = True
        person.save(update_fields=["is_active"])
        AuditEntry.add(by, "person reactivated", person=person.name)
    return person


@transaction.atomic
def first_lead() -> Person | None:
    """The lead of a new store, for as long as they are alone in it and have never signed in."""
    if not Person.objects.exists():
        return add_person(_FIRST_LEAD, Role.LEAD, "firstread")
    waiting = Person.objects.filter(name=_FIRST_LEAD, is_active=True, last_login=None)
    return waiting.first() if Person.objects.count() == 1 else None


def way_in_for_a_lead() -> str | None:
    """What to do if no lead has a password, as when an agent was added before the first start."""
    leads = list(Person.objects.filter(role=Role.LEAD, is_active=True))
    if any(lead.has_password for lead in leads):
        return None
    if leads:
        return f"Run `firstread user link {shlex.quote(leads[0].name)}`, and open the link."
    return "Run `firstread user add NAME --role lead`."


def _checked_role(role: str) -> str:
    if role not in Role.values:
        raise InputError(unknown("role", role, Role.values))
    return role


def _check_not_last_lead(person: Person) -> None:
    leads = Person.objects.filter(role=Role.LEAD, is_active=True)
    if list(leads) == [person]:
        raise InputError(f"{person.name} is the only lead. Make someone else a lead first.")


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest_of(secret: str) -> str:
    """256 random bits cannot be guessed, so they need no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


LINK_HOURS = 24


@transaction.atomic
def sign_in_path(person: Person) -> str:
    """Any earlier link of theirs stops working."""
    secret, now = new_secret(), timezone.now()
    SignInLink.objects.filter(person=person).delete()
    SignInLink.objects.create(
        digest=digest_of(secret), person=person, expires=now + timedelta(hours=LINK_HOURS)
    )
    # In the query, since it is a request's path that errors are logged with.
    return f"{reverse('sign-in-link')}?key={secret}"


@transaction.atomic
def invitation(person: Person, by: str, reached_at: str | None = None) -> str:
    """A whole link, which leads to the page for choosing a password."""
    if not person.is_active:
        raise InputError(f"{person.name} is deactivated. Reactivate them first.")
    AuditEntry.add(by, "sign-in link made", person=person.name)
    return f"{board_url(reached_at)}{sign_in_path(person)}&next={reverse('account')}"


def holder_of(secret: str) -> Person | None:
    link = SignInLink.objects.filter(
        digest=digest_of(secret), expires__gt=timezone.now(), person__is_active=True
    ).first()
    return link.person if link else None


@transaction.atomic
def use_up(secret: str) -> Person | None:
    if person := holder_of(secret):
        SignInLink.objects.filter(person=person).delete()
    return person


# So that a secret scanner can tell one.
_PREFIX = "firstread_"


@transaction.atomic
def add_token(name: str, scopes: Collection[str], by: str) -> str:
    """Returns the secret, which cannot be had again."""
    name = checked_name(name)
    if mistaken := [scope for scope in scopes if scope not in list(Scope)]:
        raise InputError(unknown("scope", mistaken[0], Scope))
    if not scopes:
        raise InputError(f"A token needs at least one scope: {', '.join(Scope)}.")
    if ApiToken.objects.filter(name__iexact=name, revoked=None).exists():
        raise InputError(f"There is already a token named {name}. Revoke it, or use another name.")
    secret, granted = _PREFIX + new_secret(), [scope.value for scope in Scope if scope in scopes]
    ApiToken.objects.create(name=name, digest=digest_of(secret), scopes=granted)
    AuditEntry.add(by, "token added", token=name, scopes=granted)
    return secret


@transaction.atomic
def revoke_token(name: str, by: str) -> None:
    if not ApiToken.objects.filter(name__iexact=name, revoked=None).update(revoked=timezone.now()):
        # What was typed is not repeated, since it may be the secret.
        raise InputError("No token in use has that name.")
    AuditEntry.add(by, "token revoked", token=name)


def token_for(secret: str) -> ApiToken | None:
    # Asked for every call, and the ORM would take several times as long.
    in_use = f"SELECT * FROM {ApiToken._meta.db_table} WHERE digest = %s AND revoked IS NULL"
    return next(iter(ApiToken.objects.raw(in_use, [digest_of(secret.strip())])), None)


def actor_of(token: ApiToken) -> str:
    return f"token:{token.name}"


def drop_expired() -> None:
    now = timezone.now()
    SessionStore.clear_expired()
    SignInLink.objects.filter(expires__lte=now).delete()
    SignInFailure.objects.filter(at__lte=now - WINDOW).delete()
