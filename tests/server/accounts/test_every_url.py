"""Every URL, with every method, and who may use it. A new URL fails until it is in WHO."""

import re
from dataclasses import dataclass

import pytest
from django.db import connection
from django.test import Client
from django.urls import URLResolver, get_resolver

from firstread.server.accounts.models import Person
from firstread.server.accounts.scopes import Scope
from firstread.server.accounts.services import add_token, revoke_token

EVERYONE = {"agent", "lead", "auditor"}
WORKERS = {"agent", "lead"}
OVERSEERS = {"lead", "auditor"}
LEADS = {"lead"}
TOKENS = set(Scope)
OUTSIDERS = {"stranger", "deactivated", "revoked", "made-up token"}
ANYONE = EVERYONE | TOKENS | OUTSIDERS
# It needs a link's key, which none of these callers has.
NOBODY = set()

WHO = {
    "sign-in": {"GET": ANYONE, "POST": ANYONE},
    "sign-in/link": {"GET": NOBODY, "POST": NOBODY},
    "sign-out": {"POST": EVERYONE},
    "account": {"GET": EVERYONE, "POST": EVERYONE},
    "people": {"GET": LEADS, "POST": LEADS},
    "audit": {"GET": OVERSEERS},
    "": {"GET": EVERYONE},
    "tickets/confirm": {"POST": WORKERS},
    "tickets/devices": {"GET": WORKERS},
    "tickets/<>": {"GET": EVERYONE, "POST": WORKERS},
    "tickets/<>/freshness": {"GET": EVERYONE},
    "held": {"GET": EVERYONE},
    "held/<>/restore": {"POST": WORKERS},
    "try": {"GET": EVERYONE, "POST": EVERYONE},
    "rulebook": {"GET": EVERYONE},
    "incidents": {"GET": EVERYONE},
    "incidents/<>": {"GET": EVERYONE},
    "incidents/<>/decide": {"POST": LEADS},
    "incidents/<>/held": {"POST": LEADS},
    "reports": {"GET": EVERYONE},
    "reports.csv": {"GET": EVERYONE},
    "learning": {"GET": OVERSEERS},
    "learning/change": {"POST": LEADS},
    "automation": {"GET": OVERSEERS},
    "automation/change": {"POST": LEADS},
    **{
        f"desk{page}": {"GET": OVERSEERS}
        for page in ("", "/queues", "/rules", "/hours", "/watched", "/versions")
    },
    **{
        f"desk/{page}": {"GET": OVERSEERS, "POST": LEADS}
        for page in (
            *("edit/<>", "publish", "versions/<>"),
            *("examples", "examples/add", "examples/mislabelled"),
        )
    },
    **{f"desk/{page}": {"POST": LEADS} for page in ("remove/<>", "move", "yaml", "examples/check")},
    "replay": {"GET": OVERSEERS, "POST": OVERSEERS},
    "findings": {"GET": EVERYONE},
    "findings/judge": {"POST": LEADS},
    "findings/<>/scope": {"POST": LEADS},
    "review": {"GET": OVERSEERS},
    "review/change": {"POST": LEADS},
    "connectors": {"GET": EVERYONE},
    "connectors/dry-run/<>": {"GET": OVERSEERS},
    "connectors/mailbox": {"GET": LEADS, "POST": LEADS},
    "connectors/disconnect": {"POST": LEADS},
    "setup": {"GET": LEADS, "POST": LEADS},
    "setup/tickets": {"GET": LEADS, "POST": LEADS},
    "setup/tickets/<>": {"GET": LEADS, "POST": LEADS},
    "setup/tickets/<>/remove": {"POST": LEADS},
    "setup/mailbox": {"GET": LEADS, "POST": LEADS},
    "setup/themes": {"GET": LEADS, "POST": LEADS},
    "setup/labels": {"GET": LEADS, "POST": LEADS},
    "setup/labels/undo": {"POST": LEADS},
    "setup/labels/llm": {"POST": LEADS},
    "setup/hours": {"GET": LEADS, "POST": LEADS},
    "setup/live": {"GET": LEADS, "POST": LEADS},
    "setup/retry": {"POST": LEADS},
    "connectors/switch": {"POST": LEADS},
    "connectors/settle": {"POST": WORKERS},
    # It needs a connector's signature or secret.
    "webhooks/<>": {"POST": NOBODY},
    "api/v1/docs": {"GET": EVERYONE},
    "api/v1/openapi.json": {"GET": EVERYONE | TOKENS},
    "api/v1/health": {"GET": ANYONE},
    "api/v1/route": {"POST": {"route"}},
    "api/v1/tickets": {"GET": {"read"}, "POST": {"submit"}},
    "api/v1/tickets/<>": {"GET": {"read"}},
    "api/v1/messages": {"GET": {"read"}},
    "api/v1/messages/<>": {"GET": {"read"}},
    "api/v1/tickets/<>/confirm": {"POST": {"decide"}},
    "api/v1/tickets/<>/correct": {"POST": {"decide"}},
    "api/v1/tickets/<>/force": {"POST": {"decide"}},
    "api/v1/tickets/<>/response": {"POST": {"outcomes"}},
    "api/v1/tickets/<>/outcome": {"POST": {"outcomes"}},
    "api/v1/customers": {"PUT": {"customers"}},
    "api/v1/findings": {"GET": {"verdicts"}, "POST": {"findings"}},
    "api/v1/findings/<>": {"GET": {"verdicts"}},
    "api/v1/judge": {"POST": {"judge"}},
    "api/v1/metrics": {"GET": {"metrics"}},
    # django-ninja's root, which is there to be reversed and always answers 404.
    "api/v1/": {},
}
METHODS = ("GET", "POST", "HEAD", "PUT", "PATCH", "DELETE", "OPTIONS")


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + re.sub("<[^>]*>", "<>", str(each.pattern))
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def client_with(secret=None, **options):
    bearer = {"authorization": f"Bearer {secret}"} if secret else {}
    return Client(headers={"host": "127.0.0.1", **bearer}, **options)


