"""Which version, reader and learned models are active, and making a version active in one step."""

from dataclasses import dataclass

from firstread.desk.schema import DeskSpec
from firstread.server.accounts.models import AuditEntry
from firstread.server.db import is_postgresql
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks.files import REVISION, files_changed, home_file, versioned
from firstread.server.desks.folder import forget_edit
from firstread.server.desks.models import DeskVersion, LearnedReader, Publication
from firstread.server.desks.readers import OWN_PREFIX, Fits, Kind, keep_model_files
from firstread.server.desks.versions import in_use
from firstread.tickets.events import SYSTEM

State = Publication.State

NUMBER, FITS, READER, PROBLEM = "desk_number", "desk_fits", "desk_reader", "desk_problem"


@dataclass(frozen=True, slots=True)
class Activation:
    """The values that identify what is active. Any change makes a different activation."""

    number: int
    fits: str
    reader: str
    learned: tuple[tuple[int, str], ...]
    """Retired ones too, so that a rollback never makes an earlier activation true again."""


@dataclass(frozen=True, slots=True)
class Status:
    """All that a process on PostgreSQL must follow."""

    activation: Activation | None
    problem: str | None
    """Why an edit to the desk's folder was not published."""
    revision: str | None


def read_status() -> Status:
    names = NUMBER, FITS, READER, PROBLEM, REVISION
    values = dict(Setting.objects.filter(name__in=names).values_list("name", "value"))
    activation = None
    if values.keys() >= {NUMBER, FITS, READER}:
        adopted = LearnedReader.objects.filter(outcome=LearnedReader.Outcome.ADOPTED)
        learned = tuple(adopted.order_by("pk").values_list("pk", "retired"))
        activation = Activation(int(values[NUMBER]), values[FITS], values[READER], learned)
    return Status(activation, values.get(PROBLEM) or None, values.get(REVISION))


def activate(publication: Publication, spec: DeskSpec, fits: Fits) -> bool:
    """Put a trained version in service. Return False if it was overtaken, or erased from."""
    names = "{}" if publication.is_built_in else fits.of_every_kind()
    # The names of a built-in desk's models take time to work out, so SQLite does without.
    models = [fits.own_path(kind).name for kind in Kind.values] if is_postgresql() else None
    with write_transaction():
        stored = in_use().filter(pk=publication.pk, state=State.TRAINING).first()
        if not stored or versioned(stored.files) != versioned(publication.files):
            return False
        in_use().filter(pk__lt=stored.pk).update(state=State.REPLACED)
        in_use().filter(pk=stored.pk).update(state=State.ACTIVE)
        DeskVersion.objects.get_or_create(pk=spec.version, defaults={"text": stored.text})
        settings = {
            NUMBER: str(stored.number),
            FITS: names,
            "desk": stored.origin if stored.is_built_in else str(home_file(stored.origin)),
            "desk_version": spec.version,
            # The version ignores the judge section, so its stored text may have an older one.
            "desk_judge": spec.judge.model_dump_json(exclude_defaults=True),
        }
        for name, value in settings.items():
            Setting.put(name, value)
        files_changed()
        if models:
            keep_model_files(OWN_PREFIX, models)
        AuditEntry.add(SYSTEM, "desk served", version=spec.version, number=stored.number)
    return True


@write_transaction()
def fail(publication: Publication, problem: str) -> None:
    """Record why a version could not be made active. The active one stays."""
    if not (stored := in_use().filter(pk=publication.pk, state=State.TRAINING).first()):
        return
    stored.state, stored.problem = State.FAILED, problem
    stored.save(update_fields=["state", "problem"])
    forget_edit(stored)
    files_changed()
    AuditEntry.add(SYSTEM, "desk not published", number=stored.number, version=stored.version)
