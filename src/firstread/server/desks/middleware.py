"""Middleware for PostgreSQL, where a web process runs no jobs that could notice a new desk."""

from collections.abc import Callable
from contextlib import suppress

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse

from firstread.server.desks.live import live

Respond = Callable[[HttpRequest], HttpResponse]


def follow_the_active_desk(respond: Respond) -> Respond:
    """Take up the active desk before each request."""

    def followed(request: HttpRequest) -> HttpResponse:
        # The view meets the outage too, and answers for it in its own way.
        with suppress(DatabaseError):
            live.follow()
        return respond(request)

    return followed
