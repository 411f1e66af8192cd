"""The beginning and the end of setting up: opening it, going live, and clearing it away."""

from firstread.server.accounts.models import AuditEntry
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.db.scrub import scrub
from firstread.server.desks import publishing
from firstread.server.desks.live import live
from firstread.server.desks.publishing import Publication
from firstread.server.setup.desk import built_desk, check_ready
from firstread.server.setup.models import Setup
from firstread.server.sync.models import StoredMailbox
from firstread.server.tickets.second_readings import read_afresh, unhandled_before
from firstread.tickets.events import SYSTEM
from firstread.util.progress import Progress


def open_setup() -> bool:
    """Offer set-up if the store is empty and has no desk. Return whether it is on offer."""
    if not publishing.is_chosen():
        Setup.objects.get_or_create(pk=1)
    elif (setup := Setup.current()) and is_overtaken(setup):
        close()
    return Setup.objects.exists()


def is_overtaken(setup: Setup) -> bool:
    """Whether the store got its desk in another way: by `--desk`, or an edit to the built-in."""
    is_elsewhere = publishing.is_named() and publishing.latest().source != Publication.Source.SETUP
    return is_elsewhere and not setup.going_live_by


def ask_to_go_live(by: str) -> None:
    check_ready()
    Setup.changed(going_live_by=by, wants_themes=False, left_for_llm=0, task="")


def choose_built_in(name: str, by: str) -> None:
    publication = publishing.publish_desk(name, by=by)
    Setup.changed(going_live_by=by, publication=publication.number, task="")


def publish(setup: Setup, progress: Progress) -> None:
    """Make the desk and publish it. The "desk" job then trains its reader."""
    with built_desk(setup, progress) as folder:
        progress.start("Checking the desk")
        publication = publishing.publish_desk(folder, by=setup.going_live_by)
    Setup.objects.update(publication=publication.number)


def follow_publication(setup: Setup, progress: Progress) -> None:
    """Close set-up once its desk is active. If that failed, give the lead their work back."""
    assert setup.publication
    publication = publishing.history().get(number=setup.publication)
    if publication.state == Publication.State.FAILED:
        with write_transaction():
            Setting.put(publishing.NAMED, "")
            Setup.objects.update(
                going_live_by="",
                publication=None,
                handled=setup.revision,
                problem=publication.problem,
            )
    elif live.follow().number < publication.number:
        progress.start("Teaching the reader")
    else:
        early = unhandled_before(publication.version)
        progress.start("Routing the tickets that came early", len(early))
        for number in early:
            read_afresh(number)
            progress.advance()
        close(setup.going_live_by)


def close(by: str = SYSTEM) -> None:
    """Delete the working copy, and start polling any mailbox that was connected."""
    with write_transaction():
        StoredMailbox.objects.update(is_polled=True)
        if Setup.objects.all().delete()[0]:
            AuditEntry.add(by, "set-up finished")
    scrub(rewrite=False)
