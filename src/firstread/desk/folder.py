"""Loading a desk from its folder."""

from dataclasses import dataclass
from os import PathLike, fsdecode
from pathlib import Path

from pydantic import ValidationError

from firstread import data
from firstread.desk.references import find_bad_references
from firstread.desk.schema import DeskSpec
from firstread.desk.source import Source
from firstread.desk.validation import schema_mistakes
from firstread.errors import DeskError, Problem
from firstread.tables.table import TABLE_SUFFIXES

DESK_FILE = "desk.yaml"
# In a draft or a stored version, it names the folder that this is a copy of.
HOME_FILE = ".copy-of"


@dataclass(frozen=True)
class DeskFolder:
    """A parsed desk file, and the folder that it is in."""

    spec: DeskSpec
    source: Source

    @property
    def path(self) -> Path:
        return self.source.path.parent

    @property
    def home(self) -> Path:
        """The desk's lasting folder. Its drafts and versions share that one's model cache."""
        note = self.path / HOME_FILE
        return Path(fsdecode(note.read_bytes())) if note.is_file() else self.path

    def tables(self, kind: str) -> list[Path]:
        """Return the tables in the folder whose names start with `kind`, such as "examples"."""
        return sorted(p for p in self.path.glob(f"{kind}*") if p.suffix.lower() in TABLE_SUFFIXES)

    @property
    def is_built_in(self) -> bool:
        return self.path.resolve().parent == data.DESKS.resolve()

    @property
    def read_only_message(self) -> str:
        """What to tell someone who tries to change a built-in desk."""
        copy = f"firstread init DIR --from {self.spec.name}"
        return f"a built-in desk is read-only; copy it with `{copy}`"


def find_desk(desk: str | PathLike[str]) -> Path:
    """Return the desk file of a built-in name or a path. `./payments` is a path, `payments` not."""
    if desk in data.DESK_NAMES:
        return data.DESKS / desk / DESK_FILE
    path = Path(desk).expanduser()
    if path.is_file():
        return path
    if (path / DESK_FILE).is_file():
        return path / DESK_FILE
    found = f"this folder has no {DESK_FILE}" if path.is_dir() else "no such folder"
    cause = f"{found}; name a desk's folder, or one of: {', '.join(data.DESK_NAMES)}"
    raise DeskError([Problem(str(desk), None, cause)])


def read_desk(desk: str | PathLike[str]) -> DeskFolder:
    """Find and parse a desk. Raises DeskError with the mistakes found."""
    return parse_desk(Source.read(find_desk(desk)))


def parse_desk(source: Source) -> DeskFolder:
    """Check a desk file's schema and references, but not what its rules do."""
    try:
        spec = DeskSpec.model_validate(source.parse())
    except ValidationError as error:
        raise DeskError(source.locate(schema_mistakes(error.errors()))) from None
    if mistakes := find_bad_references(spec):
        raise DeskError(source.locate(mistakes))
    return DeskFolder(spec, source)
