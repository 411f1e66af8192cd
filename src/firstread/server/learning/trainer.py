"""Training a new reader or spam filter from the store, and testing it against the one in use."""

from collections.abc import Sequence
from dataclasses import asdict

from firstread.desk.examples import Example, read_examples
from firstread.errors import FirstreadError
from firstread.intake.spam.filter import SpamFilter
from firstread.intake.spam.model import open_spam_model
from firstread.readers.local.model import Model
from firstread.readers.local.reader import LocalReader
from firstread.readers.local.training.challenger import (
    MIN_NEW_UNLABELLED,
    Confirmed,
    Split,
    TooFewError,
    drift,
    run_challenge,
    split_confirmed,
)
from firstread.readers.local.training.examples import wants_unlabelled
from firstread.server.desks.live import live
from firstread.server.desks.models import LearnedReader
from firstread.server.desks.readers import (
    PAUSED,
    ServedReaders,
    ServedTrainer,
    learned_folder,
    load_learned,
)
from firstread.server.desks.served import Served
from firstread.server.learning.examples import confirmations, labelled_messages, unlabelled_texts
from firstread.server.learning.services import (
    adopt_or_reject,
    end_attempt,
    last_taught,
    needs_replacing,
    record_examples,
    recorded_attempt,
    retire_all,
)
from firstread.server.tickets.models import StoredMessage
from firstread.util.progress import Progress

Verdict = StoredMessage.Verdict

_TICKETS_FOR_A_SPAM_FILTER = 500


def retrain(kind: str, progress: Progress) -> LearnedReader:
    """Train and test a model, and return the attempt. Call it inside `learning_lock`."""
    served = live.current
    if live.problem and not served.fits.can_train(kind):
        raise FirstreadError(f"nothing is learnt while the desk is broken:\n{live.problem}")
    learn = _learn_spam if kind == LearnedReader.Kind.SPAM else _learn_reader
    with recorded_attempt(kind, served) as attempt:
        try:
            learn(attempt, served, progress)
        except TooFewError as error:
            end_attempt(attempt, LearnedReader.Outcome.TOO_FEW, str(error))
    return attempt


def _learn_reader(attempt: LearnedReader, served: Served, progress: Progress) -> None:
    """Test a challenger and, if it wins, adopt a reader that is fitted to the test set too.

    A reader that is lost or out of date is replaced whatever the result. The test then decides
    only whether the new confirmations go into its replacement.
    """
    training = _ReaderTraining(attempt, served, progress)
    sides = training.split()
    is_tested = sides.is_enough or not training.is_replacing
    attempt.held_out = len(sides.held) if is_tested else 0
    training.record(learnt := sides.both)
    reader, objection = training.challenge(sides) if is_tested else (None, None)
    if objection and not training.is_replacing:
        end_attempt(attempt, LearnedReader.Outcome.REJECTED, objection)
        return
    if not is_tested:
        attempt.why = "the last one was out of date or lost, so there was no test"
    elif objection:
        attempt.why = f"the new confirmations were left out, because with them {objection}"
        training.record(learnt := training.accepted())
    if not (learnt or training.unlabelled):
        retire_all(attempt.kind)
        raise TooFewError("nothing is left of what the last one learnt from")
    if sides.held or not reader:
        reader = training.train([*training.own, *(each.example for each in learnt)])
    champion, is_frozen = training.champion, training.is_frozen
    adopt_or_reject(attempt, reader.model, None, champion, served.fits, despite_pause=is_frozen)


