"""The provider for Anthropic's Messages API."""

from typing import Any

import anthropic

from firstread.llm.config import LlmConfig
from firstread.llm.providers.base import (
    MAX_OUTPUT_TOKENS,
    Provider,
    Reply,
    Request,
    client_options,
    sdk_errors,
    without_variables,
)
from firstread.reading import Tokens

_BAD_ENDINGS: dict[str | None, str] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "nonsense",
}


def connect(config: LlmConfig) -> Provider:
    # The SDK adds /v1 itself, but people copy the address with it.
    url = (config.base_url or "https://api.anthropic.com").rstrip("/").removesuffix("/v1")
    with without_variables("ANTHROPIC_"):
        # Its traces can hold the ticket.
        client = anthropic.Anthropic(**client_options(anthropic, config, url), open_telemetry=False)
    # The SDK imports this part on first use, which must not count against the timeout.
    create = client.messages.create

    def ask(request: Request) -> Reply:
        with sdk_errors(anthropic):
            message = create(
                model=config.model,
                max_tokens=MAX_OUTPUT_TOKENS,
                system=[
                    {"type": "text", "text": request.stable, "cache_control": {"type": "ephemeral"}}
                ],
                messages=[{"role": "user", "content": request.varying}],
                output_config={"format": {"type": "json_schema", "schema": {**request.schema}}},
            )
            text = "".join(block.text for block in message.content if block.type == "text")
            return Reply(text, _tokens(message.usage), _BAD_ENDINGS.get(message.stop_reason))

    return ask


def _tokens(usage: Any) -> Tokens | None:
    try:
        read = int(usage.cache_read_input_tokens or 0)
        written = int(usage.cache_creation_input_tokens or 0)
        total = int(usage.input_tokens) + read + written
        return Tokens(total, int(usage.output_tokens), read, written)
    except (AttributeError, TypeError, ValueError):
        return None
