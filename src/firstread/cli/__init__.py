"""The command line. Commands are thin, and import the engine only when they run."""

import atexit
import gc
import io
import sys

import typer

from firstread.cli import (
    accounts,
    backup,
    compare,
    connectors,
    customers,
    demo,
    desk,
    doctor,
    evaluate,
    failures,
    judge,
    learn,
    privacy,
    probe,
    replay,
    review,
    route,
    serve,
    tickets,
    tokens,
    train,
)
from firstread.cli import backup as move
from firstread.cli import review as revert
from firstread.cli import serve as worker
from firstread.cli import train as prompt
from firstread.errors import FirstreadError

app = typer.Typer(
    help="Support-ticket triage: a model reads, a rulebook decides, a person confirms.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback's local variables would show tickets.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(route.route)
app.command()(desk.init)
app.command()(desk.check)
app.command()(doctor.doctor)
app.command()(desk.schema)
app.command()(train.train)
app.command("eval", cls=evaluate.OptionalPaths)(evaluate.evaluate)
app.command(cls=evaluate.OptionalPaths)(compare.compare)
app.command()(review.review)
app.command()(revert.revert)
app.command()(probe.probe)
app.command()(prompt.prompt)
app.command()(replay.replay)
app.command()(judge.judge)
app.command()(failures.failures)
app.command()(demo.demo)
app.command()(serve.serve)
app.command()(worker.worker)
app.command()(move.move_to_postgres)
app.command("import")(tickets.import_)
app.command()(tickets.export)
app.command()(learn.learn)
app.command()(backup.backup)
app.command()(backup.restore)
app.add_typer(privacy.person, name="person")
app.command()(customers.customers)
app.add_typer(connectors.app, name="connectors")
app.add_typer(accounts.app, name="user")
app.add_typer(tokens.app, name="token")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("firstread", version("firstread"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


def main() -> None:
    # By default the collector runs hundreds of times while modules load, and finds nothing.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The formats are UTF-8 wherever they are piped, and CSV writes its own line ends.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        app(prog_name="firstread")
    except (FirstreadError, OSError) as error:
        from firstread.cli.terminal import complain

        complain(str(error))
        sys.exit(2)
