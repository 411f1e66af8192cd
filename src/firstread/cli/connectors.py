"""The `connectors` commands, for mailboxes, helpdesks, webhooks and alerts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from firstread.cli import options
from firstread.cli.store import opened_store
from firstread.cli.terminal import (
    TerminalProgress,
    cell,
    console,
    plain_table,
    print_stderr,
    sanitize,
)
from firstread.server.accounts.names import COMMAND_LINE
from firstread.util.progress import Progress

app = typer.Typer(help="Mailboxes, helpdesks, webhooks and alerts.", rich_markup_mode=None)

Name = Annotated[str, typer.Argument(metavar="NAME", help="A connector's name, or alerts.")]


@contextmanager
def opened_connectors(
    desk: str | None = None, reader: str | None = None, progress: Progress | None = None
) -> Iterator[None]:
    """Open the store, and stop at a mistake in connectors.yaml, where a server would go on."""
    with opened_store(desk, reader, progress):
        from firstread.connectors.config import load_connectors

        load_connectors()
        yield


@app.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    """With no command, list the connectors and their status."""
    if context.invoked_subcommand:
        return
    table, lines = plain_table("name", "type", "last read (UTC)", "sending", "counts"), []
    with opened_connectors():
        from firstread.server.sync.status import connector_statuses, open_disagreements

        for each in connector_statuses():
            read = f"{each.worked_at:%Y-%m-%d %H:%M}" if each.worked_at else "never"
            sending = "released" if each.channel else "held" if each.can_send else "-"
            counts = ", ".join(f"{count:,} {what}" for what, count in each.counts.items())
            row = each.name, each.type, read if each.is_read else "-", sending, counts
            table.add_row(*map(cell, row))
            lines += [f"{each.name}: {problem}" for problem in each.problems]
            lines += [f"{each.name}: {what}: {rate}" for what, rate in each.agreements.items()]
        if count := open_disagreements().count():
            lines.append(f"Disagreements to look at, on the board's Connectors page: {count:,}")
    console().print(table)
    for line in lines:
        print(sanitize(line))


@app.command()
def check(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...")] = None,
    desk: options.ServedDesk = None,
) -> None:
    """Reach each service, and check the mappings against it. Sends nothing."""
    from firstread.settings import Settings, home

    has_mistakes = False
    with opened_connectors(desk):
        from firstread.server.sync import channels
        from firstread.server.sync.registry import ALERTS, FILE, registry

        every = list(registry.all())
        if Settings().text("ALERT_URLS"):
            every.append(ALERTS)
        if not (chosen := names or every):
            print_stderr(f"There are no connectors. Add them to {home() / FILE}.")
        for name in chosen:
            found = channels.check(name)
            for line in (*(found.mistakes or ["ok"]), *found.warnings):
                print(sanitize(f"{name}: {line}"))
            has_mistakes |= bool(found.mistakes)
    raise typer.Exit(1 if has_mistakes else 0)


@app.command()
def poll(desk: options.ServedDesk = None, reader: options.ReaderName = None) -> None:
    """Do one round of the server's work: fetch, store, route, deliver and alert."""
    with TerminalProgress() as progress, opened_connectors(desk, reader, progress):
        from firstread.server.sync.once import sync_once

        done = sync_once()
    print(f"Messages stored: {done.stored:,}. Deliveries sent: {done.sent:,}.")
    for problem in done.problems:
        print_stderr(problem)
    raise typer.Exit(1 if done.problems else 0)


@app.command("dry-run")
def dry_run_(
    name: Name, last: Annotated[int, typer.Option(min=1, help="How many tickets.")] = 20
) -> None:
    """Print what would be sent for the latest tickets, and send nothing."""
    with opened_connectors():
        from firstread.server.sync.dry_run import dry_run

        paragraph = None
        for paragraph in dry_run(name, last):
            print(sanitize(paragraph), end="\n\n")
    if not paragraph:
        print("There is nothing to send.")


@app.command()
def release(name: Name) -> None:
    """Check a channel, and let it send from now on."""
    with opened_connectors():
        from firstread.server.sync import channels

        for warning in channels.release(name, COMMAND_LINE):
            print_stderr(f"{name}: {warning}")
    print(f"{name} is released. Nothing from before now will be sent.")


@app.command()
def hold(name: Name) -> None:
    """Stop a channel from sending."""
    # Not `opened_connectors`: a broken file must not stand in the way of stopping.
    with opened_store():
        from firstread.server.sync import channels

        stopped = channels.hold(name, COMMAND_LINE)
    print(f"{name} is held." + f" Deliveries that were stopped: {stopped:,}." * bool(stopped))


@app.command("send-again")
def send_again_(name: Name) -> None:
    """Put a channel's failed deliveries back in the outbox."""
    with opened_connectors():
        from firstread.server.sync import channels
        from firstread.server.sync.deliveries import send_again, stuck

        channels.require_released(name)
        count = send_again(stuck().filter(channel=name), COMMAND_LINE)
    print(f"Deliveries that will be sent again: {count:,}.")
