import itertools
from datetime import UTC, datetime

from firstread.judge.finding import parse_finding
from firstread.judge.judge import judge_finding

NOW = datetime(2026, 9, 10, 9, tzinfo=UTC)
SEEN = {"subject": "MX4-1", "observed_at": "2026-09-08T09:00:00Z"}
CLAIM = {"metric": "decline_rate", "op": ">=", "threshold": 0.2}


def counts(numerator=31, denominator=100, **more):
    figures = {"metric": "decline_rate", "numerator": numerator, "denominator": denominator}
    return SEEN | figures | more


def note(text, **more):
    return SEEN | {"text": text} | more


def finding(*evidence, **more):
    usual = {"id": "F-1", "subject": "MX4-1", "stance": "holds", "claim": CLAIM}
    return usual | {"evidence": list(evidence)} | more


def worded(text="The roll came out torn.", claim="The printer is faulty.", **more):
    return finding(note(text), claim={"text": claim}, **more)


def judged(written, now=NOW, **options):
    return judge_finding(parse_finding(written), now, **options)


def inspections(count=160):
    """Findings whose evidence a model should take as support just where it says "failed"."""
    kinds = itertools.cycle(
        itertools.product(("printer", "screen", "battery", "modem"), ("failed", "passed"))
    )
    return [
        worded(f"Bench test {n} of the {part} {result}.", f"The {part} is faulty.", id=f"I-{n}")
        for n, (part, result) in zip(range(count), kinds, strict=False)
    ]


def reads_inspections(request):
    return {"why": "Read.", "supports": "failed" in request.body["messages"][-1]["content"]}
