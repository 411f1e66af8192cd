from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from django.db import transaction

from firstread.intake.inputs import Intake
from firstread.server.desks.live import live
from firstread.server.desks.models import DeskVersion
from firstread.server.tickets.actions import OutcomeUpdate, record_outcome
from firstread.server.tickets.inbox import accept
from firstread.server.tickets.models import StoredTicket
from firstread.server.tickets.routing import process_batch
from firstread.util.progress import Progress

SEPTEMBER = datetime(2026, 9, 1, 10, tzinfo=UTC)
# Wednesday the 30th is September's last weekday.
DUE = datetime(2026, 9, 30, 8, tzinfo=UTC)
TROUBLE = {"exchanges": 7, "remedy": "named", "answer": "We put it right by hand."}
ROUTINE = {"exchanges": 1, "answer": "We explained the steps."}


@pytest.fixture
def desk(tmp_path, payments_rules):
    """A copy of the payments desk, in service since the first of September."""
    (folder := tmp_path / "desk").mkdir()
    (folder / "desk.yaml").write_text(payments_rules)
    live.open(str(folder), "given", Progress())
    DeskVersion.objects.update(first_served=SEPTEMBER)
    return folder


@pytest.fixture
def fill():
    """Stores tickets of one theme, a day apart, and returns their numbers."""
    numbers = count(1)

    def several(theme, outcome=None, tickets=20, start=SEPTEMBER, bodies=None, **fields):
        rows = [
            {
                "id": f"F-{(number := next(numbers))}",
                "from": f"c{number}@example.invalid",
                "body": bodies[day] if bodies else f"Quillfeather has a question, number {number}.",
                "issue_category": theme,
                "received": (start + timedelta(days=day)).isoformat(),
                "plan": "priority",
                "device_family": "MX-40",
            }
            | fields
            for day in range(len(bodies) if bodies else tickets)
        ]
        accept(list(Intake(live.current.spec, start).from_any(rows)), "import", start)
        process_batch("import")
        stored = StoredTicket.objects.filter(ref__in=[row["id"] for row in rows])
        found = list(stored.order_by("pk").values_list("pk", flat=True))
        with transaction.atomic():
            for number in found if outcome else ():
                record_outcome(number, None, "sam", OutcomeUpdate(**outcome))
        return found

    return several
