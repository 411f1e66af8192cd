"""The provider for OpenAI's Chat Completions API, and for servers compatible with it."""

from typing import Any
from urllib.parse import urlsplit

import openai

from firstread.llm.config import LlmConfig
from firstread.llm.providers.base import (
    MAX_OUTPUT_TOKENS,
    Provider,
    Reply,
    Request,
    client_options,
    is_loopback,
    sdk_errors,
    without_variables,
)
from firstread.reading import Tokens

_BAD_ENDINGS = {"length": "truncated", "content_filter": "refused"}


def connect(config: LlmConfig) -> Provider:
    url = config.base_url or "https://api.openai.com/v1"
    with without_variables("OPENAI_"):
        client = openai.OpenAI(**client_options(openai, config, url))
    # The SDK imports this part on first use, which must not count against the timeout.
    create, options = client.chat.completions.create, _options_for(url)

    def ask(request: Request) -> Reply:
        with sdk_errors(openai):
            completion = create(
                model=config.model,
                messages=[
                    {"role": "system", "content": request.stable},
                    {"role": "user", "content": request.varying},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {
                        "name": "reading",
                        "strict": True,
                        "schema": {**request.schema},
                    },
                },
                **options,
            )
            choice = completion.choices[0]
            ending = "refused" if choice.message.refusal else _BAD_ENDINGS.get(choice.finish_reason)
            return Reply(str(choice.message.content or ""), _tokens(completion.usage), ending)

    return ask


def _tokens(usage: Any) -> Tokens | None:
    """Return the token counts, or None from a server that gives none."""
    try:
        cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
        return Tokens(int(usage.prompt_tokens), int(usage.completion_tokens), int(cached))
    except (AttributeError, TypeError, ValueError):
        return None


def _options_for(url: str) -> dict[str, Any]:
    """Return the options for a host. OpenAI rejects `max_tokens`, and others may need it."""
    new = {"max_completion_tokens": MAX_OUTPUT_TOKENS, "store": False}
    old = {"max_tokens": MAX_OUTPUT_TOKENS}
    if (urlsplit(url).hostname or "").endswith((".openai.com", ".azure.com")):
        return new
    # Local servers and gateways pass over what they do not know.
    return new | old if is_loopback(url) else old
