"""What the models do for a lead: propose themes, choose tickets to label, and estimate accuracy."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from django.db.models import F, Max

from firstread.errors import InputError
from firstread.message import Failure, Message
from firstread.readers.registry import Readers
from firstread.server.db.locks import write_transaction
from firstread.server.db.queries import in_chunks
from firstread.server.setup import labels, themes
from firstread.server.setup.desk import bare_desk, unpack_vectors
from firstread.server.setup.models import Setup, SetupTheme, SetupTicket, SetupVectors
from firstread.starter.labels import spelling_key
from firstread.util.progress import QUIET, Progress

if TYPE_CHECKING:
    from firstread.labelling.pool import Pool

GuessedBy = SetupTicket.GuessedBy

# One suggestion in three is drawn at random. Those teach less, but only they measure fairly.
_FEW_WAITING, _DRAWN_AT_ONCE = 8, 4
# Enough of a file's own labels to measure by, and to choose the next tickets by.
_MOST_CAME_LABELLED = 2_000
_ASKED_AT_ONCE, _SURE_ENOUGH = 25, 0.6


@dataclass(frozen=True)
class EncodedTickets:
    """A pool, and the number of the ticket in each of its rows."""

    pool: "Pool"
    numbers: list[int]


class _Encoded:
    """This process's pool, which is kept for as long as the tickets stay the same."""

    def __init__(self) -> None:
        self._key: list[tuple[int, str]] = []
        self._tickets: EncodedTickets | None = None

    def get(self, progress: Progress) -> EncodedTickets | None:
        """Return the tickets, encoded. With none, return None."""
        from firstread.labelling.pool import Pool

        rows = SetupTicket.objects.order_by("digest").values_list("pk", "digest")
        came_labelled = rows.filter(came_labelled=True)[:_MOST_CAME_LABELLED]
        if (key := sorted([*rows.filter(came_labelled=False), *came_labelled])) == self._key:
            return self._tickets
        self.forget()
        texts = dict(SetupTicket.objects.values_list("pk", "text"))
        if key := [each for each in key if each[0] in texts]:
            with TemporaryDirectory() as scratch:
                unpack_vectors(Path(scratch))
                pool = Pool([texts[number] for number, _ in key], Path(scratch), progress)
                _store_vectors(Path(scratch), set(texts))
            self._key, self._tickets = key, EncodedTickets(pool, [number for number, _ in key])
        return self._tickets

    def forget(self) -> None:
        self._key, self._tickets = [], None


encoded = _Encoded()


@write_transaction()
def _store_vectors(folder: Path, numbers: set[int]) -> None:
    SetupVectors.objects.all().delete()
    # Not if a ticket was erased meanwhile.
    if numbers <= set(SetupTicket.objects.values_list("pk", flat=True)):
        setup = Setup.objects.get()
        for path in filter(Path.is_file, folder.iterdir()):
            SetupVectors.objects.create(setup=setup, name=path.name, content=path.read_bytes())


class _Answers:
    """What has been said of the pool's tickets so far, by row and by name, as a pool takes it."""

    def __init__(self, tickets: EncodedTickets) -> None:
        listed = list(SetupTheme.objects.all())
        self.themes = {theme.name: theme.description for theme in listed}
        self.numbers = {theme.name: theme.pk for theme in listed}
        self.labels: dict[int, str] = {}
        self.seeds: dict[str, list[int]] = defaultdict(list)
        self.random_rows: list[int] = []
        self.offered: list[int] = []
        self.guessed: list[int] = []
        names = {theme.pk: theme.name for theme in listed}
        stored = {each.pk: each for each in SetupTicket.objects.defer("cells", "text")}
        rows = {row: stored[n] for row, n in enumerate(tickets.numbers) if n in stored}
        # The order of their digests has nothing to do with what they say.
        shuffled = sorted(rows, key=lambda row: rows[row].digest)
        self.unsampled = [row for row in shuffled if not rows[row].is_random]
        for row, ticket in rows.items():
            if ticket.theme_id in names:
                self.labels[row] = names[ticket.theme_id]
                self.random_rows += [row] * ticket.is_random
                continue
            if ticket.guess_id in names:
                self.seeds[names[ticket.guess_id]].append(row)
            self.guessed += [row] * bool(ticket.guessed_by)
            self.offered += [row] * bool(ticket.answered_at or ticket.turn is not None)


