"""Managing people, their sign-in links and API tokens, with an audit entry for each change."""

import hashlib
import secrets
import shlex
from collections.abc import Collection
from datetime import timedelta

from django.contrib.sessions.backends.db import SessionStore
from django.urls import reverse
from django.utils import timezone

from firstread.errors import InputError, describe_unknown
from firstread.server.accounts.models import (
    ApiToken,
    AuditEntry,
    Person,
    Role,
    SignInFailure,
    SignInLink,
)
from firstread.server.accounts.names import clean_name, name_key
from firstread.server.accounts.scopes import Scope
from firstread.server.accounts.throttle import WINDOW
from firstread.server.db.locks import write_transaction
from firstread.server.links import board_url

LINK_HOURS = 24
_FIRST_LEAD = "lead"
# So that a secret scanner can recognise a token.
_TOKEN_PREFIX = "firstread_"


def find_person(name: str) -> Person | None:
    """Return the person with this name in any case, if there is one."""
    # Compared here, because SQLite ignores case only in ASCII.
    wanted = name_key(name)
    return next((each for each in Person.objects.all() if name_key(each.name) == wanted), None)


def get_person(name: str) -> Person:
    """Return the person with this name, or raise InputError."""
    if person := find_person(name):
        return person
    raise InputError(
        describe_unknown("person", name, Person.objects.values_list("name", flat=True))
    )


@write_transaction()
def add_person(name: str, role: str, by: str) -> Person:
    person = Person(name=clean_name(name), role=_clean_role(role))
    if taken := find_person(name):
        raise InputError(f"There is already a person named {taken.name}.")
    person.set_unusable_password()
    person.save()
    AuditEntry.add(by, "person added", person=person.name, role=role)
    return person


@write_transaction()
def change_role(name: str, role: str, by: str) -> Person:
    person = get_person(name)
    if person.role != _clean_role(role):
        _check_not_last_lead(person)
        person.role = role
        person.save(update_fields=["role"])
        AuditEntry.add(by, "role changed", person=person.name, role=role)
    return person


@write_transaction()
def deactivate(name: str, by: str) -> Person:
    """End a person's sessions, password and sign-in link."""
    if (person := get_person(name)).is_active:
        _check_not_last_lead(person)
        person.is_active = False
        # Sessions are tied to the password, so none comes back if they are reactivated.
        person.set_unusable_password()
        person.save(update_fields=["is_active", "password"])
        SignInLink.objects.filter(person=person).delete()
        AuditEntry.add(by, "person deactivated", person=person.name)
    return person


@write_transaction()
def reactivate(name: str, by: str) -> Person:
    if not (person := get_person(name)).is_active:
        person.is_active = True
        person.save(update_fields=["is_active"])
        AuditEntry.add(by, "person reactivated", person=person.name)
    return person


def set_password(person: Person, password: str) -> None:
    """Set a person's password, which also ends any sign-in link of theirs."""
    # Hashing is slow, so it is done before the lock is taken.
    person.set_password(password)
    with write_transaction():
        person.save(update_fields=["password"])
        SignInLink.objects.filter(person=person).delete()
        AuditEntry.add(person.name, "password set")


@write_transaction()
def first_lead() -> Person | None:
    """Return a new store's lead, added if need be, until they sign in or someone else is added."""
    if not Person.objects.exists():
        return add_person(_FIRST_LEAD, Role.LEAD, "firstread")
    waiting = Person.objects.filter(name=_FIRST_LEAD, is_active=True, last_login=None)
    return waiting.first() if Person.objects.count() == 1 else None


def lead_sign_in_advice() -> str | None:
    """Return the command to run if no lead has a password, or None if one has."""
    leads = list(Person.objects.filter(role=Role.LEAD, is_active=True))
    if any(lead.has_password for lead in leads):
        return None
    if leads:
        return f"Run `firstread user link {shlex.quote(leads[0].name)}`, and open the link."
    return "Run `firstread user add NAME --role lead`."


