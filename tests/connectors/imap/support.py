"""Polling a mailbox as the service does, and a token server."""

from urllib.parse import parse_qsl

from firstread.connectors.imap import Settings
from firstread.connectors.imap.mailbox import ImapMailbox
from firstread.failures.budget import Budget, Policy
from firstread.failures.state import Ledger
from tests.connectors.mock_service import MockService

PASSWORD = "correct horse"


def budget_on(clock):
    return Budget("connector.mail", "account", Ledger(), None, Policy(max_failures=99), clock)


class Poller:
    def __init__(self, clock, **settings):
        self.clock, self.cursor, self.pages = clock, None, []
        self.settings = {"type": "imap", "host": "127.0.0.1", "username": "help"}
        self.change(**{"password": PASSWORD} | settings)

    def change(self, **settings):
        self.settings |= settings
        self.mailbox = ImapMailbox(Settings(**self.settings), budget_on(self.clock), self.clock.now)
        return self

    def poll(self):
        self.pages = []
        while not self.pages or self.pages[-1].has_more:
            self.pages.append(self.mailbox.fetch_after(self.cursor))
            self.cursor = self.pages[-1].cursor
            assert len(self.pages) < 50
        return [mail for page in self.pages for mail in page.items]

    def bodies(self):
        return [mail.data for mail in self.poll()]


class TokenServer(MockService):
    """Each refresh token works once. /introspect is for the mail server (RFC 7662)."""

    def __init__(self):
        super().__init__()
        self.grants, self.live, self.refresh_token, self.lifetime = [], set(), "refresh-0", 3600

    def answer(self, request):
        form = dict(parse_qsl(request.body.decode()))
        if request.path == "/introspect":
            return _json(200, active=form["token"] in self.live, username="help")
        if form.get("client_secret", "client-secret") != "client-secret":
            return _json(401, error="invalid_client")
        if form.get("refresh_token", self.refresh_token) != self.refresh_token:
            return _json(400, error="invalid_grant", error_description=form["refresh_token"])
        self.grants.append(form)
        self.live.add(token := f"access-{len(self.grants)}")
        granted = {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}
        if form["grant_type"] == "refresh_token":
            granted["refresh_token"] = self.refresh_token = f"refresh-{len(self.grants)}"
        return _json(200, **granted)


def _json(status, **body):
    return status, body, {"Content-Type": "application/json"}
