"""Which desk, reader and learned models are active: what every process must decide with."""

from dataclasses import dataclass

from firstread.server.db.models import Setting
from firstread.server.desks.models import LearnedReader

PROBLEM, READER = "desk_problem", "desk_reader"
_CHOSEN = ("desk", "desk_version", "desk_fits", READER)


@dataclass(frozen=True, slots=True)
class Activation:
    desk: str
    version: str
    fits: str
    reader: str
    learned: tuple[tuple[int, str], ...]
    """Retired ones too, so that a rollback never makes an earlier activation true again."""


def active() -> tuple[Activation | None, str | None]:
    """With what is wrong in the desk's folder, if an edit there could not be activated."""
    values = dict(Setting.objects.filter(name__in=[*_CHOSEN, PROBLEM]).values_list("name", "value"))
    if not values.keys() >= {*_CHOSEN}:
        return None, None
    adopted = LearnedReader.objects.filter(outcome=LearnedReader.Outcome.ADOPTED)
    learned = tuple(adopted.order_by("pk").values_list("pk", "retired"))
    desk, version, fits, reader = (values[name] for name in _CHOSEN)
    return Activation(desk, version, fits, reader, learned), values.get(PROBLEM) or None