def propose_themes(tickets: EncodedTickets, progress: Progress) -> None:
    """Add a theme for each group of like tickets, with its typical ones as a model's labels."""
    progress.start("Grouping the tickets")
    try:
        proposed = tickets.pool.propose_themes()
    except InputError:
        Setup.objects.update(wants_themes=False)
        raise
    with write_transaction():
        added = themes.add({theme.name: "" for theme in proposed})
        for theme in proposed:
            guess = {"guess": added[spelling_key(theme.name)], "guessed_by": GuessedBy.CLUSTERING}
            for rank, row in enumerate(theme.typical):
                SetupTicket.objects.filter(pk=tickets.numbers[row]).update(rank=rank, **guess)
        Setup.objects.update(wants_themes=False)


def suggest_more(tickets: EncodedTickets) -> None:
    """Top up the tickets that wait to be labelled, so that a lead never waits for the next."""
    if labels.suggested().count() >= _FEW_WAITING or not labels.unanswered().filter(turn=None):
        return
    said = _Answers(tickets)
    done = {*said.labels, *said.offered}
    sample = _next_of_sample(said.unsampled, done)
    drawn = [row for row in sample if row not in done]
    found = tickets.pool.suggest(
        said.themes, said.labels, 2 * _DRAWN_AT_ONCE, seeds=said.seeds, skipped=done, first=drawn
    )
    blind, useful = found[: len(drawn)], found[len(drawn) :]
    mixed = chain.from_iterable(zip_longest(useful[::2], useful[1::2], blind))
    with write_transaction():
        if dict(SetupTheme.objects.values_list("name", "pk")) != said.numbers:
            return
        for rows in in_chunks(sample):
            SetupTicket.objects.filter(pk__in=[tickets.numbers[r] for r in rows]).update(
                is_random=True
            )
        last = SetupTicket.objects.aggregate(last=Max("turn"))["last"] or 0
        for turn, each in enumerate(filter(None, mixed), last + 1):
            labels.unanswered().filter(pk=tickets.numbers[each.row]).update(
                turn=turn, likeliest=[said.numbers[name] for name in each.likeliest]
            )


def _next_of_sample(unsampled: Sequence[int], done: Collection[int]) -> list[int]:
    """Return the next rows of the random sample, of which a few are still to be labelled.

    A row that was suggested for being hard joins when its turn comes. Drawing only from the rest
    would leave the sample easier than the tickets are.
    """
    fresh = [at for at, row in enumerate(unsampled) if row not in done]
    return list(unsampled[: fresh[_DRAWN_AT_ONCE]] if fresh[_DRAWN_AT_ONCE:] else unsampled)


def estimate(tickets: EncodedTickets) -> None:
    """Store how often the reader agrees with a person, on tickets that were drawn at random."""
    said, right, measured = _Answers(tickets), 0, 0
    if said.random_rows:
        rate = tickets.pool.estimate(said.themes, said.labels, said.random_rows, seeds=said.seeds)
        right, measured = rate.count, rate.of
    Setup.objects.update(right=right, measured=measured)


def ask_llm(tickets: EncodedTickets, wanted: int) -> None:
    """Have the LLM label the next few tickets. Raises InputError if it answers for none."""
    said, count = _Answers(tickets), min(wanted, _ASKED_AT_ONCE)
    found = tickets.pool.suggest(
        said.themes, said.labels, count, skipped=said.guessed, seeds=said.seeds
    )
    asked = list(SetupTicket.objects.filter(pk__in=[tickets.numbers[each.row] for each in found]))
    desk = bare_desk(said.themes)
    messages = [Message(str(each.pk), "", each.received, body=each.text) for each in asked]
    readings = Readers(desk, QUIET).get("llm").read(messages)
    if readings and all(isinstance(each, Failure) for each in readings):
        assert isinstance(readings[0], Failure)
        raise InputError(readings[0].cause)
    with write_transaction():
        still_wanted = Setup.objects.filter(left_for_llm__gte=count)
        if not still_wanted.update(left_for_llm=F("left_for_llm") - count if asked else 0):
            return
        numbers = dict(SetupTheme.objects.values_list("name", "pk"))
        for ticket, reading in zip(asked, readings, strict=True):
            guess = None
            if not isinstance(reading, Failure) and reading.confidence >= _SURE_ENOUGH:
                guess = numbers.get(str(reading.facts[desk.spec.main_fact]))
            SetupTicket.objects.filter(pk=ticket.pk).update(guess=guess, guessed_by=GuessedBy.LLM)
