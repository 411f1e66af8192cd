"""Mailboxes that a lead connects in the browser: trying one, and keeping it with its password."""

from base64 import urlsafe_b64encode
from collections.abc import Collection
from itertools import count

from cryptography.fernet import Fernet, InvalidToken
from django.utils import timezone
from django.utils.crypto import salted_hmac

from firstread.connectors import imap
from firstread.connectors.config import Configured
from firstread.connectors.imap.cursor import FIRST_LOOK_BACK
from firstread.connectors.imap.mailbox import ImapMailbox
from firstread.errors import InputError
from firstread.failures.errors import CallError
from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.sync.models import Source, StoredMailbox

_CHECK_SECONDS = 10
_ADVICE = {
    "bad_key": "The mail server refused that user name and password. Some services want an app"
    " password, and Microsoft 365 takes only OAuth, which is set up on the server.",
    "unreachable": "The mail server could not be reached. Check its name and its port.",
    "timeout": "The mail server did not answer in time. Check its port and the encryption.",
    "bad_certificate": "The mail server's certificate is not trusted, or is for another name.",
    "no_tls": "The mail server does not offer that encryption on that port.",
    "bad_folder": "The password is right, but the mailbox has no folder of that name.",
    "busy": "The mail server is busy. Try again in a minute.",
}


def check(settings: imap.Settings) -> None:
    """Sign in to the mailbox, or raise InputError with what a lead can do about it."""
    hurried = settings.model_copy(update={"timeout_seconds": _CHECK_SECONDS})
    try:
        ImapMailbox(hurried, Configured("check", hurried).budget).check()
    except CallError as error:
        usual = f"The server does not answer as an IMAP server does: {error}."
        raise InputError(_ADVICE.get(error.kind, usual)) from None


@write_transaction()
def save(
    settings: imap.Settings, by: str, taken: Collection[str], *, is_polled: bool = True
) -> str:
    """Keep a mailbox, and return its name. The same one again only changes its settings."""
    assert settings.password
    rows = list(StoredMailbox.objects.all())
    written = settings.model_dump(mode="json", exclude={"password"}, exclude_defaults=True)
    written["folders"] = list(settings.folders)
    same = (r for r in rows if all(r.settings[k] == written[k] for k in ("host", "username")))
    if row := next(same, None):
        written["since"] = row.settings["since"]
    else:
        used = {*taken, *(each.name for each in rows)}
        names = ("mailbox" if number == 1 else f"mailbox-{number}" for number in count(1))
        row = StoredMailbox(next(name for name in names if name not in used), is_polled=is_polled)
        # From now, and not from the first poll, which may be days away.
        written["since"] = (timezone.now() - FIRST_LOOK_BACK).isoformat(timespec="seconds")
    row.settings, row.sealed_password = written, _sealed(settings.password.get_secret_value())
    row.save()
    Source.objects.filter(name=row.name).update(next_poll_at=timezone.now())
    AuditEntry.add(by, "mailbox connected", connector=row.name, host=settings.host)
    return row.name


@write_transaction()
def disconnect(name: str, by: str) -> None:
    if not StoredMailbox.objects.filter(name=name).delete()[0]:
        raise InputError("That mailbox is not connected, or is one of those in connectors.yaml.")
    Source.objects.filter(name=name).delete()
    AuditEntry.add(by, "mailbox disconnected", connector=name)


def configured_of(row: StoredMailbox) -> Configured | None:
    """Return a stored mailbox as a connector, or None if its password cannot be unsealed."""
    if (password := _unsealed(row.sealed_password)) is None:
        return None
    return Configured(row.name, imap.Settings(**row.settings, password=password))


def without_password() -> list[str]:
    """Return the mailboxes that were sealed with another secret key, as in a restored backup."""
    rows = StoredMailbox.objects.filter(is_polled=True).order_by("name")
    return [row.name for row in rows if _unsealed(row.sealed_password) is None]


def _sealed(password: str) -> str:
    return _cipher().encrypt(password.encode()).decode()


def _unsealed(sealed: str) -> str | None:
    try:
        return _cipher().decrypt(sealed).decode()
    except InvalidToken:
        return None


def _cipher() -> Fernet:
    """Its key comes from the store's secret key, which a backup of SQLite does not hold."""
    return Fernet(urlsafe_b64encode(salted_hmac("mailbox", "", algorithm="sha256").digest()))
