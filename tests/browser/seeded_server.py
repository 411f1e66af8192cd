"""Serves a small store, and prints its address, sign-in links and a token as one line of JSON."""

import json
from dataclasses import replace
from io import BytesIO

from django.utils import timezone

from firstread.cli.store import opened_store
from firstread.data import SAMPLES
from firstread.tables.table import TableOptions
from firstread.util.progress import Progress


def row(body, theme, customer, **more):
    return {"body": body, "issue_category": theme, "customer_id": customer} | more


ROWS = [
    row("There is a thin overlay on the slot.", "tamper_or_security", "A"),
    row("First invoice question.", "billing_or_account", "B"),
    row("Second invoice question.", "billing_or_account", "C"),
    row("It is doing that thing again.", "unclear", "D"),
    row("A payout is missing.", "settlement_or_funding", "E"),
    row("Send rolls <img src=//example.invalid/x>", "consumable_supply", "F"),
    row("The clock is wrong.", "software_or_config", "G"),
    *(row(f"Offline at shop {n}.", "connectivity", f"N-{n}") for n in range(30)),
]
AWAY = b"From: a@example.invalid\nSubject: Away\nAuto-Submitted: auto-replied\n\nI am away.\n"


def main():
    from firstread.intake.inputs import Intake
    from firstread.server import web
    from firstread.server.accounts.models import Person
    from firstread.server.accounts.services import add_token, create_sign_in_path
    from firstread.server.desks.customers import replace_customers
    from firstread.server.desks.live import live
    from firstread.server.incidents.tasks import propose_incidents
    from firstread.server.tickets.inbox import accept
    from firstread.server.tickets.routing import process_batch

    spec, now = live.current.spec, timezone.now()
    replace_customers(spec, SAMPLES / "customers.csv", TableOptions(), Progress(), "test")
    intake = Intake(spec, now)
    (away,) = intake.from_pipe(BytesIO(AWAY))
    away = replace(away, labels={"issue_category": "integration"})
    accept([*intake.from_any(ROWS), away], "live", now)
    process_batch("live")
    propose_incidents()
    people = [Person.objects.create(name=role, role=role) for role in ("agent", "lead")]
    links = {person.name: create_sign_in_path(person) for person in people}
    links["token"] = add_token("shop", ["submit"], "lead")
    web.serve("127.0.0.1", 0, lambda url: print(json.dumps({"url": url} | links), flush=True))


if __name__ == "__main__":
    with opened_store("payments", "given"):
        main()
