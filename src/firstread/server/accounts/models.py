"""People, their sign-in links and failures, API tokens, and the audit log."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone


class Role(models.TextChoices):
    AGENT = "agent"
    LEAD = "lead"
    AUDITOR = "auditor"


class Person(AbstractBaseUser):
    """Someone who may sign in. People are never deleted, since the audit log names them."""

    name = models.CharField(max_length=64, unique=True)
    role = models.TextField(choices=Role)
    is_active = models.BooleanField(default=True)

    objects = BaseUserManager()
    USERNAME_FIELD = "name"

    @property
    def can_work(self) -> bool:
        return self.role != Role.AUDITOR

    @property
    def has_password(self) -> bool:
        return bool(self.password) and self.has_usable_password()

    @property
    def is_lead(self) -> bool:
        return self.role == Role.LEAD


class SignInLink(models.Model):
    """A one-time sign-in link. Only the digest of its key is stored."""

    digest = models.TextField(unique=True)
    person = models.ForeignKey(Person, models.CASCADE)
    expires = models.DateTimeField()


class SignInFailure(models.Model):
    """A wrong password, counted against the name or the address that `key` stands for."""

    key = models.TextField(db_index=True)
    at = models.DateTimeField(default=timezone.now)


class ApiToken(models.Model):
    """A program's access to the API. Only the digest of its secret is stored."""

    name = models.CharField(max_length=64)
    digest = models.TextField(unique=True)
    scopes = models.JSONField()
    created = models.DateTimeField(default=timezone.now)
    revoked = models.DateTimeField(null=True)


class AuditEntry(models.Model):
    """One line of the append-only audit log. It never holds a customer's words or name."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.TextField()
    action = models.TextField()
    # Not a foreign key, since an entry outlives its ticket.
    ticket_number = models.BigIntegerField(null=True, db_index=True)
    detail = models.JSONField(default=dict)

    @classmethod
    def add(cls, actor: str, action: str, ticket: int | None = None, **detail: object) -> None:
        cls.objects.create(actor=actor, action=action, ticket_number=ticket, detail=detail)
