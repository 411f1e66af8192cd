"""A lead's amendments to a proposed theme: another name, or another queue."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from firstread.desk.editor import Edit, Insert, Put
from firstread.desk.schema import DeskSpec
from firstread.errors import InputError, format_value
from firstread.review.changes import Change
from firstread.review.themes import edits
from firstread.util.text import normalize_name

LONGEST_NAME = 80
_A_LEAD_CHOSE = "a lead chose this queue"


def amended(
    spec: DeskSpec, change: Change, name: str | None, queue: str | None, used_ids: Collection[str]
) -> Change:
    """Return the change with this name and queue, or as it is where they are None.

    A queue that has the theme's name is added if the desk lacks it.
    """
    if not (old := change.new_theme):
        if name is not None or queue is not None:
            raise InputError("it adds no theme, so it has no name or queue to change")
        return change
    name = _checked_name(spec, old if name is None else name, used_ids)
    if queue is None:
        is_its_own = change.new_queue == old and old not in spec.queues
        queue = name if is_its_own else change.new_queue
    else:
        queue = _checked_queue(spec, queue, name)
    if (name, queue) == (old, change.new_queue):
        return change
    update: dict[str, Any] = {"edits": list(_edits(spec, change, name, queue))}
    # What was to be added is now added under other names.
    update["previous"] = [touched for touched in change.previous if touched.previous is not None]
    if change.kind == "split":
        update |= {"others": (name,), "summary": edits.split_summary(name, change.theme)}
    else:
        summary = edits.create_summary(name, len(change.evidence["tickets"]), str(queue))
        update |= {
            "theme": name,
            "summary": summary,
            "evidence": change.evidence | {"queue": queue},
        }
    return change.model_copy(update=update)


def _checked_name(spec: DeskSpec, written: str, used_ids: Collection[str]) -> str:
    name = " ".join(written.split())
    if not (normalize_name(name) and name.isprintable() and len(name) <= LONGEST_NAME):
        raise InputError(f"a theme needs a name in words, of at most {LONGEST_NAME} characters")
    for taken in (*map(format_value, spec.main.domain), spec.refusal, *used_ids):
        if normalize_name(taken) == normalize_name(name):
            raise InputError(f"the desk has, or once had, the name {taken}; choose another")
    return name


def _checked_queue(spec: DeskSpec, written: str, theme: str) -> str:
    try:
        queue = spec.vocabularies["queue"].parse(written)
    except InputError:
        if normalize_name(written) != normalize_name(theme):
            raise
        return theme
    if queue is None:
        raise InputError("name a queue")
    return str(queue)


def _edits(spec: DeskSpec, change: Change, name: str, queue: str | None) -> Iterator[Edit]:
    """Rename the theme in the edits that describe it, and make those that route it afresh."""
    old, is_split, grade = change.new_theme, change.kind == "split", change.evidence.get("revealed")

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: renamed(each) for key, each in value.items()}
        return [name if each == old else each for each in value]

    for edit in change.edits:
        if isinstance(edit, Insert):
            if is_split and edit.path == ("priority_rules",):
                grade = edit.value["priority"]
        elif isinstance(edit, Put) and edit.path == edits.theme_path(spec, str(old)):
            yield replace(edit, path=edits.theme_path(spec, name))
        elif isinstance(edit, Put) and "when" in edit.path:
            yield replace(edit, value=renamed(edit.value))
        elif edit.path[0] != "queues":
            yield edit
    like = change.theme if is_split else name
    if queue:
        because = edits.PEOPLE_SENT if queue == change.new_queue else _A_LEAD_CHOSE
        yield from edits.queue_edits(spec, name, like, queue, because)
    if queue != spec.refusal and (grade or not is_split):
        yield from edits.grade_rule(spec, name, like, queue, grade)