class _ReaderTraining:
    """What one attempt at a reader is trained on and tested against."""

    def __init__(self, attempt: LearnedReader, served: Served, progress: Progress) -> None:
        self._attempt, self._served, self._progress = attempt, served, progress
        kind, fits = attempt.kind, served.fits
        self.champion: LearnedReader | None
        self.champion, model = load_learned(kind, fits) or (None, None)
        self.is_replacing = needs_replacing(kind, fits)
        # While learning is paused, the reader still follows the desk, but learns nothing new.
        self.is_frozen = self.is_replacing and PAUSED.is_on(kind)
        taught = filter(None, (self.champion, last_taught(kind, fits)))
        self._seen = {number for row in taught for number in row.ticket_numbers}

        self.own, self._confirmed = read_examples(served.folder), confirmations(served.spec)
        labelled = [*self.own, *(each.example for each in self._confirmed.tickets)]
        is_wanted = wants_unlabelled(served.spec, labelled)
        self.unlabelled = unlabelled_texts(labelled) if is_wanted else {}

        self._trainer = trainer = ServedTrainer(served.folder, fits, progress)
        # The need may have arisen on another machine, and left no trace in this one's cache.
        self._multilingual = any(map(trainer.if_multilingual, (model, trainer.cached_model())))

    def split(self) -> Split:
        """Return the training set and the test set, or raise TooFewError."""
        used = self.champion.message_numbers if self.champion else ()
        is_self_training = len(self.unlabelled.keys() - used) >= MIN_NEW_UNLABELLED
        tickets = self.accepted() if self.is_frozen else self._confirmed.tickets
        allow_few = self.is_replacing or is_self_training
        return split_confirmed(
            self._served.spec, self.own, tickets, self._seen, allow_few=allow_few
        )

    def accepted(self) -> list[Confirmed]:
        return [each for each in self._confirmed.tickets if each.number in self._seen]

    def record(self, learnt: Sequence[Confirmed]) -> None:
        attempt, tickets = self._attempt, [each.number for each in learnt]
        attempt.learnt, attempt.unlabelled = len(tickets), len(self.unlabelled)
        messages = [pk for number in tickets for pk in self._confirmed.messages_of[number]]
        # An unconfirmed ticket is listed by its message alone, so it may yet be a test ticket.
        record_examples(attempt, tickets, [*messages, *self.unlabelled])

    def challenge(self, sides: Split) -> tuple[LocalReader, str | None]:
        """Return the challenger, and why it lost, if it did."""
        served, attempt = self._served, self._attempt
        old = ServedReaders(served.folder, served.fits, self._progress, may_wait=True).local
        result = run_challenge(served.spec, self.own, sides, old, self.train)
        if sides.held:
            attempt.old_score, attempt.new_score = asdict(result.old), asdict(result.new)
        if result.objection or sides.is_enough:
            return result.reader, result.objection
        return result.reader, drift(served.spec, old, result.reader, [*self.unlabelled.values()])

    def train(self, examples: Sequence[Example]) -> LocalReader:
        oldest_first = [*reversed(self.unlabelled.values())]
        return self._trainer.train_on(
            examples, learned_folder(), multilingual=self._multilingual, unlabelled=oldest_first
        )


def _learn_spam(attempt: LearnedReader, served: Served, progress: Progress) -> None:
    """Train a spam filter, and adopt it unless it holds more real tickets than the old one."""
    from firstread.intake.spam.training import fit_spam_model

    desk, spec = served.folder, served.spec
    if not (rows := list(labelled_messages())):
        retire_all(attempt.kind)
        raise TooFewError("no message has been restored or marked as spam")
    restored = {row.message.text: None for row in rows if row.verdict == Verdict.RESTORED}
    marked = {row.message.text: None for row in rows if row.verdict == Verdict.SPAM}
    taught = {row.ticket_id for row in rows if row.ticket_id}
    confirmed = confirmations(spec, _TICKETS_FOR_A_SPAM_FILTER).tickets
    texts = [each.example.text for each in confirmed if each.number not in taught]
    attempt.learnt, attempt.held_out = len(rows), len(texts)
    record_examples(attempt, sorted(taught), [row.pk for row in rows])

    champion, old = load_learned(attempt.kind, served.fits) or (
        None,
        open_spam_model(desk, progress),
    )
    # Where people disagree about a text, it is let in.
    junk = [text for text in marked if text not in restored]
    new = fit_spam_model(desk, progress, list(restored), junk)
    if not (old and new):
        raise TooFewError("a desk that is read by keywords alone has no spam filter")

    def held_by(model: Model) -> int:
        return sum(map(bool, map(SpamFilter(spec, model).reason_to_hold, texts)))

    before, after = held_by(old), held_by(new)
    attempt.old_score, attempt.new_score = {"wrongly_held": before}, {"wrongly_held": after}
    objection = "it would hold more real tickets" if after > before else None
    adopt_or_reject(attempt, new, objection, champion, served.fits)
