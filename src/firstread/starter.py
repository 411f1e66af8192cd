"""Writing a new desk's folder."""

import json
import re
import shutil
import textwrap
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, pairwise
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from firstread.data import DATA
from firstread.desk.examples import fact_columns, parse_facts
from firstread.desk.folder import DESK_FILE, DeskFolder, read_desk
from firstread.desk.json_schema import SCHEMA_FILE, desk_schema_text
from firstread.desk.source import Source
from firstread.errors import InputError
from firstread.masking import mask
from firstread.tables.columns import Columns, usual
from firstread.tables.rows import Row
from firstread.tables.table import Table, TableOptions
from firstread.util.progress import QUIET, Progress
from firstread.util.text import split_words

# What databases and spreadsheets write in a cell that nobody filled in.
_PLACEHOLDERS = frozenset(("", "null", "nan", "n/a", "\\n", "-", "–", "—"))
_LONGEST_LABEL = 120


def labelled_rows(
    path: Path,
    labels: Mapping[str, Sequence[str]],
    main: str,
    options: TableOptions,
    progress: Progress,
) -> Iterator[tuple[Row, dict[str, str]]]:
    """Each usable row, with its masked text. `labels` are the columns of the desk's facts."""
    columns = Columns(usual("subject", "body") | dict(labels), ("body", main), options.renames)
    unlabelled = 0
    try:
        for row in Table(path, columns, options):
            try:
                row.check()
                text = {name: mask(row.text(name)) for name in ("subject", "body")}
                if not any(text.values()):
                    raise InputError("the row has no text")
                if row.text(main).strip().casefold() in _PLACEHOLDERS:
                    unlabelled += 1
                else:
                    yield row, {name: part for name, part in text.items() if part}
            except InputError as error:
                progress.skipped(f"{path}:{row.place}: {error}")
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}:')}") from None
    if unlabelled:
        progress.note(f"{unlabelled:,} rows of {path.name} have no label, and were left out.")


def label_of(row: Row) -> str:
    """The row's label as a name on one line, fit for a desk file."""
    label = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", row.text("label")).split())
    if not 0 < len(label) <= _LONGEST_LABEL:
        raise InputError(
            f"a label needs 1 to {_LONGEST_LABEL} characters, and this has {len(label):,}"
        )
    return label


