"""A copy of a built-in desk, and ledgers of tickets that it really routed."""

import json
import re
from datetime import UTC, datetime
from itertools import count

from firstread import data, load_desk
from firstread.desk.folder import read_desk
from firstread.review.apply import approve
from firstread.review.ledger import read_ledger
from firstread.review.monthly import run_review

NOW = datetime(2027, 1, 4, tzinfo=UTC)
PLAIN = {"exchanges": 2, "remedy": None, "hours_to_resolve": 5, "answer": "Done."}
HARD = PLAIN | {"exchanges": 5}
TRIVIAL = PLAIN | {"exchanges": 1, "answer": None}
REFUND = PLAIN | {"remedy": "refund"}


class Bench:
    def __init__(self, folder, name):
        self.folder, self.ledger = folder / "desk", folder / "ledger.jsonl"
        self.file, self.lines, self._ids = self.folder / "desk.yaml", [], count(1)
        self.folder.mkdir()
        rules = (data.DESKS / name / "desk.yaml").read_text("utf-8")
        self.file.write_text(re.sub(r"  tuned.*\n", "", rules), "utf-8")
        self._loaded = None, None

    @property
    def text(self):
        return self.file.read_text("utf-8")

    def edit(self, old, new):
        assert old in self.text
        self.file.write_text(self.text.replace(old, new, 1), "utf-8")

    def route(self, theme, body="Please help.", **fields):
        if self._loaded[0] != self.text:
            self._loaded = self.text, load_desk(self.folder)
        desk = self._loaded[1]
        row = {"body": body, desk.spec.main_fact: theme, **fields}
        return next(iter(desk.route_many([row], reader="given")))

    def add(self, theme, outcomes, month="2026-09", **fields):
        line = self.route(theme, **fields).to_dict()
        for outcome in outcomes:
            number = next(self._ids)
            when = f"{month}-{number % 28 + 1:02}T12:00:00+00:00"
            self.lines.append(line | {"id": f"T-{number}", "received": when, "outcome": outcome})

    def write(self):
        rows = (line if isinstance(line, str) else json.dumps(line) for line in self.lines)
        self.ledger.write_text("".join(f"{row}\n" for row in rows), "utf-8")
        return self.ledger

    def review(self, month="2026-09", **options):
        periods, problems = read_ledger(self.write(), read_desk(self.folder).spec, month)
        return run_review(self.folder, periods, now=NOW, problems=problems, **options)

    def periods(self, folder, change):
        return read_ledger(self.write(), folder.spec, change.month)[0]

    def accept(self, change, **amendments):
        return approve(self.folder, change.id, self.periods, by="ann", now=NOW, **amendments)

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


def verdict_on(report, theme):
    return next(verdict for verdict in report.verdicts if verdict.theme == theme)
