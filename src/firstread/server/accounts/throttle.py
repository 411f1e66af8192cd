"""Limits on password guesses. They are counted in the database, to survive a restart."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from ipaddress import IPv6Address, ip_address, ip_network

from django.utils import timezone
from django.utils.crypto import salted_hmac

from firstread.errors import FirstreadError
from firstread.server.accounts.models import SignInFailure
from firstread.server.accounts.names import name_key
from firstread.server.db.locks import write_transaction
from firstread.util.text import pluralize

WINDOW = timedelta(minutes=15)
TRIES_BY_NAME = 5
# A whole office may share one address.
TRIES_BY_ADDRESS = 50


class ThrottledError(FirstreadError):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())
        minutes = math.ceil(self.seconds / 60)
        super().__init__(
            f"Too many wrong passwords. Try again in {pluralize(minutes, 'minute')},"
            " or ask a lead for a sign-in link."
        )


@contextmanager
def attempt(name: str, address: str) -> Iterator[None]:
    """Wrap a password check, which must raise if it fails. Raise ThrottledError over a limit."""
    # Counted before the check, or guesses made at the same time would all get through.
    address_failure = _count_failure(name, address)
    yield
    reset(name)
    # The address keeps its other failures, or one good account would let it guess for ever.
    address_failure.delete()


def reset(name: str) -> None:
    """Forget the failures of a name."""
    SignInFailure.objects.filter(key=_hashed_name(name)).delete()


@write_transaction()
def _count_failure(name: str, address: str) -> SignInFailure:
    """Record a failure for the name and one for the address, and return the latter."""
    now, by_name, by_address = timezone.now(), _hashed_name(name), _address_key(address)
    for key, most in ((by_name, TRIES_BY_NAME), (by_address, TRIES_BY_ADDRESS)):
        recent = SignInFailure.objects.filter(key=key, at__gt=now - WINDOW).order_by("-at")
        for oldest in recent[most - 1 : most]:
            raise ThrottledError(oldest.at + WINDOW - now)
    SignInFailure.objects.create(key=by_name, at=now)
    return SignInFailure.objects.create(key=by_address, at=now)


def _hashed_name(name: str) -> str:
    """Return a keyed hash, because people sometimes type their password as their name."""
    return salted_hmac("sign-in name", name_key(name), algorithm="sha256").hexdigest()


def _address_key(text: str) -> str:
    try:
        address = ip_address(text)
    except ValueError:
        return "unknown address"
    if isinstance(address, IPv6Address):
        # One subscriber has a whole /64.
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
    return str(address)