def usual_spellings(labels: Sequence[str]) -> dict[str, str]:
    """Labels that differ only in case, spacing or a full stop are one, spelt the commonest way."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for label in labels:
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        spellings[" ".join(re.split(r"[\s_-]+", plain))][label] += 1
    return {label: seen.most_common(1)[0][0] for seen in spellings.values() for label in seen}


_PHRASES_A_LABEL = 40
_LEAST_PRECISION = 0.35
_MOST_WORDS = 300


def mine_phrases(examples: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """For each label, the words and pairs that point to it and together cover the most texts."""
    texts_with: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    everywhere: Counter[str] = Counter()
    for number, (text, label) in enumerate(examples):
        words = [word if word.isalpha() else "" for word in split_words(text)[:_MOST_WORDS]]
        pairs = [f"{first} {second}" for first, second in pairwise(words) if first and second]
        for phrase in dict.fromkeys(filter(None, words + pairs)):
            texts_with[label][phrase].add(number)
            everywhere[phrase] += 1
    return {label: _cover(found, everywhere) for label, found in texts_with.items()}


def _cover(texts_with: dict[str, set[int]], everywhere: Counter[str]) -> list[str]:
    precision = {
        phrase: share
        for phrase, texts in texts_with.items()
        if (share := len(texts) / (everywhere[phrase] + 1)) > _LEAST_PRECISION
    }
    chosen: list[str] = []
    covered: set[int] = set()

    def gain(phrase: str) -> float:
        texts = texts_with[phrase]
        return (len(texts - covered) + len(texts) / 10) * precision[phrase] ** 2

    while precision and len(chosen) < _PHRASES_A_LABEL:
        chosen.append(best := max(precision, key=gain))
        covered |= texts_with[best]
        del precision[best]
    return chosen


MOST_LABELS = 500
_FEW_EXAMPLES = 5
_REFUSAL = "NEEDS_HUMAN_TRIAGE"
_SCHEMA_LINE = f"# yaml-language-server: $schema=./{SCHEMA_FILE}"
_PLAIN_IN_YAML = re.compile(r"(?!(?i:true|false|null)$)[A-Za-z]\w*([ -]\w+)*")


def start_desk(
    folder: Path,
    *,
    like: str | None = None,
    examples: Path | None = None,
    options: TableOptions | None = None,
    progress: Progress = QUIET,
) -> DeskFolder:
    """A copy of the desk `like`, with `examples` added; or, with examples alone, a new desk."""
    options = options or TableOptions()
    for place in (folder, *folder.parents):
        if place.exists() and not place.is_dir():
            raise InputError(f"{place} is a file; name a new folder")
    if (folder / DESK_FILE).exists():
        raise InputError(f"{folder} already holds a desk; name a new folder")
    # Built aside, so that a failure leaves nothing half made.
    with TemporaryDirectory() as scratch:
        draft = Path(scratch)
        if examples and not like:
            _write_from_labels(draft, folder.resolve().name, examples, options, progress)
        else:
            original = read_desk(like or "payments")
            _copy_tree(original.path, draft)
            if examples:
                _add_examples(original, draft, examples, options, progress)
        _add_schema(draft)
        read_desk(draft)
        for entry in draft.iterdir():
            if (folder / entry.name).exists():
                raise InputError(f"{folder / entry.name} already exists; name a new folder")
        _copy_tree(draft, folder)
    return read_desk(folder)


def _add_schema(draft: Path) -> None:
    (draft / SCHEMA_FILE).write_text(desk_schema_text(), "utf-8")
    if _SCHEMA_LINE not in (text := Source.read(draft / DESK_FILE).text):
        (draft / DESK_FILE).write_text(f"{_SCHEMA_LINE}\n{text}", "utf-8", newline="")


def _copy_tree(source: Path, target: Path) -> None:
    """Contents only: an installed desk is read-only, and its copy must not be."""
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        if entry.is_file():
            shutil.copyfile(entry, target / entry.name)
        elif not entry.name.startswith((".", "__")):
            _copy_tree(entry, target / entry.name)


def _add_examples(
    original: DeskFolder, draft: Path, path: Path, options: TableOptions, progress: Progress
) -> None:
    spec, rows = original.spec, []
    for row, text in labelled_rows(path, fact_columns(spec), spec.main_fact, options, progress):
        try:
            rows.append({**text, **parse_facts(spec, row.cells)})
        except InputError as error:
            progress.skipped(f"{path}:{row.place}: {error}")
    if not rows:
        raise InputError(
            f"no row of {path} has a {spec.main_fact} that the {spec.name} desk knows;"
            " leave out --from to make a desk of your own labels"
        )
    # A copy of a copy already has such a file.
    names = (f"examples-own{f'-{n}' if n > 1 else ''}.jsonl" for n in count(1))
    _write_jsonl(next(draft / name for name in names if not (draft / name).exists()), rows)


def _write_from_labels(
    draft: Path, name: str, path: Path, options: TableOptions, progress: Progress
) -> None:
    columns = {"label": (*usual("label")["label"], "queue")}
    rows = []
    for row, text in labelled_rows(path, columns, "label", options, progress):
        try:
            rows.append((text, label_of(row)))
        except InputError as error:
            progress.skipped(f"{path}:{row.place}: {error}")
    if not rows:
        raise InputError(f"{path} has no row with both a text and a label")
    spelling = usual_spellings([label for _, label in rows])
    labels = sorted(set(spelling.values()), key=str.casefold)
    if not 2 <= len(labels) <= MOST_LABELS:
        raise InputError(
            f"{path} needs 2 to {MOST_LABELS} different labels, and has {len(labels):,};"
            " choose the column with --map label=HEADING"
        )
    _note_rare(Counter(spelling[label] for _, label in rows), progress)
    _write_jsonl(draft / "examples.jsonl", ({**t, "label": spelling[label]} for t, label in rows))
    phrases = mine_phrases((" ".join(t.values()), spelling[label]) for t, label in rows)
    queued = [_scalar(label) for label in labels if label != _REFUSAL]
    template = Template((DATA / "desk-template.yaml").read_text("utf-8"))
    desk_file = template.substitute(
        name=_scalar(name or "desk"),
        refusal=_REFUSAL,
        values="\n".join(_value(label, phrases.get(label, [])) for label in labels),
        queues="\n".join(f"  {label}:" for label in queued),
        rows="\n".join(
            f"      - {{when: {{label: {label}}}, queue: {label}}}"
            for label in map(_scalar, labels)
        ),
    )
    (draft / DESK_FILE).write_text(desk_file, "utf-8")


def _note_rare(labels: Counter[str], progress: Progress) -> None:
    """A rare label is often a slip of the keyboard, and it has just become a queue."""
    if rare := sorted(label for label, seen in labels.items() if seen < _FEW_EXAMPLES):
        listed = ", ".join(rare[:8]) + (", ..." if len(rare) > 8 else "")
        progress.note(
            f"Labels with fewer than {_FEW_EXAMPLES} examples will be read poorly: {listed}"
        )


def _value(label: str, phrases: list[str]) -> str:
    listed = textwrap.fill(
        "phrases: [" + ", ".join(_scalar(phrase).replace(" ", "\0") for phrase in phrases) + "]",
        width=100,
        initial_indent=" " * 8,
        subsequent_indent=" " * 10,
        break_long_words=False,
    )
    return f"      {_scalar(label)}:\n" + listed.replace("\0", " ")


def _scalar(text: str) -> str:
    """JSON's quoting is YAML's too."""
    return text if _PLAIN_IN_YAML.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def _write_jsonl(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as out:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
