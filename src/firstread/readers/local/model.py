"""A trained model and its file: plain arrays, never a pickle. The arrays' names are fixed."""

import enum
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from firstread.encoders.encoder import Style
from firstread.readers.local.heads import Heads, VectorModel
from firstread.readers.local.word_model import Floats, Lexicon, WordModel


class Source(enum.IntEnum):
    """What gives scores."""

    WORDS = 0
    ENCODER = 1
    MULTILINGUAL = 2


class Stage(enum.IntEnum):
    """Which scores a prediction is made from. Each stage has its own calibration."""

    WORDS = 0
    WORDS_AND_ENCODER = 1
    ENCODER = 2
    WORDS_AND_MULTILINGUAL = 3
    MULTILINGUAL = 4

    @property
    def sources(self) -> list[Source]:
        return [Source[name] for name in self.name.split("_AND_")]


# The start of the names of each encoder's arrays.
_PREFIXES = {Source.ENCODER: "vector_", Source.MULTILINGUAL: "multilingual_"}
_VECTOR_ARRAYS = "weights", "bias", "anchors", "direct", "inner"


@dataclass(frozen=True)
class Model:
    heads: Heads
    words: WordModel
    vectors: Mapping[Source, VectorModel]
    scales: Floats
    """The factors that turn scores into log-odds, by stage, source and column."""
    off_topic_above: tuple[float, ...]
    """By stage."""
    languages: tuple[str, ...]
    """Those that the examples are in."""
    other_than_english: Stage = Stage.WORDS_AND_ENCODER
    """The stage that reads the rest of `languages`."""
    note: str | None = None
    """Why the model is not the one that the desk asks for, if it is not."""
    asides: WordModel | None = None
    """Scores the sentences that a digest leaves out."""
    layout: Floats | None = None
    """A spam model's weights for what a text looks like."""

    def probabilities(self, stage: Stage, scores: Mapping[Source, Floats]) -> Floats:
        """Return calibrated probabilities from the scores of a stage's sources."""
        scales = self.scales[stage]
        first, *rest = (scales[source] * each for source, each in scores.items())
        return self.heads.probabilities(sum(rest, first))

    @cached_property
    def version(self) -> str:
        """It stays the same when other languages are learnt, as every other reading does."""
        scales = self.scales[: Stage.WORDS_AND_MULTILINGUAL, : Source.MULTILINGUAL]
        return hashlib.sha256(self.words.bias.tobytes() + scales.tobytes()).hexdigest()[:12]

    def save(self, out: BinaryIO) -> None:
        about: dict[str, object] = {
            "heads": {head.name: head.values for head in self.heads},
            "off_topic_above": self.off_topic_above,
            "languages": self.languages,
            "other_than_english": self.other_than_english,
            "note": self.note,
        }
        arrays: dict[str, Any] = {"scales": self.scales, "layout": self.layout}
        for prefix, words in (("", self.words), ("digest_", self.asides)):
            if words:
                lexicon = words.lexicon
                about[prefix + "lexicon"] = {"unseen": lexicon.unseen, "opening": lexicon.opening}
                arrays |= {prefix + "hashes": lexicon.hashes, prefix + "rarity": lexicon.idf}
                arrays |= {prefix + "weights": words.weights, prefix + "bias": words.bias}
        for source, vectors in self.vectors.items():
            prefix = _PREFIXES[source]
            about[prefix + "style"] = vectors.style
            about[prefix + "encoder"] = {"tokens": vectors.tokens, "stamp": vectors.stamp}
            arrays |= {prefix + name: getattr(vectors, name) for name in _VECTOR_ARRAYS}
        present = {name: array for name, array in arrays.items() if array is not None}
        np.savez(out, allow_pickle=False, about=np.array(json.dumps(about)), **present)

    @classmethod
    def load(cls, path: Path) -> "Model":
        """Read a model. What version 0.1.0 did not write gets the value that it used."""
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
            about = json.loads(file["about"].item())

            def words(prefix: str) -> WordModel:
                arrays = file[prefix + "hashes"], file[prefix + "rarity"]
                lexicon = Lexicon(*arrays, **about.get(prefix + "lexicon", {}))
                return WordModel(lexicon, file[prefix + "weights"], file[prefix + "bias"])

            vectors = {
                source: VectorModel(
                    file[prefix + "weights"],
                    file[prefix + "bias"],
                    file.get(prefix + "anchors"),
                    file.get(prefix + "direct"),
                    file.get(prefix + "inner"),
                    Style(*about.get(prefix + "style", ())),
                    **about.get(prefix + "encoder", {}),
                )
                for source, prefix in _PREFIXES.items()
                if prefix + "bias" in file
            }
            return cls(
                Heads(about["heads"]),
                words(""),
                vectors,
                file["scales"],
                tuple(np.broadcast_to(about["off_topic_above"], len(Stage)).tolist()),
                tuple(about["languages"]),
                Stage(about.get("other_than_english", Stage.WORDS_AND_ENCODER)),
                about["note"],
                words("digest_") if "digest_bias" in file else None,
                file.get("layout"),
            )
