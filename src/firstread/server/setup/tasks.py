"""The job that does the slow work of setting up. It starts from what is stored, so can be rerun."""

from firstread.server.setup import services, suggestions, uploads
from firstread.server.setup.models import Setup, SetupTheme
from firstread.server.setup.progress import AbandonedError, StoredProgress, describe_problem


def continue_setup() -> None:
    """Catch up with what the lead has done."""
    if not (setup := Setup.current()):
        suggestions.encoded.forget()
        return
    if setup.publication:
        services.follow_publication(setup, StoredProgress(Setup.objects.all()))
    elif services.is_overtaken(setup):
        services.close()
    elif setup.is_busy:
        _catch_up(setup)


def _catch_up(setup: Setup) -> None:
    # The choice of a built-in desk stops any work on the lead's own.
    unpublished = Setup.objects.filter(publication=None)
    progress = StoredProgress(unpublished)
    try:
        is_finished = _work(setup, progress)
    except AbandonedError:
        return
    except Exception as error:
        stopped = {"going_live_by": "", "left_for_llm": 0, "wants_themes": False, "task": ""}
        unpublished.update(handled=setup.revision, problem=describe_problem(error), **stopped)
        return
    if is_finished:
        unpublished.update(handled=setup.revision, task="")


def _work(setup: Setup, progress: StoredProgress) -> bool:
    """Do one round, and return whether nothing is left."""
    uploads.read_queued()
    # Before going live too, so that the longest part of training shows its progress.
    tickets = suggestions.encoded.get(progress)
    if setup.going_live_by:
        services.publish(setup, progress)
        return False
    if tickets and setup.wants_themes:
        suggestions.propose_themes(tickets, progress)
    if not tickets or SetupTheme.objects.count() < 2:
        Setup.objects.update(measured=0, right=0, left_for_llm=0)
        return True
    progress.start("Choosing what to ask you")
    suggestions.suggest_more(tickets)
    suggestions.estimate(tickets)
    if setup.left_for_llm:
        progress.start("Asking the LLM")
        suggestions.ask_llm(tickets, setup.left_for_llm)
    return not setup.left_for_llm
