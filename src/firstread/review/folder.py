"""The files that reviews keep in a desk's folder, and crash-safe writes to the desk file."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from firstread.desk.files import REVIEWS, SCRATCH, Files, encoded_like, scratch_copy, write_files
from firstread.desk.folder import DESK_FILE, DeskFolder, parse_desk, read_desk
from firstread.desk.source import Source
from firstread.errors import InputError
from firstread.review.changes import Change, differing, fingerprints
from firstread.review.drafts import Draft, find_faults
from firstread.review.ledger import LedgerProblems
from firstread.util.files import atomic_write

FOLDER = REVIEWS
LOG = f"{FOLDER}/changes.jsonl"

_LOCK_TIMEOUT_SECONDS = 120


class ChangeLog:
    """The append-only log of changes. It has a line for each status that a change reaches."""

    def __init__(self, desk: Path) -> None:
        self.path = desk / LOG

    def entries(self) -> list[Change]:
        entries = []
        for number, line in enumerate(_read_bytes(self.path).splitlines(), 1):
            try:
                entries += [Change.model_validate_json(line)] if line.strip() else []
            except ValidationError:
                cause = "this is not a change as a review logs it; fix the line or remove it"
                raise InputError(f"{self.path}:{number}: {cause}") from None
        return entries

    def changes(self) -> list[Change]:
        """Return each change at its latest status, oldest first."""
        return list({change.id: change for change in self.entries()}.values())

    def add(self, change: Change) -> None:
        earlier = _read_bytes(self.path).splitlines()
        with atomic_write(self.path) as out:
            out.writelines(line + b"\n" for line in (*earlier, change.model_dump_json().encode()))


class Baseline(BaseModel):
    """Fingerprints of the rules and themes as the last review left them, to detect hand edits."""

    month: str = ""
    blocks: dict[str, str] = {}
    edited: list[str] = []
    """The blocks that it found edited, which a second run for that month must skip too."""

    @classmethod
    def read(cls, desk: Path) -> "Baseline":
        path = desk / FOLDER / "blocks.json"
        try:
            return cls.model_validate_json(_read_bytes(path) or b"{}")
        except ValidationError:
            cause = "this file is damaged; remove it, and no block will count as edited"
            raise InputError(f"{path}: {cause}") from None

    def write(self, desk: Path) -> None:
        with atomic_write(desk / FOLDER / "blocks.json") as out:
            out.write(self.model_dump_json(indent=1).encode() + b"\n")

    def for_review(self, month: str, text: str) -> "Baseline":
        """Return the baseline for a review of `month`, with the blocks edited since this one."""
        now = fingerprints(text)
        edited = differing(self.blocks, now) if self.month else set()
        edited |= set(self.edited) if month <= self.month else set()
        return Baseline(month=max(month, self.month), blocks=now, edited=sorted(edited))

    def after(self, old: str, new: str) -> "Baseline":
        """Return the baseline with a review's own change, but no edit that a person made."""
        was, now = fingerprints(old), fingerprints(new)
        own = differing(was, now) - differing(self.blocks, was)
        blocks = {block: hashed for block, hashed in self.blocks.items() if block not in own}
        return self.model_copy(update={"blocks": blocks | {b: now[b] for b in own if b in now}})


def active_examples_path(desk: Path, id: str | None) -> Path:
    """Return where a change's training examples are while it is applied."""
    return desk / f"examples-review-{id}.jsonl"


def inactive_examples_path(desk: Path, id: str | None) -> Path:
    """Return where a change's training examples are while it waits, or once it is reverted."""
    return desk / FOLDER / "examples" / f"{id}.jsonl"


