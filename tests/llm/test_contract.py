"""Both adapters, through the real SDKs."""

import json
import threading

import pytest

from firstread.failures.budget import with_timeout
from firstread.failures.errors import CallError
from firstread.failures.state import Ledger
from firstread.llm.providers.openai import _options_for
from firstread.reading import Tokens
from tests.llm.fake_provider import DROP, HANG, KEY, MODEL, FakeProvider, Raw, Says, error
from tests.llm.tiny_desk import PRINTER, tickets


def reported():
    (report,) = Ledger().reports()
    return report.signal.split(".")[-1], report.tier, report.attempts


def test_openai_gets_a_strict_schema_and_is_told_not_to_store(provider, read):
    read()
    (request,) = provider.requests
    body, schema = request.body, request.body["response_format"]["json_schema"]
    assert request.path == "/v1/chat/completions"
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert (body["model"], body["store"], schema["strict"]) == (MODEL, False, True)
    assert body["max_tokens"] == body["max_completion_tokens"]
    assert schema["schema"]["required"] == ["why", "topic", "confidence"]
    assert schema["schema"]["additionalProperties"] is False
    assert "temperature" not in body


def test_openai_itself_gets_only_the_new_name_of_the_output_limit():
    assert _options_for("https://api.openai.com/v1").keys() == {"max_completion_tokens", "store"}
    assert _options_for("https://llm.example.invalid/v1").keys() == {"max_tokens"}


def test_anthropic_gets_a_cache_breakpoint_before_the_ticket(provider, setting, read):
    setting(LLM_PROVIDER="anthropic")
    read()
    (request,) = provider.requests
    (system,) = request.body["system"]
    assert request.path == "/v1/messages"
    assert any(KEY in value for value in request.headers.values())
    assert system["cache_control"] == {"type": "ephemeral"}
    assert "It jams" not in system["text"]
    assert request.body["output_config"]["format"]["type"] == "json_schema"
    assert "temperature" not in request.body


def test_a_base_url_may_be_the_whole_endpoint(protocol, provider, setting, read):
    path = {"openai": "/v1/chat/completions", "anthropic": "/v1/messages"}[protocol]
    setting(LLM_BASE_URL=provider.url + path)
    read()
    assert provider.requests[0].path == path


def test_tokens_are_summed_and_priced(protocol, provider, own_home, read):
    (own_home / "rates.csv").write_text(f"model,input,output,cached_input\n{MODEL},2,10,0.5\n")
    provider.play(Says(PRINTER, input=1000, output=50, cached_input=600))
    call = read().call
    assert call.tokens == Tokens(1000, 50, 600)
    assert call.cost == pytest.approx((400 * 2 + 600 * 0.5 + 50 * 10) / 1e6)


def test_anthropic_cache_writes_have_their_own_price(provider, setting, own_home, read):
    setting(LLM_PROVIDER="anthropic")
    (own_home / "rates.csv").write_text(f"model,input,output,cache_write\n{MODEL},2,10,3\n")
    provider.play(Says(PRINTER, input=1000, output=0, cache_write=900))
    assert read().call.cost == pytest.approx((100 * 2 + 900 * 3) / 1e6)


@pytest.mark.parametrize("usage", [None, {}])
def test_a_reply_without_counts_is_read_and_has_no_cost(protocol, provider, read, usage):
    text = json.dumps(PRINTER)
    both = {
        "choices": [{"message": {"content": text}}],
        "content": [{"type": "text", "text": text}],
    }
    provider.play(Raw(200, both | {"usage": usage}))
    reading = read()
    assert reading.facts == {"topic": "printer"}
    assert (reading.call.tokens, reading.call.cost) == (None, None)


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (error(429), "rate_limit"),
        (error(408), "timeout"),
        *[(error(status), "unavailable") for status in (409, 500, 503, 529)],
        (Raw(502, "<h1>Bad gateway</h1>"), "unavailable"),
        (DROP, "unavailable"),
    ],
)
def test_an_operational_failure_gets_exactly_three_attempts(protocol, provider, route, step, kind):
    provider.play(step)
    assert route()[0].status == "failed"
    assert len(provider.requests) == 3
    assert reported() == (kind, "operational", 3)


def test_a_server_that_hangs_times_out(protocol, provider, setting, route):
    setting(LLM_TIMEOUT=0.05)
    provider.play(HANG)
    assert "timeout" in route()[0].reason
    assert reported() == ("timeout", "operational", 3)


def test_a_request_that_never_ends_is_given_up():
    release = threading.Event()
    with pytest.raises(CallError, match="timeout"):
        with_timeout(0.01, release.wait)
    release.set()


def test_retry_after_is_honoured_up_to_a_limit(protocol, provider, route, clock):
    provider.play(*(error(429, headers={"Retry-After": wait}) for wait in (7, 3600)), PRINTER)
    assert route()[0].queue == "desk"
    assert clock.sleeps == [7, 20]
    assert Ledger().reports() == []


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (error(400), "wrong_request"),
        (error(400, "Bad input: 'what is my credit balance and spending limit'"), "wrong_request"),
        (Says(PRINTER, "truncated"), "truncated"),
        (Says("I cannot help.", "refused"), "refused"),
        *[(text, "nonsense") for text in ("Hello!", "", '{"topic": ', '{"queue": "desk"}')],
        *[(Raw(200, body), "nonsense") for body in ("<html>Sign in</html>", {}, [])],
    ],
)
def test_a_permanent_failure_costs_one_attempt_and_one_ticket(
    protocol, provider, route, step, kind
):
    provider.play(step, PRINTER)
    assert [each.status for each in route(*tickets(2))] == ["failed", "routed"]
    assert len(provider.requests) == 2
    assert reported() == (kind, "permanent", 1)


@pytest.mark.parametrize(
    ("name", "ending", "kind"),
    [
        ("openai", "content_filter", "refused"),
        ("anthropic", "model_context_window_exceeded", "truncated"),
        ("anthropic", "schema_enforcement_failed", "nonsense"),
    ],
)
def test_a_bad_ending_fails_even_with_good_json(provider, setting, route, name, ending, kind):
    setting(LLM_PROVIDER=name)
    provider.play(Says(PRINTER, ending))
    assert route()[0].status == "failed"
    assert reported()[0] == kind


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (error(401), "bad_key"),
        (error(402), "empty_account"),
        (error(429, code="insufficient_quota"), "empty_account"),
        (error(400, "Your credit balance is too low to access the API."), "empty_account"),
        (error(400, "You have reached your specified API usage limits."), "empty_account"),
        (error(404), "unknown_model_or_url"),
    ],
)
def test_the_providers_own_failure_pauses_it_after_one_request(
    protocol, provider, route, caplog, step, kind
):
    provider.play(step)
    assert {each.status for each in route(*tickets(10))} == {"failed"}
    assert "paused" in route()[0].reason
    assert len(provider.requests) == 1
    assert reported() == (kind, "permanent", 1)
    assert caplog.text.count("paused and escalated") == 1


def test_a_new_key_lifts_the_pause(provider, setting, route):
    provider.play(error(401), PRINTER)
    route()
    setting(LLM_API_KEY="sk-another")
    assert route()[0].status == "routed"


def test_a_redirect_is_not_followed(protocol, provider, route):
    with FakeProvider(PRINTER) as other:
        provider.play(Raw(307, {}, {"Location": f"{other.url}/v1/messages"}))
        assert "HTTP 307" in route()[0].reason
    assert other.requests == []
