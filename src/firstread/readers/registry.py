"""A desk's readers by name, each made when it is first asked for."""

from functools import cached_property
from typing import TYPE_CHECKING

from firstread.desk.examples import read_examples
from firstread.desk.folder import DeskFolder
from firstread.errors import InputError, describe_unknown
from firstread.llm.config import is_configured
from firstread.readers.base import Reader
from firstread.readers.cascade import CascadeReader
from firstread.readers.given import GivenReader
from firstread.readers.keywords import KeywordReader
from firstread.settings import Settings
from firstread.util.progress import Progress

if TYPE_CHECKING:
    from firstread.readers.llm.prompt import Prompter
    from firstread.readers.llm.reader import LlmReader

READER_NAMES = ("local", "keywords", "llm", "cascade", "given")


class Readers:
    def __init__(self, desk: DeskFolder, progress: Progress) -> None:
        self._desk, self._spec, self._progress = desk, desk.spec, progress

    def get(self, name: str | None) -> Reader:
        """Return the named reader. The default is `cascade` if an LLM is set up, else `local`."""
        name = name or ("cascade" if is_configured(self._settings) else "local")
        if name not in READER_NAMES:
            raise InputError(describe_unknown("reader", name, READER_NAMES))
        reader: Reader = getattr(self, name)
        return reader

    @cached_property
    def given(self) -> Reader:
        return GivenReader(self._spec)

    @cached_property
    def keywords(self) -> Reader:
        return KeywordReader(self._spec)

    @cached_property
    def local(self) -> Reader:
        from firstread.readers.local.training.trainer import ReaderTrainer

        if reader := ReaderTrainer(self._desk, self._progress).open():
            return reader
        self._progress.note("This desk has no examples yet, so the keywords reader is used.")
        return self.keywords

    @cached_property
    def llm(self) -> "LlmReader":
        from firstread.llm.client import Client
        from firstread.readers.llm.reader import LlmReader

        return LlmReader(self._spec, self.prompter, Client.from_settings(self._settings))

    @cached_property
    def cascade(self) -> Reader:
        # First, so that a mistake in its settings does not wait for the training.
        second = self.llm
        return CascadeReader(self._spec, self.local, second, self._progress)

    @cached_property
    def prompter(self) -> "Prompter":
        from firstread.readers.llm.prompt import Prompter

        return Prompter(self._spec, lambda: read_examples(self._desk))

    @cached_property
    def _settings(self) -> Settings:
        return Settings()
