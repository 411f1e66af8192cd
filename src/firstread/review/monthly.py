"""The monthly review: assess each theme and rule, then apply the changes that pass the checks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from datetime import datetime
from os import PathLike

from firstread.desk.folder import read_desk
from firstread.review.apply import Applier
from firstread.review.changes import Change, used_ids
from firstread.review.drafts import Draft
from firstread.review.folder import Baseline, ChangeLog, locked, save_bad_lines
from firstread.review.ledger import LedgerProblems
from firstread.review.periods import Month, Period
from firstread.review.report import Report
from firstread.review.samples import sample_ids
from firstread.review.severity import assess_severity
from firstread.review.tallies import with_tally, write_tally
from firstread.review.themes.analysis import ThemeAnalysis
from firstread.review.verdicts import Assessment, Verdict, VerdictKind, below_minimum

_UNCLASSIFIED = ""
_THEMES_NAMED = 10


def run_review(
    desk: str | PathLike[str],
    periods: Sequence[Period],
    *,
    now: datetime,
    dry_run: bool = False,
    lead_decides: bool = False,
    resume_at: str | None = None,
    out_of_time: Callable[[], bool] = lambda: False,
    problems: LedgerProblems | None = None,
) -> Report:
    """Review the first of `periods`, which are newest first, and return the report.

    With `lead_decides`, a change that lowers a priority or adds costly dispatches waits for
    approval, as a doubtful new theme always does. `problems` is given for a ledger, whose missing
    earlier months come from tallies. Once `out_of_time()` is true, the report's `resume_at` says
    where to continue.
    """
    found = read_desk(desk)
    writes = not (dry_run or found.is_built_in)
    with locked(found) if writes else nullcontext(found) as folder:
        history = ChangeLog(folder.path).changes()
        if problems:
            earlier = (with_tally(folder.path, folder.spec, each, history) for each in periods[1:])
            periods = [periods[0], *earlier]
        draft, months = Draft(folder), [Month(folder.spec, period) for period in periods]
        report = _new_report(draft, months[0], problems or LedgerProblems(), dry_run)
        baseline = Baseline.read(folder.path).for_review(report.month, draft.text)
        if writes and not report.blocked:
            baseline.write(folder.path)
            if problems:
                write_tally(folder.path, periods[0], months[0])
        if writes and problems and problems.bad_lines:
            copy = save_bad_lines(folder.path, report.month, problems)
            report.notes.append(f"The bad lines are copied to {copy}.")
        hold_reason = report.blocked or (folder.read_only_message if folder.is_built_in else None)
        applier = Applier(
            draft, months, history, baseline.edited, now, writes, lead_decides, hold_reason
        )
        themes = ThemeAnalysis(folder, months, used_ids(history))
        steps = [*folder.spec.themes, _UNCLASSIFIED]
        # If that theme is gone, start again: a repeated step changes nothing twice.
        first = steps.index(resume_at) if resume_at in steps else 0
        assessments: list[Assessment] = []
        for number, step in enumerate(steps[first:]):
            # Always take one step, so that a review ends however short its time limit is.
            if number and out_of_time():
                report.resume_at = step
                break
            assessments += _assess(draft, months, history, themes, step)
        # Nothing is written until now, so that every theme was assessed against one desk.
        for assessment in assessments:
            report.verdicts += assessment.verdicts
            for change in map(applier.apply, assessment.proposals):
                is_made = change.status in ("applied", "would apply")
                (report.changes if is_made else report.proposals).append(change)
        ids = {id for each in (*report.changes, *report.proposals) for id in sample_ids(each)}
        report.texts = {t.id: t.text for each in months for t in each.tickets if t.id in ids}
        return report


def _new_report(draft: Draft, month: Month, problems: LedgerProblems, dry_run: bool) -> Report:
    spec, bad = draft.spec, problems.bad_lines
    outcomes = sum(ticket.outcome is not None for ticket in month.tickets)
    report = Report(spec.name, month.window, len(month.tickets), outcomes, dry_run)
    report.unknown_themes = dict(month.unknown_themes)
    report.bad_lines = [(line.number, line.cause) for line in bad]
    if len(bad) > spec.review.bad_lines:
        report.blocked = (
            f"the ledger has {len(bad):,} bad lines, and {spec.review.bad_lines} are allowed"
        )
    for theme, tickets in month.unknown_themes.most_common(_THEMES_NAMED):
        reason = f"the desk does not know this theme, so its {tickets:,} tickets stay as they are"
        report.verdicts.append(
            Verdict(theme=theme, verdict=VerdictKind.NOT_APPLICABLE, reason=reason)
        )
    if not month.intake_worked:
        report.notes.append(
            f"Intake worked on {month.intake.count} of {month.intake.of} working days,"
            " so nothing is retired, merged or split."
        )
    return report


def _assess(
    draft: Draft,
    months: Sequence[Month],
    history: Sequence[Change],
    themes: ThemeAnalysis,
    step: str,
) -> Iterator[Assessment]:
    """Assess one step. Severity is first, so that a split theme inherits corrected rules."""
    if step == _UNCLASSIFIED:
        yield themes.unclassified()
        return
    tickets, floor = len(months[0].by_theme[step]), draft.spec.review.floors.theme_tickets
    retired = draft.spec.main.values[step].retired
    structure = Assessment() if retired else themes.of(step)
    if retired:
        reason = f"it was retired on {retired}, and had {tickets:,} tickets"
        yield Assessment([Verdict(theme=step, verdict=VerdictKind.NOT_APPLICABLE, reason=reason)])
    if tickets >= floor:
        yield from assess_severity(draft.rulebook, months, step, history)
    elif tickets and not retired:
        yield Assessment([below_minimum(step, tickets, floor, "tickets needed to judge a theme")])
    elif not retired and not {v.verdict for v in structure.verdicts} & {
        VerdictKind.RETIRE,
        VerdictKind.NO_VOLUME,
    }:
        yield Assessment(
            [Verdict(theme=step, verdict=VerdictKind.NO_VOLUME, reason="it had no tickets")]
        )
    yield structure
