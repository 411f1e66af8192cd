"""`firstread judge`: verdicts on the findings in some files."""

import enum
import io
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from firstread import limits
from firstread.cli import options
from firstread.cli.terminal import cell, closed_pipe_guard, console, plain_table, print_stderr
from firstread.errors import InputError

if TYPE_CHECKING:
    from firstread.judge.finding import Finding
    from firstread.judge.verdict import Verdict

_BATCH = 200
_STYLES = {"concur": "green", "dissent": "red"}


class Format(enum.StrEnum):
    table = "table"
    jsonl = "jsonl"


def judge(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            exists=True,
            dir_okay=False,
            allow_dash=True,
            help="Findings as JSONL, or - for standard input.",
        ),
    ],
    desk: options.DeskName = "payments",
    now: Annotated[
        str | None, typer.Option(metavar="TIME", help="Judge as at this time. [default: now]")
    ] = None,
    no_tree: Annotated[bool, typer.Option("--no-tree", help="Leave out the tree model.")] = False,
    format: Format = Format.table,
) -> None:
    """Say whether each finding's evidence bears out its stance."""
    from firstread.desk.folder import read_desk
    from firstread.judge.judge import judge_findings
    from firstread.judge.models import TreeThenLlm
    from firstread.judge.tree import HomeTreeStore
    from firstread.tables.dates import Dates

    spec = read_desk(desk).spec
    try:
        moment = Dates(spec.zone, spec.date_order).parse(now) or datetime.now(UTC)
    except InputError:
        raise typer.BadParameter("write it like 2026-09-08T14:30:00Z", param_hint="--now") from None
    settings = spec.judge.model_copy(update={"tree": spec.judge.tree and not no_tree})
    models, seen, failures = TreeThenLlm(settings, HomeTreeStore()), 0, 0

    def findings() -> Iterator["Finding"]:
        nonlocal seen, failures
        for item in (item for path in files for item in _read(path)):
            seen += 1
            if isinstance(item, InputError):
                failures += 1
                print_stderr(str(item))
            else:
                yield item

    def verdicts(waiting: Iterator["Finding"]) -> Iterator["Verdict"]:
        while batch := list(islice(waiting, _BATCH)):
            yield from judge_findings(batch, moment, settings, spec.zone, models)

    with closed_pipe_guard():
        (_print_lines if format is Format.jsonl else _print_table)(verdicts(findings()))
    if not seen:
        print_stderr("The input has no findings.")
    raise typer.Exit(1 if failures else 0)


def _read(path: Path) -> Iterator["Finding | InputError"]:
    from firstread.judge.finding import read_findings

    name = "stdin" if str(path) == "-" else str(path)
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
        if stream.seekable():
            yield from read_findings(stream, name)
        elif len(data := stream.read(limits.DOCUMENT_BYTES + 1)) <= limits.DOCUMENT_BYTES:
            yield from read_findings(io.BytesIO(data), name)
        else:
            raise InputError(f"{name}: past a pipe's limit of {limits.DOCUMENT_BYTES:,} bytes")


def _print_lines(verdicts: Iterator["Verdict"]) -> None:
    from dataclasses import asdict

    from firstread.tickets.output import write_lines

    write_lines(map(asdict, verdicts), sys.stdout)


def _print_table(verdicts: Iterator["Verdict"]) -> None:
    from firstread.judge.verdict import totals

    table, outcomes = plain_table("id", "outcome", "reason", "basis"), []
    for column in table.columns:
        column.overflow = "fold"
    for each in verdicts:
        outcomes.append(each.outcome)
        reason = cell(each.reason).append("\n").append(cell(each.detail, "dim"))
        outcome = cell(each.outcome, _STYLES.get(each.outcome, "yellow"))
        table.add_row(cell(each.id), outcome, reason, cell(each.basis))
    if outcomes:
        counts = [f"{n:,} {name}" for name, n in totals(outcomes).items() if name != "out-of-scope"]
        console().print(table, f"\n{', '.join(counts)}.")
