"""The LLM client: concurrent calls that are cached, capped, priced and under the failure budget."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec

from firstread.errors import FirstreadError, InputError
from firstread.failures.alerts import budget_for
from firstread.failures.budget import Budget, with_timeout
from firstread.failures.errors import CallError, NotCalledError, Tier
from firstread.llm.config import LlmConfig, llm_config
from firstread.llm.prices import Prices, prices_of
from firstread.llm.providers.base import Provider, Request
from firstread.llm.usage import UsageLog
from firstread.reading import Call
from firstread.settings import Settings


@dataclass(frozen=True, slots=True)
class Question:
    identity: tuple[str, ...]
    """Everything that the answer depends on, apart from the model. It is the cache's key."""
    request: Callable[[], Request]
    """Built only if the answer is not cached."""
    accept: Callable[[str], dict[str, object]]
    """Parses a reply into values from closed lists, or raises ValueError."""


@dataclass(frozen=True, slots=True)
class Answer:
    fields: dict[str, object]
    call: Call


class Client:
    def __init__(
        self, config: LlmConfig, budget: Budget, usage: UsageLog, prices: Prices | None
    ) -> None:
        self.config, self._budget, self._usage, self._prices = config, budget, usage, prices
        self._has_called = False

    @classmethod
    def from_settings(cls, settings: Settings) -> "Client":
        config = llm_config(settings)
        if not find_spec(name := config.provider):
            raise InputError(f"the {name} provider needs the {name} extra: pip install '.[{name}]'")
        budget = budget_for(f"llm.{name}", config.account, settings)
        return cls(config, budget, UsageLog(), prices_of(config.model))

    def ask(self, questions: Sequence[Question]) -> list[Answer | FirstreadError]:
        """Return an answer for each question, in order, or the error that prevented it."""
        if not questions:
            return []
        keys = [self._key(question) for question in questions]
        try:
            cached = self._budget.guard(lambda: self._usage.cached_answers(keys))
        except FirstreadError as error:
            return [error] * len(questions)
        answers: dict[str, Answer | FirstreadError] = {
            key: Answer(json.loads(call.reply), self._priced(call)) for key, call in cached.items()
        }
        new = {k: q for k, q in zip(keys, questions, strict=True) if k not in answers}
        waiting = [(key, question, question.request()) for key, question in new.items()]
        if waiting and not self._has_called:
            # The first call goes alone, so that a bad key costs one request and not eight.
            self._has_called, first = True, waiting.pop(0)
            answers[first[0]] = self._answer(*first)
        pool = ThreadPoolExecutor(self.config.concurrency, "llm")
        try:
            futures = {job[0]: pool.submit(self._answer, *job) for job in waiting}
            answers |= {key: future.result() for key, future in futures.items()}
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return [answers[key] for key in keys]

    def _answer(self, key: str, question: Question, request: Request) -> Answer | FirstreadError:
        try:
            return self._budget.call(lambda: self._attempt(key, question, request))
        except (CallError, NotCalledError) as error:
            return error

    def _attempt(self, key: str, question: Question, request: Request) -> Answer:
        config, now, provider = self.config, datetime.now(UTC), self._provider
        if not self._usage.take_request(now, config.daily_cap):
            raise NotCalledError(f"today's cap of {config.daily_cap:,} requests has been reached")
        began = time.perf_counter()
        reply = with_timeout(config.timeout_seconds, lambda: provider(request))
        seconds = time.perf_counter() - began
        call = self._priced(Call(config.model, reply.text, seconds, reply.tokens, None))
        self._usage.record(now, call)
        if reply.bad_ending:
            raise CallError(reply.bad_ending, Tier.PERMANENT)
        try:
            fields = question.accept(reply.text)
        except (ValueError, RecursionError):
            raise CallError("nonsense", Tier.PERMANENT, "not the JSON that was asked for") from None
        self._usage.remember(now, key, replace(call, reply=json.dumps(fields)))
        return Answer(fields, call)

    def _priced(self, call: Call) -> Call:
        prices = self._prices
        return replace(call, cost=prices.cost(call.tokens) if prices and call.tokens else None)

    def _key(self, question: Question) -> str:
        config = self.config
        parts = config.provider, config.base_url, config.model, *question.identity
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    @cached_property
    def _provider(self) -> Provider:
        """The adapter, imported late: an SDK loads slowly, and `cascade` may never need it."""
        module = import_module(f"firstread.llm.providers.{self.config.provider}")
        try:
            provider: Provider = module.connect(self.config)
        except Exception as error:
            # Its message may quote a proxy's password.
            cause = f"the client could not be set up ({type(error).__name__})"
            raise NotCalledError(f"{cause}; check the base URL, proxy and certificates") from None
        return provider
