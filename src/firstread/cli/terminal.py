"""Output helpers for every command. Progress, notes and errors go to standard error."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn, Self, TextIO, cast

from firstread.util.progress import Progress

if TYPE_CHECKING:
    import rich.progress
    from rich.console import Console
    from rich.segment import Segment
    from rich.table import Table
    from rich.text import Text

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Tabs and line ends are the output's own layout. A lone carriage return overwrites a line.
_COMMANDS = re.compile(rf"(?!\t|\r\n){_CONTROLS.pattern}")
_BAR_DELAY_SECONDS = 0.5
_FIRST_LINE_SECONDS = 5
_SECONDS_BETWEEN_LINES = 15


def sanitize(text: str) -> str:
    """Blank out control characters, so that a customer's text cannot drive the terminal."""
    return _CONTROLS.sub(" ", text)


class _GuardedStream:
    """Shows control characters as JSON escapes them, so that JSON stays valid and loses nothing."""

    def __init__(self, terminal: TextIO) -> None:
        self.terminal = terminal

    def write(self, text: str) -> int:
        self.terminal.write(_COMMANDS.sub(lambda found: f"\\u{ord(found[0]):04x}", text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> object:
        return getattr(self.terminal, name)


def guard_terminal() -> None:
    """Keep all that is printed from driving a terminal. A pipe or a file gets the text as it is."""
    if sys.stdout and sys.stdout.isatty():
        sys.stdout = cast(TextIO, _GuardedStream(sys.stdout))
    if sys.stderr and sys.stderr.isatty():
        sys.stderr = cast(TextIO, _GuardedStream(sys.stderr))


def _unguarded(stream: TextIO) -> TextIO | None:
    """Return the terminal behind a guard, for output that has styles of its own."""
    return stream.terminal if isinstance(stream, _GuardedStream) else None


def cell(text: object, style: str = "") -> "Text":
    """Return one line of safe text for a table, in which square brackets are not markup."""
    from rich.text import Text

    return Text(" ".join(sanitize(str(text)).split()), style)


def plain_table(*headings: str, rows: Iterable[Iterable[object]] = ()) -> "Table":
    """Return a table in the usual style. Each heading and value goes through `cell`."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in headings:
        table.add_column(cell(heading))
    for row in rows:
        table.add_row(*map(cell, row))
    return table


def print_first_rows(headings: Sequence[str], rows: Sequence[Iterable[object]], limit: int) -> None:
    """Print a table of at most `limit` rows, and say where to find the rest."""
    out = console()
    out.print(plain_table(*headings, rows=rows[:limit]))
    if len(rows) > limit:
        out.print(f"--format json lists all {len(rows):,}.")


def console() -> "Console":
    from rich.console import Console

    class Output(Console):
        def on_broken_pipe(self) -> None:
            _leave_closed_pipe()

        def render(self, *arguments: Any, **options: Any) -> Iterator["Segment"]:
            for segment in super().render(*arguments, **options):
                is_text = self.is_terminal and not segment.control
                yield segment._replace(text=sanitize(segment.text)) if is_text else segment

    # A pipe has no width, and the default of 80 would cut what a reader wants to search.
    has_width = sys.stdout.isatty() or "COLUMNS" in os.environ
    width = None if has_width else 160
    return Output(file=_unguarded(sys.stdout), highlight=False, markup=False, width=width)


@contextmanager
def closed_pipe_guard() -> Iterator[None]:
    """Flush the block's output, and exit quietly if it went to a pipe that has closed."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        _leave_closed_pipe()


def _leave_closed_pipe() -> NoReturn:
    """Exit as a shell reports SIGPIPE, since status 1 means that messages failed."""
    # Python flushes once more as it exits, and would complain.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    raise SystemExit(141)


def print_json(report: object) -> None:
    import json

    from firstread.util.serialization import to_json_value

    print(json.dumps(to_json_value(report), indent=2, ensure_ascii=False))


def print_stderr(message: str) -> None:
    """Print a note or an error, which may quote a cell that holds card data."""
    from firstread.masking import mask

    print(sanitize(mask(message)), file=sys.stderr)


class TerminalProgress(Progress):
    """Shows long work as a bar on a terminal, and elsewhere as a line now and then."""

    def __init__(self) -> None:
        self.skipped_rows = 0
        self._began = time.monotonic()
        self._bar: rich.progress.Progress | None = None
        self._is_terminal = sys.stderr.isatty()
        self._task: tuple[str, int | None] | None = None
        self._done = 0
        self._next_line = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()

    def start(self, task: str, total: int | None = None) -> None:
        # The wait goes on from task to task, since many short ones make a long run.
        if not self._task:
            self._next_line = time.monotonic() + _FIRST_LINE_SECONDS
        self._task, self._done = (task, total), 0
        if self._bar:
            self._bar.remove_task(self._bar.task_ids[0])
            self._bar.add_task(task, total=total)
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done)
        elif self._task and not self._is_terminal:
            self._log(*self._task)
        elif self._task and time.monotonic() - self._began > _BAR_DELAY_SECONDS:
            self._bar = _new_bar()
            self._bar.add_task(self._task[0], total=self._task[1], completed=self._done)
            self._bar.start()

    def finish(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = self._task = None

    def note(self, sentence: str) -> None:
        print_stderr(sentence)

    def skipped(self, problem: str) -> None:
        self.skipped_rows += 1
        print_stderr(problem)

    def _log(self, task: str, total: int | None) -> None:
        if (now := time.monotonic()) < self._next_line:
            return
        self._next_line = now + _SECONDS_BETWEEN_LINES
        if total:
            print_stderr(f"{task}: {self._done:,} of {total:,}")
        else:
            print_stderr(f"{task}: {self._done:,} so far" if self._done else task)


def _new_bar() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(file=_unguarded(sys.stderr), stderr=True),
        transient=True,
        redirect_stdout=False,
    )