def _clean_role(role: str) -> str:
    if role not in Role.values:
        raise InputError(describe_unknown("role", role, Role.values))
    return role


def _check_not_last_lead(person: Person) -> None:
    leads = Person.objects.filter(role=Role.LEAD, is_active=True)
    if list(leads) == [person]:
        raise InputError(f"{person.name} is the only lead. Make someone else a lead first.")


@write_transaction()
def create_sign_in_path(person: Person) -> str:
    """Make a one-time sign-in link, ending any earlier one, and return its path and query."""
    secret, now = _new_secret(), timezone.now()
    SignInLink.objects.filter(person=person).delete()
    SignInLink.objects.create(
        digest=digest_of(secret), person=person, expires=now + timedelta(hours=LINK_HOURS)
    )
    # In the query, since it is a request's path that errors are logged with.
    return f"{reverse('sign-in-link')}?key={secret}"


@write_transaction()
def create_invitation(person: Person, by: str, origin: str | None = None) -> str:
    """Make a sign-in link that leads to choosing a password, and return its whole URL."""
    if not person.is_active:
        raise InputError(f"{person.name} is deactivated. Reactivate them first.")
    AuditEntry.add(by, "sign-in link made", person=person.name)
    return f"{board_url(origin)}{create_sign_in_path(person)}&next={reverse('account')}"


def link_owner(secret: str) -> Person | None:
    """Return the active person whom a link would sign in, without using it up."""
    link = SignInLink.objects.filter(
        digest=digest_of(secret), expires__gt=timezone.now(), person__is_active=True
    ).first()
    return link.person if link else None


@write_transaction()
def redeem_link(secret: str) -> Person | None:
    """Use a link up, and return the person whom it signs in, if it is valid."""
    if person := link_owner(secret):
        SignInLink.objects.filter(person=person).delete()
    return person


@write_transaction()
def add_token(name: str, scopes: Collection[str], by: str) -> str:
    """Make an API token, and return its secret, which is not stored."""
    name = clean_name(name)
    if unknown_scopes := [scope for scope in scopes if scope not in list(Scope)]:
        raise InputError(describe_unknown("scope", unknown_scopes[0], Scope))
    if not scopes:
        raise InputError(f"A token needs at least one scope: {', '.join(Scope)}.")
    if ApiToken.objects.filter(name__iexact=name, revoked=None).exists():
        raise InputError(f"There is already a token named {name}. Revoke it, or use another name.")
    secret = _TOKEN_PREFIX + _new_secret()
    granted = [scope.value for scope in Scope if scope in scopes]
    ApiToken.objects.create(name=name, digest=digest_of(secret), scopes=granted)
    AuditEntry.add(by, "token added", token=name, scopes=granted)
    return secret


@write_transaction()
def revoke_token(name: str, by: str) -> None:
    if not ApiToken.objects.filter(name__iexact=name, revoked=None).update(revoked=timezone.now()):
        # What was typed is not repeated, since it may be the secret.
        raise InputError("No token in use has that name.")
    AuditEntry.add(by, "token revoked", token=name)


def find_token(secret: str) -> ApiToken | None:
    """Return the unrevoked token with this secret, if there is one."""
    # Asked for every call, and the ORM would take several times as long.
    in_use = f"SELECT * FROM {ApiToken._meta.db_table} WHERE digest = %s AND revoked IS NULL"
    return next(iter(ApiToken.objects.raw(in_use, [digest_of(secret.strip())])), None)


def actor_of(token: ApiToken) -> str:
    """Return a token's name in the audit log."""
    return f"token:{token.name}"


def delete_expired_sign_ins() -> None:
    """Delete expired sessions, sign-in links and sign-in failures."""
    now = timezone.now()
    SessionStore.clear_expired()
    SignInLink.objects.filter(expires__lte=now).delete()
    SignInFailure.objects.filter(at__lte=now - WINDOW).delete()


def _new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest_of(secret: str) -> str:
    """Return a secret's SHA-256. 256 random bits cannot be guessed, so need no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
