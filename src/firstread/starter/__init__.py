"""Creating a desk's folder: as a copy of another, or from themes, tickets and examples."""

import json
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from firstread.desk.examples import LABELLED_BY, MODEL, fact_columns, parse_facts
from firstread.desk.folder import DESK_FILE, DeskFolder, read_desk
from firstread.desk.json_schema import SCHEMA_FILE, desk_schema_text
from firstread.desk.schema import DeskSpec
from firstread.desk.source import Source
from firstread.desk.template import blank_desk, desk_file_of
from firstread.desk.unlabelled import UNLABELLED, row_of
from firstread.errors import InputError
from firstread.intake.inputs import Input, Intake
from firstread.labelling.tickets import worth_keeping
from firstread.message import Failure, Message, join_text
from firstread.readers.local.training.cache import DeskCache
from firstread.readers.local.training.encoders import encoder_for
from firstread.starter.labels import (
    LABEL_COLUMNS,
    MOST_LABELS,
    clean_label,
    clean_themes,
    commonest_spellings,
    labelled_rows,
    read_themes,
    spelling_key,
)
from firstread.starter.phrases import mine_phrases
from firstread.tables.rows import Row
from firstread.tables.table import TableOptions
from firstread.util.progress import QUIET, Progress

__all__ = ["blank_spec", "read_themes", "start_desk", "take_in"]

Seeds = Mapping[str, Sequence[str]]
_Rows = list[dict[str, str]]

_FEW_EXAMPLES = 5
_SCHEMA_LINE = f"# yaml-language-server: $schema=./{SCHEMA_FILE}"


def blank_spec() -> DeskSpec:
    return blank_desk(None).spec


def take_in(
    inputs: Iterable[Input], options: TableOptions, progress: Progress = QUIET
) -> Iterator[Message | Failure]:
    """Read tickets as `route` does, before there is a desk."""
    now = datetime.now(UTC).replace(microsecond=0)
    return Intake(blank_spec(), now, options, progress=progress).from_any(inputs)


def start_desk(
    folder: Path,
    *,
    like: str | None = None,
    examples: Path | _Rows | None = None,
    themes: Path | Mapping[str, str] | None = None,
    tickets: Iterable[Message | Failure] | None = None,
    seeds: Seeds | None = None,
    vectors: Path | None = None,
    options: TableOptions | None = None,
    progress: Progress = QUIET,
) -> DeskFolder:
    """Create a desk in `folder`, and return it.

    Each of the `themes`, and each label of the `examples`, becomes a theme and a queue. With
    neither, themes are proposed from the unlabelled `tickets`. Otherwise the desk `like` is
    copied, with any examples and tickets added.

    Examples that are given as rows must be masked already, and are kept as they are.
    `seeds` are tickets that a model found typical of each theme. `vectors` is a Pool's cache.
    """
    options = options or TableOptions()
    for place in (folder, *folder.parents):
        if place.exists() and not place.is_dir():
            raise InputError(f"{place} is a file; name a new folder")
    if (folder / DESK_FILE).exists():
        raise InputError(f"{folder} already holds a desk; name a new folder")
    if like and themes is not None:
        raise InputError("a copy has its original's themes; leave out --from or --themes")
    named = _named(themes, options)
    # Built aside, so that a failure leaves nothing half made.
    with TemporaryDirectory() as scratch:
        (draft := Path(scratch, "desk")).mkdir()
        vectors = vectors or Path(scratch, "vectors")
        kept = [] if tickets is None else worth_keeping(tickets, progress)
        if like or not (examples or named or kept):
            original = read_desk(like or "payments")
            _copy_tree(original.path, draft)
            if isinstance(examples, Path):
                _add_examples(original, draft, examples, options, progress)
            elif examples:
                _write_jsonl(_unused(draft, "examples-own"), examples)
        else:
            texts = [message.text for message in kept]
            if not (examples or named):
                seeds = _proposed(texts, vectors, progress)
                named = dict.fromkeys(seeds, "")
            if isinstance(examples, Path):
                examples = _own_examples(examples, named, options, progress)
            _write_new(draft, folder.resolve().name, named, examples or [], seeds or {}, texts)
        if kept:
            _add_unlabelled(draft, kept)
        _add_schema(draft)
        read_desk(draft)
        for entry in draft.iterdir():
            if (folder / entry.name).exists():
                raise InputError(f"{folder / entry.name} already exists; name a new folder")
        _copy_tree(draft, folder)
        if kept:
            _keep_out_of_git(folder)
        desk = read_desk(folder)
        if vectors.is_dir():
            DeskCache(desk).folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _copy_tree(vectors, DeskCache(desk).folder)
    return desk


def _named(themes: Path | Mapping[str, str] | None, options: TableOptions) -> dict[str, str]:
    if themes is None:
        return {}
    return (
        read_themes(themes, options) if isinstance(themes, Path) else clean_themes(themes.items())
    )


