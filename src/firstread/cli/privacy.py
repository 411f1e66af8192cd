"""The `person export` and `person erase` commands, for a data subject's requests."""

import sys
from typing import Annotated

import typer

from firstread.cli.store import opened_store, require_store
from firstread.cli.terminal import print_json, print_stderr, sanitize
from firstread.errors import InputError
from firstread.server.accounts.names import COMMAND_LINE

person = typer.Typer(
    help="Export or erase all that is stored about one person.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
Who = Annotated[str, typer.Argument(metavar="ADDRESS_OR_CUSTOMER_ID")]
_NOTHING = "Nothing is stored under that address or customer id."
_ERASURE_LIMITS = (
    "Erasure never reaches: backups and exports; the files and mailboxes that you imported;"
    " messages that speak of them only by name; the desk folder's git history and its tuned"
    " encoder; or what was sent to an LLM provider."
)


@person.command()
def export(who: Who) -> None:
    """Print their messages, decisions and customer rows, as JSON."""
    require_store()
    with opened_store():
        from firstread.server.privacy.export import export_personal_data
        from firstread.server.privacy.personal_data import find_personal_data

        print_json(found := export_personal_data(find_personal_data(who), COMMAND_LINE))
    if not any(found.values()):
        print_stderr(_NOTHING)
        raise typer.Exit(1)


@person.command()
def erase(
    who: Who, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Delete them from the store, the caches, the learned readers and the desk's tables."""
    require_store()
    with opened_store():
        from firstread.server.db import is_postgresql
        from firstread.server.db.scrub import POSTGRESQL_ERASURE_LIMITS
        from firstread.server.privacy import erasure
        from firstread.server.privacy.desk import rows_in_desk
        from firstread.server.privacy.personal_data import find_personal_data

        held = find_personal_data(who)
        if not yes:
            found = (
                f"Found: tickets {len(held.tickets):,}, messages {len(held.messages):,},"
                f" customer rows {len(held.customer_rows):,}, findings {len(held.findings):,},"
                f" rows of the desk's tables {len(rows_in_desk(held)):,}."
            )
            if not sys.stdin.isatty():
                raise InputError(f"{found} Erasure cannot be undone; pass --yes to go ahead")
            typer.confirm(f"{found} Erase them for good?", abort=True)
        erased = erasure.erase(who, COMMAND_LINE)
    counts = [f"{name.replace('_', ' ')} {n:,}" for name, n in erased.counts.items() if n]
    print(f"Erased: {', '.join(counts)}." if counts else _NOTHING)
    for place in erased.leftovers:
        print(f"Not erased: {sanitize(place)}.")
    print(_ERASURE_LIMITS, *[POSTGRESQL_ERASURE_LIMITS] * is_postgresql())
    raise typer.Exit(1 if erased.leftovers or not counts else 0)
