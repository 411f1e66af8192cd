"""The `llm` reader: an LLM reads every ticket."""

from collections.abc import Callable, Sequence
from typing import Any

from firstread.desk.schema import DeskSpec
from firstread.errors import FirstreadError, InputError
from firstread.llm.client import Answer, Client, Question
from firstread.message import Failure, Message
from firstread.readers.llm.prompt import Prompter
from firstread.readers.llm.replies import json_object, reading_fields
from firstread.reading import Reading

# A ticket is never cut to fit, because the sentence that decides it may be anywhere.
MAX_CHARACTERS = 60_000


class LlmReader:
    name = "llm"

    def __init__(self, spec: DeskSpec, prompter: Prompter, client: Client) -> None:
        self.spec, self.prompter, self.client = spec, prompter, client

    def read(self, messages: Sequence[Message]) -> list[Reading | Failure]:
        answers = self.ask(messages, self.question)
        return [self.result(*pair) for pair in zip(messages, answers, strict=True)]

    def ask(
        self, messages: Sequence[Message], question: Callable[[Message], Question]
    ) -> list[Answer | FirstreadError]:
        """Ask `question` of each message. One that is too long gets an error, and is not sent."""
        asked = [message for message in messages if len(message.text) <= MAX_CHARACTERS]
        answers = iter(self.client.ask([question(message) for message in asked]))
        too_long = InputError(f"the text is past its limit of {MAX_CHARACTERS:,} characters")
        return [next(answers) if len(m.text) <= MAX_CHARACTERS else too_long for m in messages]

    def question(self, message: Message) -> Question:
        return Question(
            (self.spec.version, self.prompter.instructions, message.text),
            lambda: self.prompter.prompt(message.text).request,
            lambda reply: reading_fields(self.spec, json_object(reply)),
        )

    def result(self, message: Message, answer: Answer | FirstreadError) -> Reading | Failure:
        if isinstance(answer, FirstreadError):
            return Failure(message.id, message.origin, f"the LLM did not read it: {answer}")
        fields: dict[str, Any] = answer.fields
        facts = {name: fields[name] for name in self.spec.facts}
        model = self.client.config.model
        return Reading(facts, float(fields["confidence"]), self.name, model, call=answer.call)
