"""The `firstread token` commands, which manage API tokens."""

from typing import Annotated

import typer

from firstread.cli.store import opened_store
from firstread.cli.terminal import cell, complain, console, plain_table
from firstread.server.accounts.names import SHELL
from firstread.server.accounts.scopes import Scope

app = typer.Typer(help="The API's tokens.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def add(
    name: str,
    scopes: Annotated[
        list[str],
        typer.Option(
            "--scope", metavar="SCOPE", help=f"{', '.join(Scope)}. Repeat it, or use commas."
        ),
    ],
) -> None:
    """Make a token, and print it alone on standard output."""
    with opened_store():
        from firstread.server.accounts.services import add_token

        secret = add_token(name, ",".join(scopes).replace(",", " ").split(), SHELL)
    complain("Keep this token now. It is not shown again:")
    print(secret)


@app.command("list")
def list_() -> None:
    """List the tokens, without their secrets."""
    table = plain_table("name", "scopes", "made (UTC)", "state")
    with opened_store():
        from firstread.server.accounts.models import ApiToken

        for token in ApiToken.objects.order_by("name", "created"):
            state = f"revoked {token.revoked:%Y-%m-%d %H:%M}" if token.revoked else "in use"
            row = token.name, ", ".join(token.scopes), f"{token.created:%Y-%m-%d %H:%M}", state
            table.add_row(*map(cell, row))
    console().print(table)


@app.command()
def revoke(name: str) -> None:
    """Stop a token from working, at once."""
    with opened_store():
        from firstread.server.accounts.services import revoke_token

        revoke_token(name, SHELL)
    print(f"The token {name} is revoked.")
