"""fastText and SetFit as readers, trained on a desk's own examples."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from firstread.desk.examples import Example
from firstread.desk.schema import DeskSpec
from firstread.message import Message
from firstread.reading import Reading, Value
from firstread.util.text import split_words

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SETFIT_STEPS = 800
SETFIT_PAIR_TOKENS = 96

# For each text, each fact's value and its probability.
Answers = list[dict[str, tuple[Value, float]]]


@dataclass(frozen=True)
class Peer:
    name: str
    spec: DeskSpec
    answer: Callable[[list[str]], Answers]

    def read(self, messages: Sequence[Message]) -> list[Reading]:
        return [
            Reading(
                self.spec.unknown_facts | {fact: value for fact, (value, _) in answers.items()},
                min(answers[self.spec.main_fact][1], 1),
                self.name,
            )
            for answers in self.answer([message.text for message in messages])
        ]


def train_fasttext(spec: DeskSpec, examples: Sequence[Example]) -> Peer:
    """A model for each fact, with word pairs and character n-grams."""
    import fasttext

    def line(text: str) -> str:
        return " ".join(split_words(text))

    models = {}
    shuffled = random.Random(0).sample(examples, len(examples))
    with TemporaryDirectory() as scratch:
        for name, fact in spec.facts.items():
            path = Path(scratch, "rows.txt")
            rows = (f"__label__{fact.domain.index(e.facts[name])} {line(e.text)}" for e in shuffled)
            path.write_text("\n".join(rows), "utf-8")
            models[name] = fasttext.train_supervised(
                str(path),
                epoch=50,
                lr=0.7,
                wordNgrams=2,
                minn=3,
                maxn=5,
                dim=50,
                thread=1,
                verbose=0,
            )

    def answer(texts: list[str]) -> Answers:
        answers: Answers = [{} for _ in texts]
        for name, model in models.items():
            labels, probabilities = model.predict([line(text) for text in texts])
            for row, (label,), (probability,) in zip(answers, labels, probabilities, strict=True):
                value = spec.facts[name].domain[int(label.removeprefix("__label__"))]
                row[name] = value, float(probability)
        return answers

    return Peer("fastText", spec, answer)


def train_setfit(spec: DeskSpec, examples: Sequence[Example]) -> Peer:
    """The main fact alone: SetFit tunes an encoder for one label."""
    from setfit import SetFitModel, Trainer, TrainingArguments

    from firstread.readers.local.training.tuning.loop import fastest_precision

    labels = [spec.main.domain.index(example.facts[spec.main_fact]) for example in examples]
    texts = [example.text for example in examples]
    model = SetFitModel.from_pretrained(MINILM, device="cpu")
    with TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            output_dir=scratch,
            max_steps=SETFIT_STEPS,
            num_iterations=1,
            body_learning_rate=1e-4,
            save_strategy="no",
            show_progress_bar=False,
            report_to="none",
        )
        trainer, body = Trainer(model=model, args=arguments), model.model_body
        # Pairs are cut short, or each step is as slow as the longest letter in its batch.
        whole, body.max_seq_length = body.max_seq_length, SETFIT_PAIR_TOKENS
        with fastest_precision():
            trainer.train_embeddings(texts, labels, args=arguments)
        body.max_seq_length = whole
        trainer.train_classifier(texts, labels, args=arguments)
    values = [spec.main.domain[place] for place in model.model_head.classes_]

    def answer(texts: list[str]) -> Answers:
        probabilities = model.predict_proba(texts, as_numpy=True)
        return [{spec.main_fact: (values[row.argmax()], float(row.max()))} for row in probabilities]

    return Peer("SetFit", spec, answer)
