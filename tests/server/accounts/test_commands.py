import pytest
from typer.testing import CliRunner

from firstread.cli import app
from firstread.errors import InputError
from firstread.server.accounts.services import find_token, link_owner


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout.strip()


def owner(link):
    return link_owner(link.partition("key=")[2].partition("&")[0])


def test_people_are_managed_from_the_command_line():
    run("user add kim --role lead")
    first, second = run("user add sam"), run("user link sam")
    assert (owner(first), owner(second).role) == (None, "agent")
    run("user role sam auditor")
    run("user disable sam")
    assert run("user list").split()[-4:] == ["sam", "auditor", "deactivated", "never"]
    for command, cause in (("user disable kim", "only lead"), ("user link sam", "deactivated")):
        with pytest.raises(InputError, match=cause):
            run(command)
    assert owner(run("user enable sam")).name == "sam"


def test_tokens_are_managed_from_the_command_line():
    secret = run("token add crm --scope read,submit --scope metrics")
    assert find_token(secret).scopes == ["submit", "read", "metrics"]
    assert "crm" in (listed := run("token list")) and secret not in listed
    for command, cause in (("crm --scope read", "already"), ("x --scope raed", "did you mean")):
        with pytest.raises(InputError, match=cause):
            run(f"token add {command}")
    run("token revoke crm")
    assert find_token(secret) is None
