"""Score the mail reader on public mail: python benchmarks/mail.py PATH

PATH holds the folders sisimai, mikel, talon and github. docs/benchmarks.md has their sources.
"""

import argparse
import csv
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from firstread.errors import InputError
from firstread.intake.mail import Mail, read_mail
from firstread.intake.mail.robots import BOUNCE

BARE_BODY_TYPES = {".html": b"text/html", ".txt": b"text/plain", "": b"text/plain"}


def read(path: Path) -> Mail:
    """Files that hold only a body are given the headers of a reply."""
    data = path.read_bytes()
    if kind := BARE_BODY_TYPES.get(path.suffix):
        data = b"Subject: Re: test\nContent-Type: " + kind + b"\n\n" + data
    return read_mail(data, [])


def share(title: str, results: dict[str, bool]) -> None:
    print(f"{title}: {sum(results.values())} of {len(results)}")
    for name in (name for name, passed in results.items() if not passed):
        print(f"    not {name}")


def score_survival(root: Path) -> None:
    results, slowest = {}, 0.0
    for path in sorted(path for path in root.rglob("*") if path.is_file()):
        started = time.process_time()
        try:
            read(path)
        except InputError:
            if path.suffix == ".eml":
                results[path.name] = False
        else:
            results[str(path)] = True
        slowest = max(slowest, time.process_time() - started)
    share("Mails and bodies read", results)
    print(f"Slowest file, imports included: {slowest * 1000:.0f} ms")


def score_robots(root: Path) -> None:
    reasons: dict[str, dict[str, str | None]] = defaultdict(dict)
    with (root / "sisimai" / "labels.csv").open(encoding="utf-8") as labels:
        for row in csv.DictReader(labels):
            reasons[row["label"]][row["file"]] = read(root / "sisimai" / row["file"]).robot
    for title, found in (
        ("Bounces and auto-replies held", reasons["bounce"] | reasons["auto_reply"]),
        ("Feedback reports held", reasons["feedback_report"]),
    ):
        share(title, {name: bool(reason) for name, reason in found.items()})
    ordinary = reasons["not_bounce"] | {path.name: read(path).robot for path in unlabelled(root)}
    share("Ordinary mail not a bounce", {name: why != BOUNCE for name, why in ordinary.items()})
    share("Ordinary mail not held", {name: not why for name, why in ordinary.items()})


def unlabelled(root: Path) -> Iterator[Path]:
    """The other collections, less the mails that a mail server says it sent."""
    for path in sorted([*(root / "mikel").rglob("*.eml"), *(root / "talon").rglob("*.eml")]):
        head = path.read_bytes().replace(b"\r", b"").partition(b"\n\n")[0].lower()
        if b"multipart/report" not in head and b"mailer-daemon" not in head:
            yield path


def score_replies(root: Path) -> None:
    kept, exact = {}, {}
    for folder in (root / "talon", root / "github"):
        for case in map(json.loads, (folder / "expected.jsonl").read_bytes().splitlines()):
            body = "".join(read(folder / case["file"]).body.split())
            expected = "".join(case["expected"].replace("#sig#", "").split())
            kept[case["file"]] = expected in body.replace("#sig#", "")
            if case["kind"] != "signature":
                exact[case["file"]] = expected == body
    share("Replies that lose no new text", kept)
    share("Replies with nothing else left (signatures stay, on purpose)", exact)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    path = parser.parse_args().path
    score_survival(path)
    score_robots(path)
    score_replies(path)