def write_rows(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    with atomic_write(path) as out:
        for row in rows:
            out.write(json.dumps(row, ensure_ascii=False).encode(errors="replace") + b"\n")


def save_bad_lines(desk: Path, month: str, problems: LedgerProblems) -> Path:
    """Copy a ledger's bad lines to a file named by its content, and return the path."""
    copy = "".join(
        f"# {problems.name} line {number}: {cause}\n{text}\n"
        for number, cause, text in problems.bad_lines
    ).encode(errors="backslashreplace")
    path = desk / FOLDER / "bad-lines" / f"{month}-{hashlib.sha256(copy).hexdigest()[:8]}.txt"
    with atomic_write(path) as out:
        out.write(copy)
    return path


def _read_bytes(path: Path) -> bytes:
    return path.read_bytes().removeprefix(b"\xef\xbb\xbf") if path.exists() else b""


@contextmanager
def locked(folder: DeskFolder) -> Iterator[DeskFolder]:
    """Lock the desk against other reviews, and yield it as it then is."""
    if folder.is_built_in:
        raise InputError(folder.read_only_message)
    if not (folder.path / FOLDER).is_dir():
        # A desk is kept in git, and a bad line may hold a customer's text.
        with atomic_write(folder.path / FOLDER / ".gitignore") as out:
            out.write(b".lock\n.pending.json\nbad-lines/\n")
    try:
        lock = FileLock(folder.path / FOLDER / ".lock").acquire(timeout=_LOCK_TIMEOUT_SECONDS)
    except Timeout:
        raise InputError(f"another review is changing {folder.path}; try again later") from None
    with lock:
        _complete_pending(folder.source.path)
        source = Source.read(folder.source.path)
        yield folder if source == folder.source else parse_desk(source)


@contextmanager
def at_rest(desk_file: Path) -> Iterator[bool]:
    """Yield whether no review is changing the desk, and if so keep any from starting."""
    if not (desk_file.parent / FOLDER).is_dir():
        yield True
        return
    try:
        lock = FileLock(desk_file.parent / FOLDER / ".lock").acquire(blocking=False)
    except OSError as error:
        # No review can change a folder that is read-only.
        yield not isinstance(error, Timeout)
        return
    with lock:
        _complete_pending(desk_file)
        yield True


def commit(old: Source, text: str, change: Change) -> Change:
    """Check the new desk, back up and replace its file, and return the change as it was logged.

    Replacing the file is the commit point. After a crash, the journal lets the next run finish.
    """
    path = old.path
    before = path.read_bytes()
    after = encoded_like(before, text)
    _require_sound(parse_desk(old), {DESK_FILE: after, **moved_examples(path.parent, change)})
    if Source.read(path) != old:
        raise InputError(f"{path} was edited during the review; run it again")
    backup = _back_up(path, before, change).relative_to(path.parent).as_posix()
    change = change.model_copy(update={"backup": backup, "digest": digest(text)})
    with atomic_write(_journal(path)) as out:
        out.write(change.model_dump_json().encode())
    write_files(path, {DESK_FILE: after})
    _complete_pending(path)
    return change


def moved_examples(desk: Path, change: Change) -> Files:
    """Return the changes that put a change's examples where its status wants them."""
    places = inactive_examples_path(desk, change.id), active_examples_path(desk, change.id)
    source, target = places if change.status == "applied" else reversed(places)
    if not source.exists():
        return {}
    # The copy comes first, so that a crash cannot lose them.
    moved = {target: source.read_bytes(), source: None}
    return {path.relative_to(desk).as_posix(): content for path, content in moved.items()}


def _require_sound(desk: DeskFolder, files: Files) -> None:
    with scratch_copy(desk, files, desk.path / FOLDER) as copy:
        faults = find_faults(Draft(desk), Draft(read_desk(copy)), files)
    if problems := faults.fatal or faults.dead_rules or faults.failing_cases:
        raise InputError(f"the desk would fail its check: {problems[0].cause}")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _journal(desk_file: Path) -> Path:
    return desk_file.parent / FOLDER / ".pending.json"


def _complete_pending(desk_file: Path) -> None:
    """Finish the journalled change if its desk file was written, and otherwise drop it."""
    for abandoned in desk_file.parent.glob(f"{FOLDER}/{SCRATCH}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    if not (journal := _journal(desk_file)).exists():
        return
    desk, change = desk_file.parent, Change.model_validate_json(journal.read_bytes())
    old, new = Source.read(desk / str(change.backup)).text, Source.read(desk_file).text
    if new != old:
        write_files(desk_file, moved_examples(desk, change))
        # A revert is a person's edit, so the next review leaves those blocks alone.
        if change.status == "applied" and digest(new) == change.digest:
            Baseline.read(desk).after(old, new).write(desk)
        if ChangeLog(desk).entries()[-1:] != [change]:
            ChangeLog(desk).add(change)
    journal.unlink()


def _back_up(path: Path, content: bytes, change: Change) -> Path:
    stem = f"before-{change.id}" if change.status == "applied" else f"before-revert-{change.id}"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    folders = (path.parent / FOLDER / "backups" / name for name in names)
    backup = next(folder for folder in folders if not folder.exists()) / path.name
    with atomic_write(backup) as out:
        out.write(content)
    return backup
