"""A small decision tree that predicts whether evidence supports a claim. It is plain arrays."""

import hashlib
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Protocol

from firstread.failures.state import State
from firstread.judge.judge import Matter
from firstread.judge.restatements import NEGATIONS, content_words
from firstread.settings import home
from firstread.util.statistics import Rate

# Hundreds of words share each slot.
_CLAIM_SLOTS, _EVIDENCE_SLOTS = 128, 256
MEASURES = 5
"""How many features come before the slots."""


@dataclass(frozen=True, slots=True)
class Lesson:
    """What an LLM made of one claim and its evidence."""

    key: str
    """A digest of the claim, which `claim_key` gives, and then one of the evidence."""
    features: bytes
    supports: bool | None

    @classmethod
    def of(cls, matter: Matter, supports: bool | None) -> "Lesson":
        key = claim_key(matter.claim) + _digest(json.dumps(matter.evidence))
        return cls(key, features_of(matter), supports)


def claim_key(claim: str) -> str:
    return _digest(claim)


def features_of(matter: Matter) -> bytes:
    claim, evidence = _words(matter.claim), _words(" ".join(matter.evidence))
    claim_denies, evidence_denies = bool(claim & NEGATIONS), bool(evidence & NEGATIONS)
    measures = [
        claim_denies,
        evidence_denies,
        claim_denies != evidence_denies,
        round(4 * len(claim & evidence) / max(len(claim), 1)),
        min(len(matter.evidence), 4),
    ]
    return bytes(measures) + _slots(claim, _CLAIM_SLOTS) + _slots(evidence, _EVIDENCE_SLOTS)


def _words(text: str) -> set[str]:
    """Serials and dates would fill the slots by chance."""
    return {word for word in content_words(text) if word.isalpha()}


def _slots(words: set[str], count: int) -> bytes:
    filled = {zlib.crc32(word.encode()) % count for word in words}
    return bytes(slot in filled for slot in range(count))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


FEWEST_LESSONS = 40
_DEPTH, _SMALLEST_LEAF = 6, 5
_HELD_OUT_PERCENT = 40
_MOST_NEW_WORDS = 0.1


@dataclass(frozen=True, slots=True)
class Leaf:
    supports: bool
    right: int
    held_out: int
    lowest: list[int]
    highest: list[int]
    """The range of each feature among the lessons that the leaf got right."""

    @property
    def least_precision(self) -> float:
        return (Rate(self.right, self.held_out).interval or (0, 0))[0]

    def has_seen_the_like(self, features: bytes) -> bool:
        """Held-out precision says nothing of a text that is unlike all the lessons."""
        if any(not self.lowest[i] <= features[i] <= self.highest[i] for i in range(MEASURES)):
            return False
        filled = [i for i in range(MEASURES, len(features)) if features[i]]
        return sum(not self.highest[i] for i in filled) <= _MOST_NEW_WORDS * len(filled)


