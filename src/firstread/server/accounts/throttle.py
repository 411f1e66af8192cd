"""Slowing the guessing of passwords. It is in the database, so a restart forgives nothing."""

import math
from datetime import timedelta
from ipaddress import IPv6Address, ip_address, ip_network

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from firstread.errors import FirstreadError
from firstread.server.accounts.models import SignInFailure
from firstread.server.accounts.names import folded
from firstread.util.text import counted

WINDOW = timedelta(minutes=15)
TRIES_BY_NAME = 5
# A whole office may share one address.
TRIES_BY_ADDRESS = 50


class ThrottledError(FirstreadError):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())
        minutes = math.ceil(self.seconds / 60)
        super().__init__(
            f"Too many wrong passwords. Try again in {counted(minutes, 'minute')},"
            " or ask a lead for a sign-in link."
        )


@transaction.atomic
def begin_attempt(name: str, address: str) -> SignInFailure:
    """It counts as a failure until it is forgiven, or guesses made at once would all get in."""
    now, by_name, by_address = timezone.now(), _name_key(name), _address_key(address)
    for key, most in ((by_name, TRIES_BY_NAME), (by_address, TRIES_BY_ADDRESS)):
        recent = SignInFailure.objects.filter(key=key, at__gt=now - WINDOW).order_by("-at")
        for oldest in recent[most - 1 : most]:
            raise ThrottledError(oldest.at + WINDOW - now)
    SignInFailure.objects.create(key=by_name, at=now)
    return SignInFailure.objects.create(key=by_address, at=now)


def forgive(name: str, attempt: SignInFailure | None = None) -> None:
    """The address keeps its other failures, or one good account would let it guess for ever."""
    SignInFailure.objects.filter(key=_name_key(name)).delete()
    if attempt:
        attempt.delete()


def _name_key(name: str) -> str:
    """Keyed, because people sometimes type their password as their name."""
    return salted_hmac("sign-in name", folded(name), algorithm="sha256").hexdigest()


def _address_key(written: str) -> str:
    try:
        address = ip_address(written)
    except ValueError:
        return "unknown address"
    if isinstance(address, IPv6Address):
        # One subscriber has a whole /64.
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
    return str(address)
