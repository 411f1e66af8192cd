"""How long work tells its caller what is going on."""

from firstread.errors import InputError


class Progress:
    """Hears about long work, and ignores it. Subclass it to show something."""

    def start(self, task: str, total: int | None = None) -> None:
        """A task begins, and the one before it is over."""

    def advance(self, steps: int = 1) -> None:
        """Some of the current task is done."""

    def finish(self) -> None:
        """The last task is over, and results are about to be printed."""

    def note(self, sentence: str) -> None:
        """Something happened that the operator should know about."""

    def skipped(self, problem: str) -> None:
        """A row of the history or the customer list cannot be used. Return to go on without it."""
        raise InputError(problem)


QUIET = Progress()
