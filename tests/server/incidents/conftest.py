from datetime import timedelta
from itertools import count

import pytest
from django.utils import timezone

from firstread.server.incidents import services
from firstread.server.incidents.tasks import propose_incidents


@pytest.fixture
def report(submit):
    """One more customer's ticket, a connectivity one unless told otherwise."""
    numbers = count(1)

    def one(minutes_ago=0, **fields):
        received = (timezone.now() - timedelta(minutes=minutes_ago)).isoformat()
        return submit(**{"customer_id": f"C-{next(numbers)}", "received": received} | fields).ticket

    return one


@pytest.fixture
def proposed(report):
    for _ in range(5):
        report(minutes_ago=30)
    (incident,) = propose_incidents()
    return incident


@pytest.fixture
def accepted(proposed):
    return services.accept(proposed.pk, "lead")


@pytest.fixture
def kiosk(report):
    """A ticket that the rules send to a costly queue."""
    return lambda **fields: report(device_family="KIOSK-1", **fields)