def _proposed(texts: Sequence[str], vectors: Path, progress: Progress) -> Seeds:
    from firstread.labelling.pool import Pool

    proposed = Pool(texts, vectors, progress).propose_themes()
    return {theme.name: [texts[row] for row in theme.typical] for theme in proposed}


def _own_examples(
    path: Path, named: Iterable[str], options: TableOptions, progress: Progress
) -> _Rows:
    """Return the table's rows, with each label spelt as its theme is, or else as it mostly is."""

    def label_of(row: Row) -> str:
        return clean_label(row.text("label"))

    if not (rows := list(labelled_rows(path, LABEL_COLUMNS, "label", label_of, options, progress))):
        raise InputError(f"{path} has no row with both a text and a label")
    spelling = commonest_spellings(label for _, label in rows) | commonest_spellings(named)
    if not 2 <= len(spelling) <= MOST_LABELS:
        raise InputError(
            f"{path} needs 2 to {MOST_LABELS} different labels, and has {len(spelling):,};"
            " choose the column with --map label=HEADING"
        )
    examples = [{**cells, "label": spelling[spelling_key(label)]} for cells, label in rows]
    _note_rare(Counter(row["label"] for row in examples if row["label"] not in named), progress)
    return examples


def _write_new(
    draft: Path, name: str, named: Mapping[str, str], rows: _Rows, seeds: Seeds, more: Sequence[str]
) -> None:
    """Write a desk of the themes and the rows' labels. `more` texts show its language too."""
    proposed = [
        {"body": text, "label": clean_label(theme), LABELLED_BY: MODEL}
        for theme, texts in seeds.items()
        for text in texts
    ]
    for file, listed in (("examples.jsonl", rows), ("examples-proposed.jsonl", proposed)):
        if listed:
            _write_jsonl(draft / file, listed)
    labelled = [
        (join_text(row.get("subject", ""), row.get("body", "")), row["label"])
        for row in (*rows, *proposed)
    ]
    others = sorted({label for _, label in labelled} - named.keys(), key=str.casefold)
    themes = {**named, **dict.fromkeys(others, "")}
    texts = [*(text for text, _ in labelled), *more] or [". ".join(map(" ".join, themes.items()))]
    desk_file = desk_file_of(name, themes, mine_phrases(labelled), encoder_for(texts))
    (draft / DESK_FILE).write_text(desk_file, "utf-8")


def _add_unlabelled(draft: Path, messages: Iterable[Message]) -> None:
    _write_jsonl(_unused(draft, UNLABELLED), map(row_of, messages))


def _keep_out_of_git(folder: Path) -> None:
    """Unlabelled tickets must go when their time is up, and nothing is erased from git."""
    with (folder / ".gitignore").open("a", encoding="utf-8") as out:
        out.write("\n" * bool(out.tell()) + f"/{UNLABELLED}*\n")


def _add_schema(draft: Path) -> None:
    (draft / SCHEMA_FILE).write_text(desk_schema_text(), "utf-8")
    if _SCHEMA_LINE not in (text := Source.read(draft / DESK_FILE).text):
        (draft / DESK_FILE).write_text(f"{_SCHEMA_LINE}\n{text}", "utf-8", newline="")


def _copy_tree(source: Path, target: Path) -> None:
    """Copy files without their permissions, since an installed desk may be read-only."""
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        if entry.is_file():
            shutil.copyfile(entry, target / entry.name)
        elif not entry.name.startswith((".", "__")):
            _copy_tree(entry, target / entry.name)


def _add_examples(
    original: DeskFolder, draft: Path, path: Path, options: TableOptions, progress: Progress
) -> None:
    spec = original.spec

    def facts_of(row: Row) -> Mapping[str, object]:
        return parse_facts(spec, row.cells)

    found = labelled_rows(path, fact_columns(spec), spec.main_fact, facts_of, options, progress)
    if not (rows := [{**text, **facts} for text, facts in found]):
        raise InputError(
            f"no row of {path} has a {spec.main_fact} that the {spec.name} desk knows;"
            " leave out --from to make a desk of your own labels"
        )
    _write_jsonl(_unused(draft, "examples-own"), rows)


def _unused(draft: Path, stem: str) -> Path:
    """Return a path for a table. A copy of a copy may already have one of that name."""
    paths = (draft / f"{stem}{f'-{n}' if n > 1 else ''}.jsonl" for n in count(1))
    return next(path for path in paths if not path.exists())


def _note_rare(labels: Counter[str], progress: Progress) -> None:
    """Warn of rare labels. Each is about to become a queue, and may be a typo."""
    if rare := sorted(label for label, seen in labels.items() if seen < _FEW_EXAMPLES):
        listed = ", ".join(rare[:8]) + (", ..." if len(rare) > 8 else "")
        progress.note(
            f"Labels with fewer than {_FEW_EXAMPLES} examples will be read poorly: {listed}"
        )


def _write_jsonl(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as out:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