@dataclass(frozen=True)
class Tree:
    feature: list[int]
    threshold: list[float]
    left: list[int]
    right: list[int]
    leaves: dict[str, Leaf]
    """By node, and only those that have an answer."""

    def node_for(self, features: bytes) -> int:
        node = 0
        while self.left[node] >= 0:
            goes_left = features[self.feature[node]] <= self.threshold[node]
            node = (self.left if goes_left else self.right)[node]
        return node

    def answer(self, features: bytes, precision: float) -> Leaf | None:
        leaf = self.leaves.get(str(self.node_for(features)))
        is_sure = leaf and leaf.least_precision >= precision and leaf.has_seen_the_like(features)
        return leaf if is_sure else None

    def dump(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"), sort_keys=True)

    @classmethod
    def load(cls, dumped: str) -> "Tree":
        arrays = json.loads(dumped)
        return cls(**arrays | {"leaves": {n: Leaf(**leaf) for n, leaf in arrays["leaves"].items()}})


def hash_of(dumped: str) -> str:
    return hashlib.sha256(dumped.encode()).hexdigest()


def grow(lessons: Sequence[Lesson]) -> Tree:
    """The same lessons give the same tree, and a lesson that is held out always is."""
    from sklearn.tree import DecisionTreeClassifier

    lessons = sorted(lessons, key=lambda lesson: lesson.key)
    if not (taught := [lesson for lesson in lessons if not _is_held_out(lesson)]):
        return Tree([-1], [0], [-1], [-1], {})
    model = DecisionTreeClassifier(
        max_depth=_DEPTH, min_samples_leaf=_SMALLEST_LEAF, random_state=0
    )
    nodes = model.fit([list(t.features) for t in taught], [str(t.supports) for t in taught]).tree_
    arrays = nodes.feature, nodes.threshold, nodes.children_left, nodes.children_right
    feature, threshold, left, right = (array.tolist() for array in arrays)
    tree = Tree(feature, threshold, left, right, {})
    by_node = defaultdict(list)
    for lesson in lessons:
        by_node[tree.node_for(lesson.features)].append(lesson)
    tree.leaves.update({str(n): leaf for n, there in by_node.items() if (leaf := _leaf(there))})
    return tree


def _leaf(lessons: Sequence[Lesson]) -> Leaf | None:
    votes = Counter(lesson.supports for lesson in lessons if not _is_held_out(lesson))
    supports = votes.most_common(1)[0][0]
    marks = Rate.among(lesson.supports == supports for lesson in lessons if _is_held_out(lesson))
    if supports is None or not marks.of:
        return None
    alike = [lesson.features for lesson in lessons if lesson.supports == supports]
    columns = list(zip(*alike, strict=True))
    return Leaf(supports, marks.count, marks.of, list(map(min, columns)), list(map(max, columns)))


def _is_held_out(lesson: Lesson) -> bool:
    return zlib.crc32(lesson.key.encode()) % 100 < _HELD_OUT_PERCENT


MOST_LESSONS = 5_000
MOST_TREES = 50

_SCHEMA = """
CREATE TABLE IF NOT EXISTS lessons (key TEXT PRIMARY KEY, features BLOB, supports INT);
CREATE TABLE IF NOT EXISTS trees (hash TEXT, grown_from TEXT PRIMARY KEY, arrays TEXT)
"""


class KeptTree(NamedTuple):
    hash: str
    grown_from: str
    """A digest of the lessons."""
    arrays: str


class Memory(Protocol):
    """It keeps the newest MOST_LESSONS and MOST_TREES. None is grown while one is pinned."""

    def lessons(self) -> list[Lesson]: ...
    def learn(self, lessons: Sequence[Lesson]) -> None: ...
    def trees(self) -> list[KeptTree]: ...
    def keep(self, tree: KeptTree) -> None: ...


class HomeMemory:
    """For the command line. The service has its store."""

    def __init__(self) -> None:
        self._state = State(_SCHEMA, home() / "judge.sqlite3")

    def lessons(self) -> list[Lesson]:
        with self._state.reading() as db:
            rows = db.execute("SELECT key, features, supports FROM lessons").fetchall()
        return [Lesson(key, row, None if said is None else bool(said)) for key, row, said in rows]

    def learn(self, lessons: Sequence[Lesson]) -> None:
        rows = [(lesson.key, lesson.features, lesson.supports) for lesson in lessons]
        newest = "SELECT rowid FROM lessons ORDER BY rowid DESC LIMIT ?"
        with self._state.transaction() as db:
            db.executemany("REPLACE INTO lessons VALUES (?, ?, ?)", rows)
            db.execute(f"DELETE FROM lessons WHERE rowid NOT IN ({newest})", (MOST_LESSONS,))

    def trees(self) -> list[KeptTree]:
        with self._state.reading() as db:
            return [KeptTree(*row) for row in db.execute("SELECT * FROM trees")]

    def keep(self, tree: KeptTree) -> None:
        newest = "SELECT rowid FROM trees ORDER BY rowid DESC LIMIT ?"
        with self._state.transaction() as db:
            db.execute("REPLACE INTO trees VALUES (?, ?, ?)", tree)
            db.execute(f"DELETE FROM trees WHERE rowid NOT IN ({newest})", (MOST_TREES,))
