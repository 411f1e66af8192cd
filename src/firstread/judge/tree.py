"""The decision tree that learns from the LLM's verdicts: its features, training and storage.

A tree is stored as JSON arrays, so loading one runs no code and needs no scikit-learn.
"""

import hashlib
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Protocol

from firstread.failures.state import State
from firstread.judge.gates import NEGATIONS, content_words
from firstread.judge.judge import QualitativeClaim
from firstread.settings import home
from firstread.util.statistics import Rate
from firstread.util.text import is_letters

# Words are hashed into slots, each shared by hundreds, so the features keep no text.
_CLAIM_SLOTS, _EVIDENCE_SLOTS = 128, 256
# This many features come before the slots.
_SUMMARY_FEATURES = 5

MIN_EXAMPLES = 40
_DEPTH, _SMALLEST_LEAF = 6, 5
_HELD_OUT_PERCENT = 40
_MOST_NEW_WORDS = 0.1
MOST_EXAMPLES = 5_000
MOST_TREES = 50
_SCHEMA = """
CREATE TABLE IF NOT EXISTS lessons (key TEXT PRIMARY KEY, features BLOB, supports INT);
CREATE TABLE IF NOT EXISTS trees (hash TEXT, grown_from TEXT PRIMARY KEY, arrays TEXT)
"""


@dataclass(frozen=True, slots=True)
class TrainingExample:
    """A training example: the features of a claim and its evidence, and the LLM's answer."""

    key: str
    """The claim's `claim_key`, followed by a digest of the evidence."""
    features: bytes
    supports: bool | None

    @classmethod
    def of(cls, claim: QualitativeClaim, supports: bool | None) -> "TrainingExample":
        key = claim_key(claim.text) + _digest(json.dumps(claim.evidence))
        return cls(key, features_of(claim), supports)


def claim_key(claim: str) -> str:
    """Return the prefix of the keys of this claim's training examples."""
    return _digest(claim)


def features_of(claim: QualitativeClaim) -> bytes:
    """Return a byte for each feature: a few summary measures, then the hashed words."""
    claimed, evidence = _words(claim.text), _words(" ".join(claim.evidence))
    claim_denies, evidence_denies = bool(claimed & NEGATIONS), bool(evidence & NEGATIONS)
    summary = [
        claim_denies,
        evidence_denies,
        claim_denies != evidence_denies,
        round(4 * len(claimed & evidence) / max(len(claimed), 1)),
        min(len(claim.evidence), 4),
    ]
    return bytes(summary) + _slots(claimed, _CLAIM_SLOTS) + _slots(evidence, _EVIDENCE_SLOTS)


def _words(text: str) -> set[str]:
    """Return the content words, without the serials and dates that would fill slots at random."""
    return {word for word in content_words(text) if is_letters(word)}


def _slots(words: set[str], count: int) -> bytes:
    filled = {zlib.crc32(word.encode()) % count for word in words}
    return bytes(slot in filled for slot in range(count))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class Leaf:
    """A leaf's answer, and how many of its held-out examples that answer got right."""

    supports: bool
    right: int
    held_out: int
    lowest: list[int]
    highest: list[int]
    """The range of each feature among the examples that the leaf got right."""

    @property
    def precision_lower_bound(self) -> float:
        return (Rate(self.right, self.held_out).interval or (0, 0))[0]

    def is_in_range(self, features: bytes) -> bool:
        """Return whether these features resemble the leaf's examples, so its precision applies."""
        if any(
            not self.lowest[i] <= features[i] <= self.highest[i] for i in range(_SUMMARY_FEATURES)
        ):
            return False
        filled = [i for i in range(_SUMMARY_FEATURES, len(features)) if features[i]]
        return sum(not self.highest[i] for i in filled) <= _MOST_NEW_WORDS * len(filled)


