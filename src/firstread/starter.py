"""Creating a desk's folder, as a copy of another desk or from a table of labelled tickets."""

import json
import re
import shutil
import textwrap
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, pairwise
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from typing import TypeVar

from firstread.data import DATA, corpus_texts
from firstread.desk.examples import fact_columns, parse_facts
from firstread.desk.folder import DESK_FILE, DeskFolder, read_desk
from firstread.desk.json_schema import SCHEMA_FILE, desk_schema_text
from firstread.desk.layout import inline
from firstread.desk.source import Source
from firstread.encoders import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from firstread.errors import InputError
from firstread.intake.column_notes import noting_columns
from firstread.language.codes import ENGLISH
from firstread.language.detection import is_in_none_of
from firstread.parts.own_words import own_words
from firstread.tables.columns import Columns, with_synonyms
from firstread.tables.rows import Row
from firstread.tables.table import Table, TableOptions
from firstread.util.progress import QUIET, Progress
from firstread.util.text import is_letters, split_words

T = TypeVar("T")

# What databases and spreadsheets write in a cell that nobody filled in.
_PLACEHOLDERS = frozenset(("", "null", "nan", "n/a", "\\n", "-", "–", "—"))
_LONGEST_LABEL = 120

_PHRASES_PER_LABEL = 40
_LEAST_PRECISION = 0.35
# Beside a large label any word is precise, "the" included. So a phrase must also be rare under
# the other labels, and this many times as common under its own.
_MOST_SHARE_ELSEWHERE = 0.1
_LEAST_LIFT = 2
_EVERYDAY_SHARE = 0.015
_MOST_WORDS = 300

_MOST_LABELS = 500
_FEW_EXAMPLES = 5
_REFUSAL = "NEEDS_HUMAN_TRIAGE"
_SCHEMA_LINE = f"# yaml-language-server: $schema=./{SCHEMA_FILE}"


def start_desk(
    folder: Path,
    *,
    like: str | None = None,
    examples: Path | None = None,
    options: TableOptions | None = None,
    progress: Progress = QUIET,
) -> DeskFolder:
    """Create a desk in `folder`, and return it.

    With `examples` alone, each of their labels becomes a theme and a queue. Otherwise the desk
    `like` is copied, with any `examples` added.
    """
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

    found = _labelled_rows(path, fact_columns(spec), spec.main_fact, facts_of, options, progress)
    if not (rows := [{**text, **facts} for text, facts in found]):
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
    columns = {"label": (*with_synonyms("label")["label"], "queue")}
    if not (rows := list(_labelled_rows(path, columns, "label", _label_of, options, progress))):
        raise InputError(f"{path} has no row with both a text and a label")
    spelling = _commonest_spellings([label for _, label in rows])
    labels = sorted(set(spelling.values()), key=str.casefold)
    if not 2 <= len(labels) <= _MOST_LABELS:
        raise InputError(
            f"{path} needs 2 to {_MOST_LABELS} different labels, and has {len(labels):,};"
            " choose the column with --map label=HEADING"
        )
    _note_rare(Counter(spelling[label] for _, label in rows), progress)
    _write_jsonl(draft / "examples.jsonl", ({**t, "label": spelling[label]} for t, label in rows))
    phrases = _mine_phrases((" ".join(t.values()), spelling[label]) for t, label in rows)
    queued = [inline(label) for label in labels if label != _REFUSAL]
    template = Template((DATA / "desk-template.yaml").read_text("utf-8"))
    desk_file = template.substitute(
        name=inline(name or "desk"),
        refusal=_REFUSAL,
        encoder=_encoder_for([" ".join(text.values()) for text, _ in rows]),
        values="\n".join(_value_yaml(label, phrases.get(label, [])) for label in labels),
        queues="\n".join(f"  {label}:" for label in queued),
        rows="\n".join(
            f"      - {{when: {{label: {label}}}, queue: {label}}}" for label in map(inline, labels)
        ),
    )
    (draft / DESK_FILE).write_text(desk_file, "utf-8")


def _encoder_for(texts: Sequence[str]) -> str:
    """Return the English encoder, which is the better one, unless most texts are not English."""
    others = sum(is_in_none_of([ENGLISH], text) for text in texts)
    return MULTILINGUAL_ENCODER if 2 * others > len(texts) else ENGLISH_ENCODER


