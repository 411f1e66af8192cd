"""The reports on tickets: volume, clocks, corrections and repeat devices."""

from django.db.models import Count, F, Max, Min, Q, QuerySet
from django.utils import timezone

from firstread.errors import format_value
from firstread.server.desks.live import live
from firstread.server.reports import charts
from firstread.server.reports.report import Cell, Column, Period, Report
from firstread.server.tickets.models import StoredTicket
from firstread.util.statistics import Rate

_OUTCOMES = {"met": "good", "answered late": "warn", "overdue, no response": "bad"}
_MOST_ROWS = 1_000


def _received_in(period: Period) -> QuerySet[StoredTicket]:
    """Return a period's tickets, without spam or imported history, which may overlap them."""
    return StoredTicket.objects.filter(received__gte=period.start, received__lt=period.end).exclude(
        state__in=(StoredTicket.State.HISTORY, StoredTicket.State.SPAM)
    )


def volume(by: str, period: Period) -> Report:
    """Count tickets over time, by "theme", "queue" or "priority"."""
    steps = list(period.steps())
    # A query a step, since SQLite knows no time zones and would call Python for every row.
    counts = [dict(_received_in(step).values_list(by).annotate(Count("pk"))) for step in steps]
    names = _in_desk_order(by, {name for step in counts for name in step})
    values = {name or "no priority": [step.get(name, 0) for step in counts] for name in names}
    totals = [sum(step.values()) for step in counts]
    rows: list[list[Cell]] = [
        [step.first, totals[at], *(each[at] for each in values.values())]
        for at, step in enumerate(steps)
    ]
    title, labels = f"Tickets a {period.step}, by {by}", list(map(period.label, steps))
    return Report(
        about=f"Tickets by the day they were received, and their {by} as it now stands."
        " Replies, spam and imported history are left out.",
        columns=[Column(period.step_heading, "text"), Column("all tickets"), *map(Column, values)],
        rows=rows if values else [],
        charts=[charts.columns(title, labels, charts.coloured(values))],
        figures=[
            (f"{sum(totals):,}", "tickets"),
            (f"{max(totals):,}", f"in the busiest {period.step}"),
        ],
    )


def _in_desk_order(by: str, names: set[str]) -> list[str]:
    spec = live.current.spec
    known = {
        "theme": list(map(format_value, spec.main.domain)),
        "queue": spec.queues_and_refusal,
        "priority": list(spec.priorities),
    }[by]
    return [name for name in known if name in names] + sorted(names.difference(known))


def clocks(period: Period) -> Report:
    now = timezone.now()
    plans = list(
        _received_in(period)
        .values_list("plan")
        .annotate(
            met=Count("pk", filter=Q(first_response_at__lte=F("due_at"))),
            late=Count("pk", filter=Q(first_response_at__gt=F("due_at"))),
            overdue=Count("pk", filter=Q(first_response_at=None, due_at__lt=now)),
            running=Count("pk", filter=Q(first_response_at=None, due_at__gte=now)),
        )
        .order_by("plan")
    )
    rates = [Rate(met, met + late + overdue) for _, met, late, overdue, _ in plans]
    overall = Rate(sum(rate.count for rate in rates), sum(rate.of for rate in rates))
    series = [
        charts.Series(name, colour, [plan[at] for plan in plans])
        for at, (name, colour) in enumerate(_OUTCOMES.items(), 1)
    ]
    notes = [f"{rate.percent} of {rate.of:,} met" if rate.of else "none due yet" for rate in rates]
    return Report(
        about="A clock is met when the first response is recorded by the due time. Overdue with no"
        " response is missed; not yet due is neither. Spam and imported history have no clocks.",
        columns=[
            Column("plan", "text"),
            *map(Column, [*_OUTCOMES, "not yet due"]),
            Column("share met", "share", "n/a"),
        ],
        rows=[[*plan, rate.share] for plan, rate in zip(plans, rates, strict=True)],
        charts=[
            charts.bars("Clocks, by plan", [p[0] for p in plans], series, notes, as_shares=True)
        ],
        figures=[
            (overall.percent, "of clocks met"),
            (f"{overall.of - overall.count:,}", "missed"),
            (f"{sum(plan[4] for plan in plans):,}", "not yet due"),
        ],
    )


