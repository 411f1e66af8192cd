"""The reports on outside calls: their failures, and the cost of the LLM."""

from collections import Counter

from django.utils import timezone

from firstread.failures.errors import Action
from firstread.failures.state import Ledger
from firstread.llm.usage import UsageLog
from firstread.server.reports import charts
from firstread.server.reports.report import Column, Period, Report

_COLOURS = {
    Action.SUPPRESSED: "quiet",
    Action.ESCALATED: "warn",
    Action.PAUSED: "c4",
    Action.HALTED: "bad",
}


def failure_budget(period: Period) -> Report:
    ledger, steps = Ledger(), list(period.steps())
    # The ledger keeps few enough to count here.
    failures = [each for each in ledger.reports() if period.start <= each.at < period.end]
    signals = Counter((each.signal, each.tier) for each in failures)
    actions = Counter((each.signal, each.tier, each.action) for each in failures)
    latest = {(each.signal, each.tier): each.at for each in reversed(failures)}
    spans = [(step.start, step.end) for step in steps]
    by_step = [Counter(f.action for f in failures if start <= f.at < end) for start, end in spans]
    series = [
        charts.Series(action, colour, [step[action] for step in by_step])
        for action, colour in _COLOURS.items()
    ]
    within = sum(each.action is Action.SUPPRESSED for each in failures)
    return Report(
        about="Outside calls that failed, after any retries. A failure within its budget is"
        " suppressed; any other is escalated. Only the latest 1,000 are kept.",
        columns=[
            Column("signal", "text"),
            Column("tier", "text"),
            *map(Column, ["failures", *Action]),
            Column("latest", "text"),
        ],
        rows=[
            [
                *key,
                count,
                *(actions[*key, action] for action in Action),
                f"{latest[key].astimezone(period.zone):%Y-%m-%d %H:%M}",
            ]
            for key, count in signals.most_common()
        ],
        charts=[
            charts.columns(f"Failures a {period.step}", list(map(period.label, steps)), series)
        ],
        figures=[(f"{within:,}", "within budget"), (f"{len(failures) - within:,}", "escalated")],
        warnings=[
            f"Calls are paused after {pause.signal}, until"
            f" {pause.until.astimezone(period.zone):%H:%M}. `firstread failures --resume` lifts it."
            for pause in ledger.pauses(timezone.now()).values()
        ],
    )


def llm_cost(period: Period) -> Report:
    book, steps = UsageLog(), list(period.steps())
    spent = [book.spending(step.start, step.end) for step in steps]
    priced = [sum(each.calls_with_cost for each in step) for step in spent]
    unpriced = [sum(each.calls - each.calls_with_cost for each in step) for step in spent]
    costs = [sum(each.cost or 0 for each in step) for step in spent]
    labels = list(map(period.label, steps))
    calls = [
        charts.Series("cost known", "c0", priced),
        charts.Series("cost missing", "warn", unpriced),
    ]
    drawn = [charts.columns(f"Calls a {period.step}", labels, calls)]
    if any(priced):
        known = [charts.Series("known cost", "c0", costs)]
        drawn.append(charts.columns(f"Known cost a {period.step}", labels, known, whole=False))
    total = f"{sum(costs):,.4f}" if any(priced) else "missing"
    warning = f"The cost of {sum(unpriced):,} of these calls is missing, and is in no total."
    return Report(
        about="Calls that an LLM answered, for the service and for any command that shares its"
        " FIRSTREAD_HOME. An answer from the cache is not a call. Cost is in the currency of"
        " rates.csv.",
        columns=[
            Column(period.step_heading, "text"),
            Column("model", "text"),
            *map(Column, ("calls", "input tokens", "output tokens")),
            Column("known cost", "money"),
            Column("calls with cost missing"),
        ],
        rows=[
            [
                *(step.first, each.model, each.calls, each.input_tokens, each.output_tokens),
                *(each.cost, each.calls - each.calls_with_cost),
            ]
            for step, models in zip(steps, spent, strict=True)
            for each in models
        ],
        charts=drawn,
        figures=[
            (f"{sum(priced) + sum(unpriced):,}", "calls"),
            (total, "cost, at least" if any(priced) and any(unpriced) else "cost"),
        ],
        warnings=[warning] if any(unpriced) else [],
    )