def _labelled_rows(
    path: Path,
    labels: Mapping[str, Sequence[str]],
    main: str,
    parse: Callable[[Row], T],
    options: TableOptions,
    progress: Progress,
) -> Iterator[tuple[dict[str, str], T]]:
    """Yield each usable row's masked words, and what `parse` makes of the row.

    Boilerplate stays, since examples are cut when they are read, as tickets are.
    `labels` gives the headings of the label columns. A row with nothing in `main` is left out.
    """
    columns = Columns(
        with_synonyms("subject", "body") | dict(labels), ("body", main), options.renames
    )
    unlabelled = 0
    try:
        rows = Table(path, columns, options).noted(path.name, progress)
        for row in noting_columns(rows, path.name, ("subject", "body", main), progress):
            try:
                row.check()
                said = own_words(row.text("subject"), row.text("body"))
                text = {"subject": said.subject, "body": said.uncut_body}
                if not any(text.values()):
                    raise InputError("the row has no text")
                if row.text(main).strip().casefold() in _PLACEHOLDERS:
                    unlabelled += 1
                else:
                    yield {name: part for name, part in text.items() if part}, parse(row)
            except InputError as error:
                progress.skipped(f"{path}:{row.place}: {error}")
    except InputError as error:
        # A row's error that `progress.skipped` raised already names the file.
        if str(error).startswith(f"{path}:"):
            raise
        raise InputError(f"{path}: {error}") from None
    if unlabelled:
        progress.note(f"{unlabelled:,} rows of {path.name} have no label, and were left out.")


def _label_of(row: Row) -> str:
    """Return the row's label on one line, without characters that YAML forbids."""
    label = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", row.text("label")).split())
    if not 0 < len(label) <= _LONGEST_LABEL:
        raise InputError(
            f"a label needs 1 to {_LONGEST_LABEL} characters, and this has {len(label):,}"
        )
    return label


def _commonest_spellings(labels: Sequence[str]) -> dict[str, str]:
    """Map each label to its commonest spelling, ignoring case, spacing and a full stop."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for label in labels:
        plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        spellings[" ".join(re.split(r"[\s_-]+", plain))][label] += 1
    return {label: seen.most_common(1)[0][0] for seen in spellings.values() for label in seen}


def _note_rare(labels: Counter[str], progress: Progress) -> None:
    """Warn of rare labels. Each is about to become a queue, and may be a typo."""
    if rare := sorted(label for label, seen in labels.items() if seen < _FEW_EXAMPLES):
        listed = ", ".join(rare[:8]) + (", ..." if len(rare) > 8 else "")
        progress.note(
            f"Labels with fewer than {_FEW_EXAMPLES} examples will be read poorly: {listed}"
        )


def _mine_phrases(examples: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Return, for each label, the words and word pairs that best predict it."""
    texts_with: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    everywhere: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for number, (text, label) in enumerate(examples):
        sizes[label] += 1
        words = [word if is_letters(word) else "" for word in split_words(text)[:_MOST_WORDS]]
        pairs = [f"{first} {second}" for first, second in pairwise(words) if first and second]
        for phrase in dict.fromkeys(filter(None, words + pairs)):
            texts_with[label][phrase].add(number)
            everywhere[phrase] += 1
    phrases, everyday = {}, _everyday_words("offtopic") & _everyday_words("requests")
    for label, found in texts_with.items():
        own, others = sizes[label], sizes.total() - sizes[label]
        telling = {
            phrase: texts
            for phrase, texts in found.items()
            if not everyday.issuperset(phrase.split())
            and (everywhere[phrase] - len(texts)) / others
            <= min(_MOST_SHARE_ELSEWHERE, len(texts) / own / _LEAST_LIFT)
        }
        phrases[label] = _covering_phrases(telling, everywhere)
    return phrases


def _everyday_words(corpus: str) -> set[str]:
    """Return a corpus's commonest words. In a few rows, chance can tie such a word to a label."""
    texts = corpus_texts(corpus)
    counts = Counter(word for text in texts for word in set(split_words(text)))
    return {word for word, seen in counts.items() if seen >= len(texts) * _EVERYDAY_SHARE}


def _covering_phrases(texts_with: dict[str, set[int]], everywhere: Counter[str]) -> list[str]:
    """Greedily choose precise phrases that together cover the most texts."""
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

    while precision and len(chosen) < _PHRASES_PER_LABEL:
        chosen.append(best := max(precision, key=gain))
        covered |= texts_with[best]
        del precision[best]
    return chosen


def _value_yaml(label: str, phrases: list[str]) -> str:
    listed = textwrap.fill(
        "phrases: [" + ", ".join(inline(phrase).replace(" ", "\0") for phrase in phrases) + "]",
        width=100,
        initial_indent=" " * 8,
        subsequent_indent=" " * 10,
        break_long_words=False,
    )
    return f"      {inline(label)}:\n" + listed.replace("\0", " ")


def _write_jsonl(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as out:
        out.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
