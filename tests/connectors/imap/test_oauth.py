from concurrent.futures import ThreadPoolExecutor

import pytest

from firstread.connectors.imap.oauth import AccessTokens
from firstread.connectors.imap.settings import OAuth
from firstread.failures.errors import CallError, Tier
from tests.connectors.imap.support import TokenServer, budget_on


@pytest.fixture
def provider():
    with TokenServer() as provider:
        yield provider


@pytest.fixture
def tokens(provider, clock):
    def tokens(**settings):
        oauth = OAuth(token_url=f"{provider.url}/token", client_id="desk", **settings)
        return AccessTokens(oauth, budget_on(clock), 20)

    return tokens


def test_without_a_refresh_token_the_grant_is_client_credentials(tokens, provider):
    assert tokens(client_secret="client-secret", scope="mail/.default a+b").current() == "access-1"
    assert provider.grants == [
        {
            "grant_type": "client_credentials",
            "client_id": "desk",
            "client_secret": "client-secret",
            "scope": "mail/.default a+b",
        }
    ]


@pytest.mark.parametrize(("lifetime", "second"), [("3599", "access-1"), (30, "access-2")])
def test_a_token_is_used_until_it_is_about_to_expire(tokens, provider, lifetime, second):
    provider.lifetime, source = lifetime, tokens(refresh_token="refresh-0")
    assert [source.current(), source.current()] == ["access-1", second]


def test_a_rotated_refresh_token_outlives_the_process_and_is_private(tokens, own_home):
    tokens(refresh_token="refresh-0").current()
    assert tokens(refresh_token="refresh-0").current() == "access-2"
    (kept,) = [path for path in (own_home / "tokens").iterdir() if not path.suffix]
    assert kept.read_text() == "refresh-2"
    assert (kept.stat().st_mode | kept.parent.stat().st_mode) & 0o077 == 0


def test_a_new_refresh_token_in_the_settings_takes_over(tokens, provider):
    tokens(refresh_token="refresh-0").current()
    provider.refresh_token = "pasted"
    assert tokens(refresh_token="pasted").current() == "access-2"


def test_workers_never_spend_one_refresh_token_twice(tokens):
    with ThreadPoolExecutor(3) as pool:
        got = pool.map(AccessTokens.current, [tokens(refresh_token="refresh-0") for _ in range(3)])
    assert len(set(got)) == 3


def test_a_token_is_not_spent_if_its_successor_could_not_be_kept(tokens, provider, own_home):
    (own_home / "tokens").touch()
    with pytest.raises(CallError) as caught:
        tokens(refresh_token="refresh-0").current()
    assert (caught.value.tier, provider.grants) == (Tier.DATA_INTEGRITY, [])


def test_a_revoked_grant_pauses_and_is_not_quoted(tokens):
    with pytest.raises(CallError, match="expired or was revoked") as caught:
        tokens(refresh_token="hush").current()
    assert caught.value.pauses
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize("reply", [(503, b"<html>"), (400, {"error": "temporarily_unavailable"})])
def test_a_token_servers_outage_may_be_retried(tokens, provider, reply):
    provider.intercept("POST", "/token", lambda _: reply)
    with pytest.raises(CallError) as caught:
        tokens(refresh_token="refresh-0").current()
    assert caught.value.tier is Tier.OPERATIONAL
