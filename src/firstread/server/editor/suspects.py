"""Looking for mislabelled examples, in a job, since it means training."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from firstread.desk.examples import read_examples
from firstread.desk.folder import DeskFolder
from firstread.errors import FirstreadError, InputError, format_value
from firstread.server.db.locks import write_transaction
from firstread.server.db.models import Setting
from firstread.server.desks import publishing
from firstread.server.editor.drafts import Workspace
from firstread.server.editor.example_tables import rows_of
from firstread.server.editor.examples import Listed, list_examples
from firstread.server.editor.models import Suspect
from firstread.util.progress import QUIET

# Empty before the first check. Then "wanted", the number of the version checked, or an error.
_STATE, _WANTED = "label_check", "wanted"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Check:
    is_running: bool
    version: int | None
    problem: str


def last_check() -> Check:
    state = Setting.get(_STATE) or ""
    if state.isdigit():
        return Check(False, int(state), "")
    return Check(state == _WANTED, None, "" if state == _WANTED else state)


def ask_for_check() -> None:
    Setting.put(_STATE, _WANTED)


def dismiss(key: str) -> None:
    Suspect.objects.filter(key=key).update(is_dismissed=True)


def waiting(desk: Workspace) -> list[tuple[Listed, Suspect]]:
    """Return the suspects that nobody has dealt with, the surest first."""
    suspects = {each.key: each for each in Suspect.objects.filter(is_dismissed=False)}
    found = [
        (example, suspect)
        for example in list_examples(desk)
        if (suspect := suspects.get(example.row.key))
        and not example.change
        and suspect.labelled == example.row.label
    ]
    return sorted(found, key=lambda pair: -(pair[1].probability or 1))


def check_labels_when_asked() -> None:
    if Setting.get(_STATE) != _WANTED:
        return
    latest = publishing.latest()
    try:
        found = {each.key: each for each in _find(publishing.desk_of(latest))}
    except Exception as error:
        # Trying again would train again, and fail again.
        if not isinstance(error, FirstreadError):
            _log.exception("The check of the examples' labels failed.")
        cause = error if isinstance(error, InputError) else "the examples could not be trained on"
        Setting.put(_STATE, f"The labels were not checked: {cause}.")
        return
    with write_transaction():
        dismissed = set(Suspect.objects.filter(is_dismissed=True).values_list("key", "labelled"))
        for each in found.values():
            each.is_dismissed = (each.key, each.labelled) in dismissed
        Suspect.objects.filter(is_dismissed=False).delete()
        Suspect.objects.bulk_create(
            found.values(),
            update_conflicts=True,
            unique_fields=["key"],
            update_fields=["labelled", "likelier", "probability", "is_dismissed"],
        )
        Setting.put(_STATE, str(latest.number))


def _find(desk: DeskFolder) -> Iterator[Suspect]:
    """Read each example with a model that has not seen it.

    That model has words alone: a tuned encoder has seen the labels, and would agree with them.
    """
    from firstread.readers.local.training.asides import read_asides
    from firstread.readers.local.training.fit import fit_model
    from firstread.readers.local.training.report import report_of

    spec, rows = desk.spec, {f"{row.table}:{row.place}": row for row in rows_of(desk)}
    if not (examples := read_examples(desk)):
        raise InputError("the published desk has no examples")
    fitted = fit_model(spec, examples, read_asides(desk), {}, QUIET, thorough=True)
    report = report_of(spec, examples, *fitted)
    if report.unmeasured and not report.conflicts:
        raise InputError(report.unmeasured)
    for conflict in report.conflicts:
        for origin, label in conflict.labels.items():
            other = next(each for each in conflict.labels.values() if each != label)
            if row := rows.get(origin):
                yield Suspect(row.key, row.label, format_value(other))
    for each in report.suspects:
        if each.fact == spec.main_fact and each.read is not None and (row := rows.get(each.origin)):
            yield Suspect(row.key, row.label, format_value(each.read), each.chance)
