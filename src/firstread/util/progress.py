"""The callbacks through which long work reports its progress."""

from firstread.errors import InputError


class Progress:
    """Receives progress reports and shows nothing. Subclass it to show them."""

    def start(self, task: str, total: int | None = None) -> None:
        """A task begins, and the one before it is over."""

    def advance(self, steps: int = 1) -> None:
        """Some of the current task is done."""

    def finish(self) -> None:
        """The last task is over, and results are about to be printed."""

    def note(self, sentence: str) -> None:
        """Something happened that the operator should know about."""

    def skipped(self, problem: str) -> None:
        """Report an unusable row. This raises; override it to go on without the row."""
        raise InputError(problem)


QUIET = Progress()
