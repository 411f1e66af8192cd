from datetime import UTC, datetime, timedelta

import pytest

from firstread.intake.inputs import Intake
from firstread.server.desks.live import live
from firstread.server.tickets.inbox import accept

NOW = datetime(2026, 9, 1, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("fields", "new_again"),
    [
        ({"id": "T-1", "received": NOW.isoformat()}, 0),
        ({"received": NOW.isoformat()}, 0),
        ({"id": "T-1"}, 0),
        ({}, 1),
    ],
)
def test_a_retry_is_known_though_the_row_was_first_stored_in_its_own_second(fields, new_again):
    def hand_in(now):
        item = Intake(live.current.spec, now).from_fields({"body": "Offline."} | fields, "row")
        return accept([item], "live", now)

    assert (hand_in(NOW), hand_in(NOW + timedelta(seconds=5))) == (1, new_again)
