"""The routings of `route` for a terminal: a card for one ticket, and a table for many."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from rich.table import Table
from rich.text import Text

from firstread.cli.terminal import cell, console
from firstread.desk.schema import DeskSpec
from firstread.errors import format_value
from firstread.tickets.routing import Routing

_PAGE_ROWS = 500
_WIDE = 130
_ID_WIDTH = 24
_GAP = Text("  ")
_PRIORITY_STYLES = ("bold red", "yellow")

Cells = dict[str, Text]


def show_routings(spec: DeskSpec, routings: Iterable[Routing], one_by_one: bool = False) -> None:
    out, tally = console(), Counter[str]()

    def counted() -> Iterator[Routing]:
        for routing in routings:
            tally["refused" if _is_refusal(spec, routing) else routing.status] += 1
            yield routing

    remaining = counted()
    first = [] if one_by_one else list(islice(remaining, 2))
    if one_by_one or len(first) == 1:
        for routing in chain(first, remaining):
            out.print(_card(spec, routing), *[""] * one_by_one)
        return
    remaining = chain(first, remaining)
    while page := list(islice(remaining, _PAGE_ROWS)):
        rows = [_cells(spec, routing) for routing in page]
        lines = (_wide if out.width >= _WIDE else _narrow)(rows, out.width)
        out.print(Text("\n").join(lines), end="\n\n")
    if parts := ", ".join(f"{count:,} {status}" for status, count in tally.most_common()):
        out.print(f"{tally.total():,} messages: {parts}.")


def _wide(rows: list[Cells], width: int) -> Iterator[Text]:
    """Yield one line a ticket. Its text takes the room that the other columns leave."""
    names = ["id", "ticket", "read as", "queue", "priority", "due", "flags"]
    widths = _widths(rows, names)
    widths["ticket"] = 0
    widths["ticket"] = max(20, width - sum(widths.values()) - len(_GAP) * (len(names) - 1))
    yield from _heading(widths, width)
    for row in rows:
        yield _line(row, widths)


def _narrow(rows: list[Cells], width: int) -> Iterator[Text]:
    """Yield two lines a ticket: the decision, and under it the reading and the text."""
    widths = _widths(rows, ["id", "queue", "priority", "due", "flags"])
    yield from _heading(widths, width)
    for row in rows:
        line = _line(row, widths)
        fits = line.cell_len <= width
        yield line if fits else _line(row | {"flags": Text()}, widths)
        parts = [Text() if fits else row["flags"], row["read as"], row["ticket"]]
        under = _GAP + _GAP.join(filter(None, parts))
        under.truncate(width, overflow="ellipsis")
        yield under


def _widths(rows: list[Cells], names: list[str]) -> dict[str, int]:
    return {name: max(len(name), *(row[name].cell_len for row in rows)) for name in names}


def _heading(widths: dict[str, int], width: int) -> Iterator[Text]:
    yield _line({name: Text(name, "bold") for name in widths}, widths)
    yield Text("─" * width, "dim")


def _line(row: Cells, widths: dict[str, int]) -> Text:
    cells = [row[name].copy() for name in widths]
    for text, width in zip(cells, widths.values(), strict=True):
        text.truncate(width, overflow="ellipsis", pad=True)
    line = _GAP.join(cells)
    line.rstrip()
    return line


def _cells(spec: DeskSpec, routing: Routing) -> Cells:
    ticket = _excerpt(routing, 200)
    if routing.status == "reply":
        ticket = cell(f"reply to {routing.parent_id}:", "dim") + " " + ticket
    cells = {"id": _short_id(routing.id), "ticket": ticket}
    if routing.reading is None:
        return cells | {
            "ticket": _GAP.join(filter(None, [cell(routing.reason or "", "dim"), ticket])),
            "queue": cell(routing.status, "red" if routing.status == "failed" else "dim"),
            **{name: Text() for name in ("read as", "priority", "due", "flags")},
        }
    return cells | {
        "read as": _theme(spec, routing),
        "queue": _queue(spec, routing),
        "priority": _priority(spec, routing),
        "due": cell(f"{routing.due_at:%a %d %b %H:%M}"),
        "flags": cell(" ".join(routing.flags), "cyan"),
    }


def _short_id(id: str) -> Text:
    """Cut an id in the middle, because the end of "export.csv:12" is what tells rows apart."""
    return cell(id if len(id) <= _ID_WIDTH else f"{id[: _ID_WIDTH - 11]}…{id[-10:]}")


def _excerpt(routing: Routing, length: int) -> Text:
    text = routing.text or ""
    # Run together on one line, a subject would read as the start of the body.
    return cell(text[:length].replace("\n\n", " · ", 1) + ("…" if len(text) > length else ""))


def _customer(routing: Routing) -> str:
    names = [each.serial or each.name or format_value(each.family) for each in routing.candidates]
    devices = " or ".join(names[:5]) + " or others" * (len(names) > 5)
    parts = routing.customer_id, routing.device_family, routing.serial or devices
    known = " ".join(filter(None, parts))
    return f"{known}, matched by {routing.matched_by}" if known and routing.matched_by else known


def _card(spec: DeskSpec, routing: Routing) -> Table:
    lines: dict[str, Text] = {"ticket": cell(routing.id), "text": _excerpt(routing, 300)}
    if routing.reading is None:
        lines[routing.status] = cell(routing.reason or "")
    else:
        others = [
            f"{fact} {format_value(value)}"
            for fact, value in routing.reading.items()
            if fact != spec.main_fact and value != spec.facts[fact].unknown
        ]
        lines |= {
            "reply to": cell(routing.parent_id or ""),
            "customer": cell(_customer(routing)),
            "read as": _theme(spec, routing),
            "also": cell(", ".join(others)),
            "relied on": cell(", ".join(routing.relied_on)),
            "queue": _queue(spec, routing),
            "priority": _priority(spec, routing),
            "due": cell(f"{routing.due_at:%a %d %b %Y %H:%M %Z}, on the {routing.plan} plan"),
            "flags": cell(", ".join(routing.flags), "cyan"),
            "why": cell(routing.why),
        }
    card = Table.grid(padding=(0, 2))
    card.add_column(style="dim", no_wrap=True)
    card.add_column(max_width=90)
    for label, text in lines.items():
        if text:
            card.add_row(label, text)
    return card


def _is_refusal(spec: DeskSpec, routing: Routing) -> bool:
    return routing.status == "routed" and routing.queue == spec.refusal


def _theme(spec: DeskSpec, routing: Routing) -> Text:
    theme = format_value((routing.reading or {})[spec.main_fact])
    # Rounded down, so that a reading under the floor never looks as if it had reached it.
    return cell(theme, "italic") + Text(f" {int((routing.confidence or 0) * 100 + 1e-6)}%", "dim")


def _queue(spec: DeskSpec, routing: Routing) -> Text:
    if routing.queue == spec.refusal:
        return cell(routing.queue, "magenta")
    return cell(routing.queue, "bold" if spec.is_costly(routing.queue) else "")


def _priority(spec: DeskSpec, routing: Routing) -> Text:
    if routing.priority is None:
        return Text()
    style = dict(zip(spec.priorities, _PRIORITY_STYLES, strict=False)).get(routing.priority, "")
    return cell(routing.priority, style) + Text(f" {routing.sla_hours:g}h", "not bold dim")
