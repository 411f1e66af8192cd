"""Retiring a theme that has had no tickets for some months."""

from collections.abc import Sequence
from itertools import takewhile

from firstread.desk.editor import Put
from firstread.desk.schema import DeskSpec
from firstread.review.periods import Month
from firstread.review.themes.edits import last_day, theme_path
from firstread.review.verdicts import Assessment, Proposal, Verdict, VerdictKind


def retire(spec: DeskSpec, months: Sequence[Month], theme: str) -> Assessment:
    """Propose to retire the theme, or say why an empty one is kept."""
    need, added = spec.review.floors.empty_months, spec.main.values[theme].added

    def is_empty(month: Month) -> bool:
        """Return whether it had no tickets, not even one refused for low confidence."""
        if month.by_theme[theme] or (added and last_day(spec, month) <= added):
            return False
        return all(spec.current_theme(ticket.theme) != theme for ticket in month.unclassified)

    if not (empty := list(takewhile(is_empty, months[:need]))):
        return Assessment()
    if len(empty) < need:
        reason = f"empty for {len(empty)} of the {need} months in a row needed to retire it"
        return _no_volume(theme, reason, len(empty), need)
    for have, month in enumerate(empty):
        if not month.intake_worked:
            return _no_volume(theme, f"it is not retired, {intake_reason(month)}", have, need)
    if not all(any(month.by_theme.values()) for month in empty):
        return _no_volume(theme, "it is not retired, because no theme had any tickets", 0, need)
    tickets = sum(len(month.tickets) for month in empty)
    evidence = {"empty_months": [month.window.month for month in empty], "other_tickets": tickets}
    day = last_day(spec, months[0]).isoformat()
    proposal = Proposal(
        kind="retire",
        theme=theme,
        summary=f"Retire {theme}.",
        plan=lambda now: [Put((*theme_path(now, theme), "retired"), day)],
        evidence=evidence,
    )
    reason = f"no tickets for {need} months in a row, with intake working"
    verdict = Verdict(theme=theme, verdict=VerdictKind.RETIRE, reason=reason, evidence=evidence)
    return Assessment([verdict], [proposal])


def intake_reason(month: Month) -> str:
    days = f"{month.intake.count} of the {month.intake.of} working days"
    return f"because intake worked on only {days} of {month.window.month}"


def _no_volume(theme: str, reason: str, have: int, need: int) -> Assessment:
    verdict = Verdict(
        theme=theme, verdict=VerdictKind.NO_VOLUME, reason=reason, have=have, need=need
    )
    return Assessment([verdict])
