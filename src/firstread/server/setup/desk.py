"""Making a desk's folder from the working copy."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from firstread.desk.editor import Edit, Insert, Put, apply_edits
from firstread.desk.examples import LABELLED_BY, MODEL
from firstread.desk.folder import DESK_FILE, DeskFolder, parse_desk
from firstread.desk.source import Source
from firstread.desk.template import blank_desk, desk_file_of
from firstread.errors import InputError
from firstread.readers.local.training.cache import DeskCache
from firstread.server.setup.models import Setup, SetupTheme, SetupTicket, SetupVectors
from firstread.server.setup.tickets import new_intake
from firstread.starter import blank_spec, start_desk
from firstread.util.progress import Progress

_USUAL_PRIORITY = "normal"
_CALENDAR = "office"
# The template's advice on adding a calendar by hand, which is wrong once there is one.
_CALENDAR_ADVICE = re.compile(r"^# For business hours.*\n(?:#.*\n)*\n|^ +#calendar:.*\n", re.M)


def check_ready() -> None:
    if SetupTheme.objects.count() < 2:
        raise InputError("A desk needs two themes or more. Name your teams or topics first.")


def bare_desk(themes: Mapping[str, str]) -> DeskFolder:
    """Return a desk that has these themes and no tables."""
    text = desk_file_of("new", themes, {}, "null")
    return parse_desk(Source(blank_desk(None).source.path, text))


def unpack_vectors(folder: Path) -> None:
    for name, content in SetupVectors.objects.values_list("name", "content"):
        (folder / name).write_bytes(content)


@contextmanager
def built_desk(setup: Setup, progress: Progress) -> Iterator[Path]:
    """Yield the desk's folder, which lasts only as long as the block."""
    check_ready()
    themes, intake = list(SetupTheme.objects.all()), new_intake()
    tickets = list(SetupTicket.objects.select_related("theme", "guess").order_by("received", "pk"))
    unlabelled = [intake.from_fields(t.cells, t.cells["id"]) for t in tickets if not t.theme]
    with TemporaryDirectory() as scratch:
        folder, vectors = Path(scratch, "desk"), Path(scratch, "vectors")
        vectors.mkdir()
        unpack_vectors(vectors)
        desk = start_desk(
            folder,
            themes={theme.name: theme.description for theme in themes},
            examples=[row for ticket in tickets if (row := _example_of(ticket))],
            tickets=unlabelled or None,
            vectors=vectors,
            progress=progress,
        )
        try:
            text = desk.source.text
            if setup.clocks.get("days"):
                text = _CALENDAR_ADVICE.sub("", text)
            text, _ = apply_edits(text, _edits(setup.clocks, themes))
            (folder / DESK_FILE).write_text(text, "utf-8")
            yield folder
        finally:
            shutil.rmtree(DeskCache(desk).folder, ignore_errors=True)


def _example_of(ticket: SetupTicket) -> dict[str, str] | None:
    cells = {"body": "", **{name: c for name, c in ticket.cells.items() if name != "received"}}
    if ticket.theme:
        return {**cells, "label": ticket.theme.name}
    # A lead who skipped it could not tell, so the model's label is not to be trusted.
    if ticket.guess and not ticket.answered_at:
        return {**cells, "label": ticket.guess.name, LABELLED_BY: MODEL}
    return None


def _edits(clocks: Mapping[str, Any], themes: list[SetupTheme]) -> Iterator[Edit]:
    """Yield the edits for what `ClocksForm` saved, which may be nothing."""
    spec = blank_spec()
    plan = "plans", spec.default_plan
    yield Put(("name",), clocks.get("name") or "support")
    if not clocks:
        return
    yield Put(("timezone",), clocks["timezone"])
    yield Put((*plan, "hours"), {each: clocks["hours"][each] for each in spec.priorities})
    if clocks["days"]:
        yield Put(("calendars",), {_CALENDAR: calendar_of(clocks)}, before="plans")
        yield Put((*plan, "calendar"), _CALENDAR)
    # The first rule that matches decides, and so the most urgent come first.
    for priority in spec.priorities:
        names = [theme.name for theme in themes if theme.priority == priority != _USUAL_PRIORITY]
        tests = {"words": ("mentions", clocks["words"].get(priority)), "themes": ("label", names)}
        for kind, (key, values) in tests.items():
            if values:
                rule = {"id": f"{priority}_{kind}", "when": {key: values}, "priority": priority}
                yield Insert(("priority_rules",), rule, before=spec.priority_rules[-1].id)


def calendar_of(clocks: Mapping[str, Any]) -> dict[str, object]:
    """Return the opening hours as a desk file has them."""
    calendar: dict[str, object] = {
        "hours": {",".join(clocks["days"]): f"{clocks['opens']}-{clocks['closes']}"}
    }
    if place := clocks["holidays"]:
        calendar["holidays"] = dict(zip(("country", "subdivision"), place.split("-"), strict=False))
    return calendar
