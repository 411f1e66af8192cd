"""A trained model and its file: plain arrays, never a pickle. The arrays' names are fixed."""

import enum
import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np

from firstread.readers.local.heads import Heads, VectorModel
from firstread.readers.local.word_model import Floats, Lexicon, WordModel


class Stage(enum.IntEnum):
    """Which scores a prediction is made from. Each stage has its own calibration."""

    WORDS = 0
    BOTH = 1
    ENCODER = 2


@dataclass(frozen=True)
class Model:
    heads: Heads
    words: WordModel
    vectors: VectorModel | None
    scales: Floats
    """The factors that turn scores into log-odds, by stage, source (words, encoder) and column."""
    off_topic_above: float
    languages: tuple[str, ...]
    note: str | None = None
    """Why the model is not the one that the desk asks for, if it is not."""
    asides: WordModel | None = None
    """Detects sentences that only make demands or give instructions, which are not read."""
    layout: Floats | None = None
    """A spam model's weights for what a text looks like."""

    def probabilities(self, stage: Stage, words: Floats, encoder: Floats | None = None) -> Floats:
        """Return calibrated probabilities from the word model's and the encoder's scores."""
        scores = self.scales[stage, 0] * words
        if encoder is not None:
            scores += self.scales[stage, 1] * encoder
        return self.heads.probabilities(scores)

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.words.bias.tobytes() + self.scales.tobytes()).hexdigest()[:12]

    def save(self, out: BinaryIO) -> None:
        about = {
            "heads": {head.name: head.values for head in self.heads},
            "off_topic_above": self.off_topic_above,
            "languages": self.languages,
            "note": self.note,
        }
        vectors = vars(self.vectors) if self.vectors else {}
        more = {f"vector_{name}": array for name, array in vectors.items() if array is not None}
        if self.asides:
            more |= {"aside_weights": self.asides.weights, "aside_bias": self.asides.bias}
        if self.layout is not None:
            more["layout"] = self.layout
        np.savez(
            out,
            allow_pickle=False,
            about=np.array(json.dumps(about)),
            hashes=self.words.lexicon.hashes,
            rarity=self.words.lexicon.idf,
            weights=self.words.weights,
            bias=self.words.bias,
            scales=self.scales,
            **more,
        )

    @classmethod
    def load(cls, path: Path) -> "Model":
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
            about = json.loads(file["about"].item())
            lexicon = Lexicon(file["hashes"], file["rarity"])
            vectors = {n.removeprefix("vector_"): file[n] for n in file if n.startswith("vector_")}
            return cls(
                Heads(about["heads"]),
                WordModel(lexicon, file["weights"], file["bias"]),
                VectorModel(**vectors) if vectors else None,
                file["scales"],
                about["off_topic_above"],
                tuple(about["languages"]),
                about["note"],
                WordModel(lexicon, file["aside_weights"], file["aside_bias"])
                if "aside_bias" in file
                else None,
                file.get("layout"),
            )
