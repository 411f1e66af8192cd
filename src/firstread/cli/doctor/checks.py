"""The order of the doctor's checks, and those of the home folder, the desk and its models."""

import shlex
from collections.abc import Iterator
from contextlib import suppress

from firstread.api import check_desk
from firstread.cli.doctor.findings import Finding, fault, guarded, ok, warning
from firstread.cli.doctor.services import check_connectors, check_llm
from firstread.cli.doctor.store import check_folder, check_secrets, check_store, served_desk
from firstread.desk.examples import read_junk
from firstread.desk.folder import DeskFolder, find_desk, read_desk
from firstread.encoders.hub import HubModel
from firstread.encoders.pretrained import Pretrained
from firstread.errors import DeskError, FirstreadError, InputError
from firstread.readers.local.model import Model
from firstread.readers.local.training.encoders import Tuned, main_encoder, multilingual_encoder
from firstread.readers.local.training.trainer import ReaderTrainer, is_trainable
from firstread.settings import Settings, home
from firstread.tables.table import TableOptions
from firstread.tickets.history import Records
from firstread.util.files import ARRAY_FILE_ERRORS
from firstread.util.progress import QUIET, Progress

_MAX_LISTED = 10


def run_checks(desk: str | None, *, offline: bool, progress: Progress) -> dict[str, list[Finding]]:
    """Return each part's findings. With no `desk`, check the one that the store last used."""
    fix_setting = f"Fix the setting, in the environment or in {home() / '.env'}."
    report = {"home": [*guarded(_check_home(), "Fix that file, or set FIRSTREAD_HOME.")]}
    try:
        Settings()
    except (FirstreadError, OSError):
        # Every other check would only say it again.
        return report
    progress.start("Checking the store")
    report["store"] = [*guarded(check_store(), fix_setting)]
    progress.start("Checking the desk")
    desk = desk or served_desk() or "payments"
    report["desk"], folder = [*guarded(check_rules(desk), "Fix that file.")], None
    with suppress(FirstreadError, OSError):
        folder = read_desk(desk)
    if folder:
        report["desk"] += guarded(check_own_files(folder), "Fix that file, or move it away.")
        fix = f"Restore the encoder's files, or fix `reader` in {folder.source.path}."
        report["models"] = [*guarded(check_models(folder), fix)]
    progress.start("Checking the services")
    report["llm"] = [*guarded(check_llm(offline), fix_setting)]
    connectors = check_connectors(folder.spec if folder else None, offline)
    report["connectors"] = [*guarded(connectors, "Fix the file or setting that is named.")]
    return report


def _check_home() -> Iterator[Finding]:
    yield ok(f"FIRSTREAD_HOME is {home()}")
    yield from check_folder(home(), "FIRSTREAD_HOME")
    Settings()
    yield from check_secrets(home() / ".env")


def check_rules(desk: str) -> Iterator[Finding]:
    try:
        find_desk(desk)
    except DeskError as error:
        yield fault(error, "If the desk has moved, run `firstread serve --desk FOLDER` once.")
        return
    if problems := check_desk(desk):
        fix = "Edit each line that is named. `firstread check` on the desk lists them all."
        yield fault(_listed([*map(str, problems)]), fix)
        return
    folder = read_desk(desk)
    place = "which is built in" if folder.is_built_in else f"in {folder.path}"
    yield ok(f"the {folder.spec.name} desk, {place}, is sound")


class _BadRows(Progress):
    def __init__(self) -> None:
        self.problems: list[str] = []

    def skipped(self, problem: str) -> None:
        self.problems.append(problem)


def check_own_files(desk: DeskFolder) -> Iterator[Finding]:
    """Check the customers, history and junk tables in the desk's folder."""
    records = Records(desk, bad := _BadRows())
    records.customers(None, TableOptions())
    records.history(None, TableOptions())
    list(read_junk(desk))
    if bad.problems:
        yield fault(_listed(bad.problems), "Fix each row. Until then it is left out.")


def _listed(problems: list[str]) -> str:
    more = len(problems) - _MAX_LISTED
    return "\n".join(problems[:_MAX_LISTED] + [f"and {more:,} more"] * (more > 0))


def check_models(desk: DeskFolder) -> Iterator[Finding]:
    if not is_trainable(desk):
        fix = f"Put labelled tickets in {desk.path / 'examples.csv'}."
        yield warning("the desk has no examples, so it is read by keywords alone", fix)
        return
    name = desk.path.name if desk.is_built_in else shlex.quote(str(desk.path.resolve()))
    train = f"`firstread train --desk {name}`"
    yield from _check_encoders(desk, train)
    try:
        model = Model.load(ReaderTrainer(desk, QUIET).model_path)
    except (FileNotFoundError, NotADirectoryError):
        yield warning("the reader is not trained yet", f"Run {train}, or first use will.")
    except ARRAY_FILE_ERRORS:
        yield warning("the trained reader is damaged", f"Run {train}, or the next use will.")
    else:
        if model.note:
            yield warning(model.note, f"Run {train} with a network.")
        else:
            yield ok(f"the reader {model.version} is trained on the present examples")


def _check_encoders(desk: DeskFolder, train: str) -> Iterator[Finding]:
    if isinstance(main := main_encoder(desk), Tuned):
        main.open(QUIET)
        yield ok("the tuned encoder is the pinned one, and loads")
    elif main:
        yield _check_pretrained(main, train)
    if other := multilingual_encoder(desk):
        if other.is_ready or other.is_local or not HubModel(other.name).is_well_named:
            yield _check_pretrained(other, train)
        else:
            yield ok(f"{other.name} will be downloaded when a ticket in another language comes")


def _check_pretrained(files: Pretrained, train: str) -> Finding:
    """Open the encoder only if that would download and write nothing."""
    name = files.name
    if not (files.is_local or HubModel(name).is_well_named):
        raise InputError(f"{name!r} is neither a folder nor a name on Hugging Face")
    if files.is_damaged:
        return warning(f"the encoder {name} is damaged", "Its next use makes it again.")
    if files.is_ready:
        files.open(QUIET)
        return ok(f"the encoder {name} loads")
    if files.is_local:
        return warning(f"the encoder {name} is not converted", "Its first use converts it.")
    return warning(f"the encoder {name} is not downloaded", f"Run {train} with a network.")
