"""The command line. Commands are thin, and import the engine only when they run."""

import atexit
import gc
import io
import sys

import typer

from firstread.cli import (
    accounts,
    backup,
    connectors,
    customers,
    demo,
    desk,
    doctor,
    evaluation,
    failures,
    judge,
    privacy,
    proposals,
    readers,
    replay,
    review,
    route,
    serve,
    tickets,
)
from firstread.cli.terminal import guard_terminal, print_stderr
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
app.command()(desk.suggest)
app.command()(desk.check)
app.command()(doctor.doctor)
app.command()(desk.schema)
app.command()(readers.train)
app.command("eval", cls=evaluation.OptionalPaths)(evaluation.evaluate)
app.command(cls=evaluation.OptionalPaths)(evaluation.compare)
app.command()(review.review)
app.command()(review.revert)
app.command()(proposals.proposals)
app.command()(proposals.accept)
app.command()(proposals.decline)
app.command()(evaluation.probe)
app.command()(readers.prompt)
app.command()(replay.replay)
app.command()(judge.judge)
app.command()(failures.failures)
app.command()(demo.demo)
app.command()(serve.serve)
app.command()(serve.worker)
app.command()(backup.move_to_postgres)
app.command("import")(tickets.import_)
app.command()(tickets.export)
app.command()(readers.learn)
app.command()(backup.backup)
app.command()(backup.restore)
app.add_typer(privacy.person, name="person")
app.command()(customers.customers)
app.add_typer(connectors.app, name="connectors")
app.add_typer(accounts.users, name="user")
app.add_typer(accounts.tokens, name="token")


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
    guard_terminal()
    try:
        app(prog_name="firstread")
    except (FirstreadError, OSError) as error:
        print_stderr(str(error))
        sys.exit(2)