@dataclass(frozen=True)
class Tree:
    feature: list[int]
    threshold: list[float]
    left: list[int]
    right: list[int]
    leaves: dict[str, Leaf]
    """By node number. A leaf with no usable answer is left out."""

    def node_for(self, features: bytes) -> int:
        node = 0
        while self.left[node] >= 0:
            goes_left = features[self.feature[node]] <= self.threshold[node]
            node = (self.left if goes_left else self.right)[node]
        return node

    def answer(self, features: bytes, precision: float) -> Leaf | None:
        """Return the leaf for these features, if it can be trusted to that precision."""
        leaf = self.leaves.get(str(self.node_for(features)))
        is_sure = leaf and leaf.precision_lower_bound >= precision and leaf.is_in_range(features)
        return leaf if is_sure else None

    def dump(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"), sort_keys=True)

    @classmethod
    def load(cls, dumped: str) -> "Tree":
        arrays = json.loads(dumped)
        return cls(**arrays | {"leaves": {n: Leaf(**leaf) for n, leaf in arrays["leaves"].items()}})


def hash_of(dumped: str) -> str:
    return hashlib.sha256(dumped.encode()).hexdigest()


def train_tree(examples: Sequence[TrainingExample]) -> Tree:
    """Train a tree. The result, and which examples are held out, depend only on the examples."""
    from sklearn.tree import DecisionTreeClassifier

    examples = sorted(examples, key=lambda example: example.key)
    if not (training := [example for example in examples if not _is_held_out(example)]):
        return Tree([-1], [0], [-1], [-1], {})
    model = DecisionTreeClassifier(
        max_depth=_DEPTH, min_samples_leaf=_SMALLEST_LEAF, random_state=0
    )
    nodes = model.fit(
        [list(t.features) for t in training], [str(t.supports) for t in training]
    ).tree_
    arrays = nodes.feature, nodes.threshold, nodes.children_left, nodes.children_right
    feature, threshold, left, right = (array.tolist() for array in arrays)
    tree = Tree(feature, threshold, left, right, {})
    by_node = defaultdict(list)
    for example in examples:
        by_node[tree.node_for(example.features)].append(example)
    tree.leaves.update({str(n): leaf for n, there in by_node.items() if (leaf := _leaf(there))})
    return tree


def _leaf(examples: Sequence[TrainingExample]) -> Leaf | None:
    votes = Counter(example.supports for example in examples if not _is_held_out(example))
    supports = votes.most_common(1)[0][0]
    scores = Rate.among(
        example.supports == supports for example in examples if _is_held_out(example)
    )
    if supports is None or not scores.of:
        return None
    alike = [example.features for example in examples if example.supports == supports]
    columns = list(zip(*alike, strict=True))
    return Leaf(supports, scores.count, scores.of, list(map(min, columns)), list(map(max, columns)))


def _is_held_out(example: TrainingExample) -> bool:
    return zlib.crc32(example.key.encode()) % 100 < _HELD_OUT_PERCENT


class StoredTree(NamedTuple):
    hash: str
    grown_from: str
    """A digest of the training examples."""
    arrays: str


class TreeStore(Protocol):
    """Storage for the newest training examples and trees."""

    def examples(self) -> list[TrainingExample]: ...
    def learn(self, examples: Sequence[TrainingExample]) -> None: ...
    def trees(self) -> list[StoredTree]: ...
    def keep(self, tree: StoredTree) -> None: ...


class HomeTreeStore:
    """The command line's store, a SQLite file in firstread's home. The service has its own."""

    def __init__(self) -> None:
        self._state = State(_SCHEMA, home() / "judge.sqlite3")

    def examples(self) -> list[TrainingExample]:
        with self._state.reading() as db:
            rows = db.execute("SELECT key, features, supports FROM lessons").fetchall()
        return [
            TrainingExample(key, row, None if said is None else bool(said))
            for key, row, said in rows
        ]

    def learn(self, examples: Sequence[TrainingExample]) -> None:
        rows = [(example.key, example.features, example.supports) for example in examples]
        newest = "SELECT rowid FROM lessons ORDER BY rowid DESC LIMIT ?"
        with self._state.transaction() as db:
            db.executemany("REPLACE INTO lessons VALUES (?, ?, ?)", rows)
            db.execute(f"DELETE FROM lessons WHERE rowid NOT IN ({newest})", (MOST_EXAMPLES,))

    def trees(self) -> list[StoredTree]:
        with self._state.reading() as db:
            return [StoredTree(*row) for row in db.execute("SELECT * FROM trees")]

    def keep(self, tree: StoredTree) -> None:
        newest = "SELECT rowid FROM trees ORDER BY rowid DESC LIMIT ?"
        with self._state.transaction() as db:
            db.execute("REPLACE INTO trees VALUES (?, ?, ?)", tree)
            db.execute(f"DELETE FROM trees WHERE rowid NOT IN ({newest})", (MOST_TREES,))