def corrections(period: Period) -> Report:
    themes = (
        _received_in(period)
        .filter(confirmed_how=StoredTicket.How.SINGLE)
        .values_list("theme")
        .annotate(corrected=Count("pk", filter=Q(was_corrected=True)), checked=Count("pk"))
        .order_by("-corrected", "-checked", "theme")
    )
    rates = {theme: Rate(corrected, checked) for theme, corrected, checked in themes}
    overall = Rate(sum(r.count for r in rates.values()), sum(r.of for r in rates.values()))
    series = [
        charts.Series("corrected", "warn", [rate.count for rate in rates.values()]),
        charts.Series("left as read", "quiet", [rate.of - rate.count for rate in rates.values()]),
    ]
    notes = [f"{rate.percent} of {rate.of:,}" for rate in rates.values()]
    return Report(
        about="Of the tickets that a person confirmed one at a time, those in which they changed"
        " any fact, by the theme they confirmed. Bulk, automatic and forced confirmations say"
        " nothing of the reading, and are left out.",
        columns=[
            Column("theme", "text"),
            Column("confirmed singly"),
            Column("corrected"),
            Column("share corrected", "share"),
            Column("95% interval from", "share"),
            Column("95% interval to", "share"),
        ],
        rows=[
            [theme, rate.of, rate.count, rate.share, *(rate.interval or (None, None))]
            for theme, rate in rates.items()
        ],
        charts=[
            charts.bars("Readings corrected, by theme", list(rates), series, notes, as_shares=True)
        ],
        figures=[(overall.percent, "corrected"), (f"{overall.of:,}", "confirmed one at a time")],
    )


def repeat_devices(period: Period) -> Report:
    repeated = (
        _received_in(period)
        .filter(counts_as_repeat=True)
        .values_list("device", "theme")
        .annotate(
            tickets=Count("pk"), first=Min("received"), last=Max("received"), newest=Max("pk")
        )
        .filter(tickets__gt=1)
        .order_by("-tickets", "-last", "device", "theme")
    )
    found = list(repeated[: _MOST_ROWS + 1])
    is_cut, found = len(found) > _MOST_ROWS, found[:_MOST_ROWS]
    # The column holds the serial normalised, so take the written form from a ticket.
    newest = StoredTicket.objects.only("snapshot").in_bulk([row[-1] for row in found])
    rows: list[list[Cell]] = []
    for device, theme, tickets, first, last, pk in found:
        record = newest[pk].ticket.case.record
        days = [time.astimezone(period.zone).date() for time in (first, last)]
        rows.append([record.serial or device, theme, record.customer_id or "", tickets, *days])
    counts = [row[2] for row in found]
    names = [f"{serial}, {theme}" for serial, theme, *_ in rows]
    series = charts.coloured({"tickets": counts})
    warning = f"Only the {_MOST_ROWS:,} with most tickets are listed. Choose fewer days."
    return Report(
        about="Devices with two or more tickets on one theme in these dates. An incident's tickets,"
        " refusals, uncertain serials, spam and imported history are left out.",
        columns=[
            *(Column(name, "text") for name in ("device", "theme", "customer")),
            Column("tickets"),
            Column("first", "text"),
            Column("latest", "text"),
        ],
        rows=rows,
        charts=[charts.bars("Tickets, by device", names, series, [f"{n:,}" for n in counts])],
        figures=[
            (f"{len({row[0] for row in found}):,}", "devices listed"),
            (f"{sum(counts):,}", "tickets from them"),
        ],
        warnings=[warning] if is_cut else [],
    )
