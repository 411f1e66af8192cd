"""A lead's labels: the next ticket to label, an answer or a skip, and undoing one."""

from django.db.models import QuerySet
from django.utils import timezone

from firstread.errors import InputError
from firstread.server.db.locks import write_transaction
from firstread.server.setup.models import Setup, SetupTheme, SetupTicket


def unanswered() -> QuerySet[SetupTicket]:
    return SetupTicket.objects.filter(theme=None, answered_at=None)


def suggested() -> QuerySet[SetupTicket]:
    """Return the tickets that wait to be labelled, in turn."""
    return unanswered().exclude(turn=None).order_by("turn")


def labelled_by_llm() -> QuerySet[SetupTicket]:
    """Return the tickets whose only label is an LLM's."""
    by_llm = SetupTicket.objects.filter(theme=None, guessed_by=SetupTicket.GuessedBy.LLM)
    return by_llm.exclude(guess=None)


def last_answer(by: str) -> SetupTicket | None:
    answered = SetupTicket.objects.filter(answered_by=by).exclude(answered_at=None)
    return answered.select_related("theme").order_by("answered_at").last()


@write_transaction()
def answer(number: int, theme: SetupTheme | None, by: str) -> None:
    """Label a ticket, or with no theme skip it."""
    ticket = SetupTicket.objects.filter(pk=number, came_labelled=False)
    if not ticket.update(theme=theme, answered_at=timezone.now(), answered_by=by):
        raise InputError("That ticket is no longer here.")
    Setup.changed()


@write_transaction()
def undo(by: str) -> SetupTicket:
    """Take back a person's latest label or skip, and return its ticket."""
    if not (ticket := last_answer(by)):
        raise InputError("There is nothing to undo.")
    SetupTicket.objects.filter(pk=ticket.pk).update(theme=None, answered_at=None)
    Setup.changed()
    return ticket


@write_transaction()
def forget_llm_labels() -> None:
    """Stop the LLM, and delete what it labelled."""
    by_llm = SetupTicket.objects.filter(guessed_by=SetupTicket.GuessedBy.LLM)
    by_llm.update(guess=None, guessed_by="")
    Setup.changed(left_for_llm=0)
