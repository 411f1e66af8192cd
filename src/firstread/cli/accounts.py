"""The `user` and `token` commands: who may sign in, and who may call the API."""

import enum
from typing import TYPE_CHECKING, Annotated

import typer

from firstread.cli.store import opened_store
from firstread.cli.terminal import cell, console, plain_table, print_stderr
from firstread.server.accounts.names import COMMAND_LINE
from firstread.server.accounts.scopes import Scope

if TYPE_CHECKING:
    from firstread.server.accounts.models import Person

users = typer.Typer(help="The people who may sign in.", no_args_is_help=True, rich_markup_mode=None)
tokens = typer.Typer(help="The API's tokens.", no_args_is_help=True, rich_markup_mode=None)


class RoleName(enum.StrEnum):
    agent = "agent"
    lead = "lead"
    auditor = "auditor"


@users.command()
def add(name: str, role: Annotated[RoleName, typer.Option()] = RoleName.agent) -> None:
    """Add a person, and print their one-time sign-in link."""
    with opened_store():
        from firstread.server.accounts.services import add_person

        _print_link(add_person(name, role.value, COMMAND_LINE))


@users.command()
def link(name: str) -> None:
    """Print a new one-time sign-in link, with which they can set a new password."""
    with opened_store():
        from firstread.server.accounts.services import get_person

        _print_link(get_person(name))


@users.command("list")
def list_users() -> None:
    """List everyone."""
    table = plain_table("name", "role", "state", "last signed in (UTC)")
    with opened_store():
        from firstread.server.accounts.models import Person

        for person in Person.objects.order_by("name"):
            state = "active" if person.has_password else "no password"
            last = f"{person.last_login:%Y-%m-%d %H:%M}" if person.last_login else "never"
            row = person.name, person.role, state if person.is_active else "deactivated", last
            table.add_row(*map(cell, row))
    console().print(table)


@users.command()
def role(name: str, role: RoleName) -> None:
    """Change a person's role."""
    with opened_store():
        from firstread.server.accounts.services import change_role

        print(f"{change_role(name, role.value, COMMAND_LINE).name}'s role is now {role}.")


@users.command()
def disable(name: str) -> None:
    """Deactivate a person, which ends their sessions, password and links."""
    with opened_store():
        from firstread.server.accounts.services import deactivate

        print(f"{deactivate(name, COMMAND_LINE).name} is deactivated.")


@users.command()
def enable(name: str) -> None:
    """Reactivate a person, and print their one-time sign-in link."""
    with opened_store():
        from firstread.server.accounts.services import reactivate

        _print_link(reactivate(name, COMMAND_LINE))


def _print_link(person: "Person") -> None:
    from firstread.server.accounts.services import LINK_HOURS, create_invitation

    url = create_invitation(person, COMMAND_LINE)
    print_stderr(f"This link signs {person.name} in once, within {LINK_HOURS} hours:")
    print(url)


@tokens.command("add")
def create_token(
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

        secret = add_token(name, ",".join(scopes).replace(",", " ").split(), COMMAND_LINE)
    print_stderr("Keep this token now. It is not shown again:")
    print(secret)


@tokens.command("list")
def list_tokens() -> None:
    """List the tokens, without their secrets."""
    table = plain_table("name", "scopes", "made (UTC)", "state")
    with opened_store():
        from firstread.server.accounts.models import ApiToken

        for token in ApiToken.objects.order_by("name", "created"):
            state = f"revoked {token.revoked:%Y-%m-%d %H:%M}" if token.revoked else "in use"
            row = token.name, ", ".join(token.scopes), f"{token.created:%Y-%m-%d %H:%M}", state
            table.add_row(*map(cell, row))
    console().print(table)


@tokens.command()
def revoke(name: str) -> None:
    """Stop a token from working, at once."""
    with opened_store():
        from firstread.server.accounts.services import revoke_token

        revoke_token(name, COMMAND_LINE)
    print(f"The token {name} is revoked.")
