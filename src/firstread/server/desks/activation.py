"""Which desk, reader and learned models are active: what every process must decide with."""

from dataclasses import dataclass

from firstread.server.db.models import Setting
from firstread.server.desks.models import LearnedReader

PROBLEM, READER = "desk_problem", "desk_reader"
_SETTINGS = ("desk", "desk_version", "desk_fits", READER)


@dataclass(frozen=True, slots=True)
class Activation:
    """The values that identify what is active. Any change makes a different activation."""

    desk: str
    version: str
    fits: str
    reader: str
    learned: tuple[tuple[int, str], ...]
    """Retired ones too, so that a rollback never makes an earlier activation true again."""


def read_activation() -> tuple[Activation | None, str | None]:
    """Return the activation, if there is one, and the fault in the desk's folder, if any."""
    values = dict(
        Setting.objects.filter(name__in=[*_SETTINGS, PROBLEM]).values_list("name", "value")
    )
    if not values.keys() >= {*_SETTINGS}:
        return None, None
    adopted = LearnedReader.objects.filter(outcome=LearnedReader.Outcome.ADOPTED)
    learned = tuple(adopted.order_by("pk").values_list("pk", "retired"))
    desk, version, fits, reader = (values[name] for name in _SETTINGS)
    return Activation(desk, version, fits, reader, learned), values.get(PROBLEM) or None
