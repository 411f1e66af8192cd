"""The files that make up a desk, by their names in its folder, and writing or copying them."""

import io
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from firstread.desk.folder import DESK_FILE, HOME_FILE, DeskFolder
from firstread.tables.table import TABLE_SUFFIXES
from firstread.util.encoding import open_text
from firstread.util.files import atomic_write

# Changed files by name. None deletes one.
Files = Mapping[str, bytes | None]

REVIEWS = "reviews"
# How the names of tables start: those that models are trained on, and those that are looked up.
TRAINING_TABLES = ("examples", "junk", "translations", "asides", "unlabelled")
RECORD_TABLES = ("customers", "history")
# How the name of a scratch folder starts.
SCRATCH = ".draft-"
_MODEL_FILES = ("model/encoder.onnx", "model/multilingual.safetensors", "model/README.md")
_IGNORE_FILE = ".gitignore"
_LONGEST_NAME_BYTES = 200


def is_versioned(name: str) -> bool:
    """Return whether a file is part of a version, and so comes back when that is restored."""
    return name in (DESK_FILE, *_MODEL_FILES) or is_table(name, TRAINING_TABLES)


def is_record(name: str) -> bool:
    """Return whether a file stays as it is when an earlier version is restored."""
    if not name.startswith(f"{REVIEWS}/"):
        return name == _IGNORE_FILE or is_table(name, RECORD_TABLES)
    parts = name.split("/")[1:]
    return parts == [_IGNORE_FILE] or (parts[0] != "bad-lines" and all(map(_is_plain, parts)))


def is_table(name: str, kinds: tuple[str, ...]) -> bool:
    is_of_kind = name.startswith(kinds) and _is_plain(name)
    return is_of_kind and PurePosixPath(name).suffix.lower() in TABLE_SUFFIXES


def _is_plain(part: str) -> bool:
    """Return whether this names a file that is not hidden, and has no folder in it."""
    if not part.isprintable() or part.startswith(".") or {"/", "\\"} & {*part}:
        return False
    return 0 < len(part.encode()) <= _LONGEST_NAME_BYTES


def list_files(desk_file: Path) -> dict[str, Path]:
    """Return the desk's files by name. The desk file is "desk.yaml", whatever it is called."""
    folder = desk_file.parent
    found = (*folder.glob("*"), *folder.glob("model/*"), *folder.glob(f"{REVIEWS}/**/*"))
    named = {path.relative_to(folder).as_posix(): path for path in found} | {DESK_FILE: desk_file}
    return {
        name: path
        for name, path in sorted(named.items())
        if (is_versioned(name) or is_record(name)) and path.is_file()
    }


def write_files(desk_file: Path, files: Files) -> None:
    """Replace each file in one step, the desk file last. Links are followed, and modes are kept."""
    for name in sorted(files, key=lambda name: name == DESK_FILE):
        path = desk_file if name == DESK_FILE else desk_file.parent / name
        if (content := files[name]) is None:
            path.unlink(missing_ok=True)
            continue
        with atomic_write(path.resolve()) as out:
            if path.exists():
                shutil.copymode(path, out.name)
            out.write(content)


@contextmanager
def scratch_copy(desk: DeskFolder, files: Files, inside: Path) -> Iterator[Path]:
    """Yield the desk file of a temporary copy that has these changes.

    Its other files may be hard links to the desk's, so replace them, and never write into one.
    """
    with TemporaryDirectory(prefix=SCRATCH, dir=inside) as scratch:
        for name, path in list_files(desk.source.path).items():
            if name not in files:
                link_or_copy(path, Path(scratch, name))
        write_files(Path(scratch, DESK_FILE), files)
        set_home(Path(scratch), desk.home)
        yield Path(scratch, DESK_FILE)


def set_home(copy: Path, home: Path) -> None:
    """Note in a copy of a desk which folder it stands for."""
    with atomic_write(copy / HOME_FILE) as out:
        out.write(os.fsencode(home.absolute()))


def link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        target.hardlink_to(source.resolve())
    except OSError:
        with source.open("rb") as original, atomic_write(target) as out:
            shutil.copyfileobj(original, out)


def encoded_like(original: bytes, text: str) -> bytes:
    """Encode `text` with the original's line ends and, if it fits, the original's encoding."""
    encoding = open_text(io.BytesIO(original)).encoding
    written = original.decode(encoding, "replace")
    if 2 * written.count("\r\n") > written.count("\n"):
        text = text.replace("\n", "\r\n")
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        return text.encode()
