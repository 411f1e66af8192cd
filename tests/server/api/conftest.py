import itertools

import pytest
from django.test import Client

from firstread.server.accounts.scopes import Scope
from firstread.server.accounts.services import add_token


class Caller(Client):
    def send(self, path, body, method="post", content_type="application/json", **headers):
        send = getattr(self, method)
        return send(f"/api/v1{path}", body, content_type=content_type, headers=headers)

    def fetch(self, path, **query):
        return self.get(f"/api/v1{path}", query)


@pytest.fixture
def caller():
    numbers = itertools.count(1)

    def with_scopes(*scopes):
        secret = add_token(f"helpdesk{next(numbers)}", scopes, "lead")
        headers = {"host": "127.0.0.1", "authorization": f"Bearer {secret}"}
        return Caller(enforce_csrf_checks=True, headers=headers)

    return with_scopes


@pytest.fixture
def api(caller):
    return caller(*Scope)
