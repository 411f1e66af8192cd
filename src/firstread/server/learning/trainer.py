"""Training a new reader or spam filter from the store, and testing it against the one in use."""

from dataclasses import asdict
from functools import partial

from firstread.desk.examples import read_examples
from firstread.errors import FirstreadError
from firstread.intake.spam.filter import SpamFilter
from firstread.intake.spam.model import open_spam_model
from firstread.readers.local.model import Model
from firstread.readers.local.training.challenger import TooFewError, run_challenge, split_confirmed
from firstread.readers.registry import Readers
from firstread.server.desks.live import live
from firstread.server.desks.models import LearnedReader
from firstread.server.desks.readers import ServedTrainer, learned_folder, load_learned
from firstread.server.desks.served import Served
from firstread.server.learning.examples import confirmations, labelled_messages
from firstread.server.learning.services import (
    adopt_or_reject,
    end_attempt,
    record_examples,
    recorded_attempt,
)
from firstread.server.tickets.models import StoredMessage
from firstread.util.progress import Progress

Verdict = StoredMessage.Verdict

_TICKETS_FOR_A_SPAM_FILTER = 500


def retrain(kind: str, progress: Progress) -> LearnedReader:
    """Train and test a model, and return the attempt. Call it inside `learning_lock`."""
    if live.problem:
        raise FirstreadError(f"nothing is learnt while the desk is broken:\n{live.problem}")
    served = live.current
    learn = _learn_spam if kind == LearnedReader.Kind.SPAM else _learn_reader
    with recorded_attempt(kind, served.fits) as attempt:
        try:
            learn(attempt, served, progress)
        except TooFewError as error:
            end_attempt(attempt, LearnedReader.Outcome.TOO_FEW, str(error))
    return attempt


def _learn_reader(attempt: LearnedReader, served: Served, progress: Progress) -> None:
    desk, spec = served.folder, served.spec
    champion, model = load_learned(attempt.kind, served.fits) or (None, None)
    own, confirmed = read_examples(desk), confirmations(spec)
    sides = split_confirmed(
        spec, own, confirmed.tickets, set(champion.ticket_numbers if champion else ())
    )
    tickets = [each.number for each in sides.learnt]
    attempt.learnt, attempt.held_out = len(tickets), len(sides.held)
    record_examples(
        attempt, tickets, [pk for number in tickets for pk in confirmed.messages_of[number]]
    )

    store = ServedTrainer(desk, served.fits, progress)
    old = store.reader_of(model) if model else Readers(desk, progress).local
    # The need may have arisen on another machine, and left no trace in this one's cache.
    is_needed = any(map(store.if_multilingual, (model, store.cached_model())))
    train = partial(store.train_on, vectors_in=learned_folder(), multilingual=is_needed)
    result = run_challenge(spec, own, sides, old, train)
    attempt.old_score, attempt.new_score = asdict(result.old), asdict(result.new)
    adopt_or_reject(attempt, result.reader.model, result.objection, champion, served.fits)


def _learn_spam(attempt: LearnedReader, served: Served, progress: Progress) -> None:
    """Train a spam filter, and adopt it unless it holds more real tickets than the old one."""
    from firstread.intake.spam.training import fit_spam_model

    desk, spec = served.folder, served.spec
    if not (rows := list(labelled_messages())):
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
        raise TooFewError("a desk with no examples has no spam filter")

    def held_by(model: Model) -> int:
        return sum(map(bool, map(SpamFilter(spec, model).reason_to_hold, texts)))

    before, after = held_by(old), held_by(new)
    attempt.old_score, attempt.new_score = {"wrongly_held": before}, {"wrongly_held": after}
    objection = "it would hold more real tickets" if after > before else None
    adopt_or_reject(attempt, new, objection, champion, served.fits)
