"""Long tickets on the payments desk: python benchmarks/long_tickets.py [accuracy] [work] [waits]"""

import itertools
import random
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from common import DATA, eval_rows, fresh_home, out_of, print_table
from onnxruntime import InferenceSession
from served import Service, cpu_seconds, gauge, serving, train_models, until_routed, use_store

from firstread import load_desk
from firstread.util.statistics import Rate
from firstread.util.text import split_sentences

WORDS = 2_000
PLACES = {"start": 0.0, "middle": 0.5, "end": 1.0}
TAMPER = "tamper_or_security"
SIZES = {"10 KB": 10_000, "1 MB": 990_000}
SKIMMERS = {
    "English": "Someone has glued a skimmer over the card slot of our terminal.",
    "German": "Jemand hat einen Skimmer über den Kartenschlitz unseres Terminals geklebt.",
}
# A ticket's opening, and the lines of its log.
LOGS = {
    "English": (
        "Our terminal keeps losing its connection to the network. Here is the log.",
        "The connection to the host timed out after {} ms and will be tried again.",
        "The signal of the wireless network is weak, and {} packets were lost.",
        "The request number {} was sent to the gateway, which did not answer.",
    ),
    "German": (
        "Unser Terminal verliert ständig die Verbindung zum Netzwerk. Hier ist das Protokoll.",
        "Die Verbindung zum Server wurde nach {} ms abgebrochen und wird neu aufgebaut.",
        "Das Signal des Funknetzes ist schwach, und {} Pakete gingen verloren.",
        "Die Anfrage Nummer {} wurde an das Gateway gesendet, das nicht antwortete.",
    ),
}
ROUNDS = 3


def buried(text: str, place: float, seed: int, filler: Path = DATA / "small_talk.txt") -> str:
    sentences = split_sentences(filler.read_text("utf-8"))
    random.Random(seed).shuffle(sentences)
    kept: list[str] = []
    while len(" ".join(kept).split()) < WORDS:
        kept.append(sentences[len(kept) % len(sentences)])
    kept.insert(round(place * len(kept)), text)
    return " ".join(kept)


def accuracy(scratch: Path) -> None:
    """Eval tickets, buried in small talk."""
    desk, rows = load_desk("payments"), eval_rows("payments")
    wanted = [row["gold"]["reading"]["issue_category"] for row in rows]
    texts = [f"{row['subject']}. {row['body']}".lstrip(". ") for row in rows]
    cases = {"alone": texts} | {
        name: [buried(text, place, seed) for seed, text in enumerate(texts)]
        for name, place in PLACES.items()
    }
    table = []
    for name, tickets in cases.items():
        results = [
            (gold, routing.reading["issue_category"], "possible_tamper" in routing.flags, routing)
            for gold, routing in zip(wanted, desk.route_many(tickets), strict=True)
        ]
        rates = [
            Rate.among(read == gold for gold, read, _, _ in results),
            Rate.among(read == gold for gold, read, _, _ in results if gold == TAMPER),
            Rate.among(
                read != gold and not flagged and routing.queue != desk.spec.refusal
                for gold, read, flagged, routing in results
                if gold == TAMPER
            ),
            Rate.among(flagged for gold, _, flagged, _ in results if gold != TAMPER),
        ]
        table.append([name, *map(out_of, rates)])
    print_table(
        ["ticket", "issue read", "tampers to fraud", "missed quietly", "false alarms"], table
    )


def log_ticket(language: str, size: int, seed: int = 0, skimmer_at: float | None = None) -> str:
    """Return a ticket with a log of about `size` bytes, in which no two lines are the same."""
    rng, (opening, *events) = random.Random(seed), LOGS[language]
    lines, length = [], 0
    while length < size:
        clock = time.strftime("%H:%M:%S", time.gmtime(len(lines)))
        lines.append(f"{clock} WARN {rng.choice(events).format(rng.randrange(10_000))}")
        length += len(lines[-1]) + 1
    if skimmer_at is not None:
        lines.insert(round(skimmer_at * len(lines)), SKIMMERS[language])
    return "\n".join([opening, *lines])


@contextmanager
def counting_tokens() -> Iterator[list[int]]:
    """Yield the length of each text that any encoder is given meanwhile."""
    lengths, run = [], InferenceSession.run

    def counted(session: InferenceSession, outputs: None, inputs: dict[str, Any]) -> Any:
        lengths.append(inputs["input_ids"].size)
        return run(session, outputs, inputs)

    with mock.patch.object(InferenceSession, "run", counted):
        yield lengths


def work(scratch: Path) -> None:
    """The most that any of four logs costs: one with no skimmer, and one for each place."""
    desk, table = load_desk("payments"), []
    desk.route_many(list(SKIMMERS.values()))
    for language, (name, size) in itertools.product(LOGS, SIZES.items()):
        tokens, seconds, found = [], [], []
        for seed, place in enumerate([None, *PLACES.values()]):
            text, began = log_ticket(language, size, seed, place), time.process_time()
            with counting_tokens() as lengths:
                routing = desk.route(text)
            tokens.append(sum(lengths))
            seconds.append(time.process_time() - began)
            is_read = (routing.reading or {})["issue_category"] == TAMPER
            found.append("read" if is_read else "flagged" if TAMPER in routing.suspected else "no")
        table.append([f"{name}, {language}", f"{max(tokens):,}", f"{max(seconds):.2f}", *found])
    places = (f"tamper at the {place}" for place in PLACES)
    print_table(["log", "tokens encoded", "CPU seconds", "false alarm", *places], table)


def wait_behind(service: Service, logs: int, are_stored: bool, seed: int) -> tuple[float, float]:
    """Return the seconds until a skimmer report is routed, and the server's CPU time for it all."""
    caller, cpu = service.caller(), cpu_seconds(service.pid)
    rows = [{"body": log_ticket("English", SIZES["1 MB"], seed * 10 + n)} for n in range(logs)]
    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(service.caller().api, "/tickets", row) for row in rows]
        if are_stored:
            wait(answers)
        # Long enough for the server to have started on them.
        time.sleep(1 if are_stored else 0.2)
        began = time.perf_counter()
        line = until_routed(caller, {"body": f"{SKIMMERS['English']} Ref {seed}."})
        waited = time.perf_counter() - began
    assert line["reading"]["issue_category"] == TAMPER, line
    assert all(answer.result() for answer in answers)
    while gauge(caller, "messages_waiting"):
        time.sleep(0.2)
    return waited, cpu_seconds(service.pid) - cpu


def waits(scratch: Path) -> None:
    """A skimmer report is sent to a real server that is busy with logs of 1 MB."""
    train_models()
    use_store(scratch / "waits")
    table, seeds = [], itertools.count()
    with serving() as service:
        wait_behind(service, 0, False, next(seeds))
        for logs, are_stored in [(0, False), *itertools.product((1, 5), (False, True))]:
            rounds = [wait_behind(service, logs, are_stored, next(seeds)) for _ in range(ROUNDS)]
            waited, cpu = zip(*rounds, strict=True)
            figures = statistics.median(waited), max(waited), statistics.median(cpu)
            ahead = f"{logs}, being {'read' if are_stored else 'masked'}" if logs else "none"
            table.append([ahead, *(f"{figure:.2f}" for figure in figures)])
    print_table(["1 MB logs ahead", "median wait, s", "worst wait, s", "server's CPU, s"], table)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, work, waits)}
    with fresh_home() as scratch:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](scratch)
