"""The desk's queues and priorities, by the helpdesk's names for them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from firstread.connectors.base import Helpdesk
from firstread.connectors.settings import HelpdeskSettings
from firstread.desk.schema import DeskSpec
from firstread.errors import describe_unknown
from firstread.util.text import normalize_name


@dataclass
class CheckResult:
    mistakes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def helpdesk_name(
    ours: Sequence[str], mapped: Mapping[str, str], theirs: Callable[[], Sequence[str]]
) -> str | None:
    """Return the helpdesk's name for a queue or priority: the mapped one, or else the same one.

    `ours` is its name, and then any earlier ones.
    """
    if found := next(filter(None, map(mapped.get, ours)), None):
        return found
    listed = {normalize_name(name): name for name in reversed(theirs())}
    return next(filter(None, map(listed.get, map(normalize_name, ours))), None)


def agrees(spec: DeskSpec, settings: HelpdeskSettings, queue: str, group: str) -> bool:
    """Return whether a helpdesk's group stands for our queue."""
    return helpdesk_name(spec.names_of_queue(queue), settings.queues, lambda: [group]) == group


def check_mappings(spec: DeskSpec, settings: HelpdeskSettings, helpdesk: Helpdesk) -> CheckResult:
    """Check the mapped queues and priorities against both the desk and the helpdesk."""
    found, priorities = CheckResult(), {priority: [priority] for priority in spec.priorities}
    queues = {queue: spec.names_of_queue(queue) for queue in spec.queues if queue != spec.refusal}
    _check(found, ("queue", "group"), queues, settings.queues, helpdesk.groups(), [spec.refusal])
    _check(found, ("priority",) * 2, priorities, settings.priorities, helpdesk.priorities())
    return found


def _check(
    found: CheckResult,
    words: tuple[str, ...],
    ours: Mapping[str, Sequence[str]],
    mapped: Mapping[str, str],
    theirs: Sequence[str],
    harmless: Iterable[str] = (),
) -> None:
    our_word, their_word = words
    for name, target in mapped.items():
        if name not in chain(*ours.values(), harmless):
            found.mistakes.append(describe_unknown(our_word, name, ours))
        if target not in theirs:
            cause = (
                describe_unknown(their_word, target, theirs)
                if theirs
                else f"it has no {their_word}"
            )
            found.mistakes.append(f"{name}: in the helpdesk, {cause}")
    if unmapped := [name for name in ours if not helpdesk_name(ours[name], mapped, lambda: theirs)]:
        found.warnings.append(
            f"no {their_word} is mapped for {', '.join(unmapped)}, so none will be set for those"
        )