@dataclass
class Visit:
    status: int
    is_refused: bool
    has_written: bool


def visit(client, method, route):
    def watch(execute, sql, values, many, context):
        result = execute(sql, values, many, context)
        verb = sql.split()[0].upper()
        if verb == "INSERT" or (verb in ("UPDATE", "DELETE") and context["cursor"].rowcount):
            writes.append(sql)
        return result

    writes = []
    with connection.execute_wrapper(watch):
        answer = client.generic(method, "/" + route.replace("<>", "1"))
    status, onward = answer.status_code, answer.get("Location", "")
    is_refused = status in (401, 403, 405) or onward.startswith("/sign-in?next=")
    return Visit(status, is_refused, bool(writes))


@pytest.fixture
def callers(signed_in, submit):
    submit()
    found = {role: signed_in(role) for role in EVERYONE}
    found |= {scope: client_with(add_token(scope, [scope], "test")) for scope in Scope}
    found["stranger"], found["made-up token"] = client_with(), client_with("firstread_x")
    found["revoked"] = client_with(add_token("old", list(Scope), "test"))
    revoke_token("old", "test")
    found["deactivated"] = signed_in("lead", "gone")
    Person.objects.filter(name="gone").update(is_active=False)
    return found


def test_every_url_is_in_the_table():
    assert set(routes()) == WHO.keys()


def test_each_url_admits_exactly_those_in_the_table(callers):
    wrong = []
    # Signing out comes last, since it ends the callers' sessions.
    for route in sorted(
        set(routes()) - {"api/v1/"}, key=lambda route: (route == "sign-out", route)
    ):
        for method in sorted(METHODS, key=lambda method: method == "POST"):
            admitted = WHO[route].get("GET" if method == "HEAD" else method, NOBODY)
            # A method that it does not offer is tried by a stranger and by its strongest user.
            users = set().union(*WHO[route].values())
            few = {"stranger", "lead" if "lead" in users else min(users, default="lead")}
            for who in callers if method in WHO[route] else few:
                seen = visit(callers[who], method, route)
                if method == "HEAD" and seen.status == 405:
                    continue
                may_write = who in admitted and method not in ("GET", "HEAD")
                if (
                    seen.is_refused == (who in admitted)
                    or seen.status >= 500
                    or (seen.has_written and not may_write)
                ):
                    wrong.append((method, route, who, seen))
    assert wrong == []


def test_the_apis_root_answers_nothing(callers):
    assert {visit(callers["lead"], method, "api/v1/").status for method in METHODS} == {404}


def test_every_form_needs_its_csrf_token_and_its_own_origin(signed_in):
    lead = client_with(enforce_csrf_checks=True)
    lead.cookies = signed_in("lead").cookies
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', lead.get("/account").text)[1]
    form = {"csrfmiddlewaretoken": token}
    for route, methods in WHO.items():
        if "POST" in methods and not route.startswith("api/"):
            path = "/" + route.replace("<>", "1")
            assert lead.post(path).status_code == 403, route
            elsewhere = {"Origin": "https://example.invalid"}
            assert lead.post(path, form, headers=elsewhere).status_code == 403, route
    assert (
        lead.post("/people", form | {"action": "add", "name": "sam", "role": "agent"}).status_code
        == 302
    )
