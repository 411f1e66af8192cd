"""The results of `eval`, `compare` and `probe`, for a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table

from firstread.cli.terminal import cell, console, plain_table, print_first_rows
from firstread.evaluation.probe import ProbeReport
from firstread.evaluation.report import McNemarTest, Report, figures_of
from firstread.evaluation.runs.comparison import Comparison, format_figure
from firstread.evaluation.usage import Usage
from firstread.message import Failure
from firstread.util.statistics import Rate
from firstread.util.text import pluralize

_LISTED_MISSES = 50
_LISTED_ROWS = 5
_LISTED_TRIALS = 20
_EXCERPT = 160


def show_report(report: Report) -> None:
    out, scores = console(), report.scores
    title = f"The {scores.reader} reader on {_rows(report.rows)}, {report.desk} desk"
    out.print(cell(f"{title} ({report.desk_version})", "bold"), end="\n\n")
    _show_key(out, report)
    out.print(_figures(report), "")
    if scores.fields:
        fields = ", ".join(scores.fields)
        out.print(cell(f"All-correct takes in the gold that each row has, of: {fields}."))
    if scores.calibration_error is not None:
        out.print(f"Calibration error of the main fact: {scores.calibration_error:.3f}\n")
    _show_llm(out, report)
    if scores.misses:
        causes = ", ".join(f"{count} {cause}" for cause, count in scores.causes.items())
        out.print(cell(f"{len(scores.misses):,} missed: {causes}."), end="\n\n")
        rows = [
            (miss.id, miss.cause, "; ".join(miss.differences), _excerpt(miss.text or ""))
            for miss in scores.misses
        ]
        print_first_rows(("id", "cause", "difference", "ticket"), rows, _LISTED_MISSES)


def _show_key(out: Console, report: Report) -> None:
    key = report.answer_key
    _list_rows(out, key.unusable, "Left out, as they cannot be scored")
    _list_rows(out, key.contradictions, "Gold routing does not follow from the gold reading")
    if any("repeat_count" in row.cause for row in key.contradictions):
        out.print("  Repeat counts need the earlier tickets: give them with --history.")
    if key.checked and not key.contradictions:
        out.print(f"Gold routing follows from the gold reading: {_rows(key.checked)}.")
    if key.computed:
        out.print(f"Gold routing worked out from the gold reading: {_rows(key.computed)}.")
    if not (key.checked or key.computed or key.contradictions):
        out.print("The key was not checked against the rules: that needs gold readings.")
    _list_rows(out, key.also_trained_on, "Also among the training examples")
    if key.also_trained_on:
        out.print("  They flatter the score. `firstread train` scores on examples held out.")
    else:
        out.print("No row is a training example.")
    out.print()


def _list_rows(out: Console, rows: Sequence[Failure], fault: str) -> None:
    if rows:
        out.print(f"{fault}: {_rows(len(rows))}.", style="yellow")
        for row in rows[:_LISTED_ROWS]:
            out.print(" ", cell(row))
        if len(rows) > _LISTED_ROWS:
            out.print("  ... --format json lists them all.")


def _figures(report: Report) -> Table:
    compared = report.scores.reader != report.floor.reader
    headings = (report.floor.reader, "McNemar p") if compared else ()
    table = plain_table("", report.scores.reader, "", "95% interval", *headings)
    for column in table.columns[1:]:
        column.justify = "right"
    for ours, floors in zip(figures_of(report.scores), figures_of(report.floor), strict=True):
        for (name, label, rate), (_, _, floor) in zip(ours, floors, strict=True):
            if not rate.of:
                continue
            beside = (floor.percent, _p_value(report.mcnemar.get(name))) if compared else ()
            overall = name == "all_correct"
            table.add_row(*map(cell, (label, *_rate_cells(rate), *beside)), style="bold" * overall)
            if overall and report.answer_key.also_trained_on:
                table.add_row("  on unseen rows", *_rate_cells(report.all_correct_unseen))
        if any(rate.of for _, _, rate in ours):
            table.add_row()
    return table


def _show_llm(out: Console, report: Report) -> None:
    if report.usage:
        out.print(cell(_usage(report.usage)), end="\n\n")
    if raw := report.raw:
        table = plain_table("the LLM routes", "raw", "rechecked by the rules")
        for name, rate in raw.raw.items():
            if rate.of:
                label = name.replace("all_correct", "all-correct")
                table.add_row(
                    *map(cell, (label, format_figure(rate), format_figure(raw.rechecked[name])))
                )
        out.print(table)
        out.print(
            f"The recheck fixed {_rows(raw.mended)} and broke {raw.spoilt:,} (exact McNemar"
            f" p = {raw.p_value:.3g}). Unanswered, and a miss for both: {_rows(raw.unanswered)}."
        )
        out.print(cell(_usage(raw.usage) if raw.usage else ""), end="\n\n")


def _usage(usage: Usage) -> str:
    return (
        f"{usage.calls:,} calls to {usage.model} ({usage.from_cache:,} from the cache), taking"
        f" {usage.median_seconds:.2f} s at the median."
        f" Tokens in: {format_figure(usage.input_tokens)}."
        f" Tokens out: {format_figure(usage.output_tokens)}. Cost: {format_figure(usage.cost)}."
    )


def _p_value(test: McNemarTest | None) -> str:
    if test is None:
        return ""
    return "<0.001" if test.p_value < 0.001 else f"{test.p_value:.3f}"


def _rows(count: int) -> str:
    return pluralize(count, "row")


def _excerpt(text: str) -> str:
    return text if len(text) <= _EXCERPT else text[:_EXCERPT] + "..."


def _rate_cells(rate: Rate) -> tuple[str, str, str]:
    interval = "{:.1%} to {:.1%}".format(*rate.interval) if rate.interval else ""
    return rate.percent, f"{rate.count:,}/{rate.of:,}", interval


def show_comparison(compared: Comparison) -> None:
    out, table = console(), plain_table("", *compared.readers, "band", "")
    table.add_row("desk version", *map(cell, compared.desk_versions))
    for each in compared.figures:
        row = (
            each.name,
            format_figure(each.first),
            format_figure(each.second),
            each.band or "",
            each.verdict,
        )
        table.add_row(*map(cell, row), style="bold red" if each.verdict == "outside" else "")
    out.print(table, "")
    out.print(
        f"Right only in the first: {len(compared.only_first):,}."
        f" Right only in the second: {len(compared.only_second):,}."
        f" Exact McNemar p = {compared.p_value:.3g}."
    )
    outside = "; ".join(compared.outside)
    out.print(cell(f"Outside its band: {outside}." if outside else "No figure has left its band."))


def show_probe(report: ProbeReport) -> None:
    out, tickets = console(), report.tickets
    title = f"The {report.reader} reader routed {tickets.count:,} of {tickets.of:,} correctly"
    out.print(cell(f"{title}, and those were probed.", "bold"), end="\n\n")
    if report.unread:
        out.print(f"Texts that could not be read, and are in no figure below: {report.unread:,}.\n")
    if not tickets.count:
        return
    headings = ["routings lost", "priorities raised", "themes moved"]
    if any(effects.watched_hidden.of for effects in report.kinds.values()):
        headings.append("watched hidden")
    groups = {"kind": report.kinds, "position": report.positions, "sentence": report.sentences}
    for heading, group in groups.items():
        table = plain_table(heading, *headings)
        for name, e in group.items():
            rates = e.routings_lost, e.priorities_raised, e.themes_moved, e.watched_hidden
            table.add_row(cell(name), *map(format_figure, rates[: len(headings)]))
        out.print(table, "")
    if report.changed:
        worst_first = sorted(report.changed, key=lambda t: (not t.watched_hidden, not t.lost))
        rows = [(t.id, t.sentence, t.position, "; ".join(t.differences)) for t in worst_first]
        print_first_rows(("id", "added", "at the", "difference"), rows, _LISTED_TRIALS)
