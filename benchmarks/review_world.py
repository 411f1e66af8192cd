"""A simulated payments desk: its tickets, their outcomes, and the faults planted in it."""

import json
import random
from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any

from firstread import data
from firstread.desk.folder import read_desk
from firstread.desk.schema import DeskSpec
from firstread.message import Record
from firstread.reading import Reading
from firstread.review.periods import Period, Window
from firstread.review.tickets import PastTicket
from firstread.rules.rulebook import Decision, Rulebook
from firstread.tickets.ledger import RoutedFields
from firstread.tickets.ticket import Outcome

NOISE, FAULT, WITH_OUTCOME = 0.05, 0.4, 0.85
KINDS = ("under-graded", "over-graded", "both at once", "split", "merge", "retire", "create")
WRITTEN = read_desk("payments").spec
MAIN, GRADES = WRITTEN.main_fact, WRITTEN.priorities
# Shares of a month. The rest is spread evenly over the other eight themes.
RARE = {"unclear": 0.04, "tamper_or_security": 0.03}
NEW_TOPIC = 0.04
CHANNELS = ("phone", "chat", "email", "email", "email")

ANSWERS = {
    "hardware_fault": "Booked a replacement unit|Engineer swapped the part|Collected it for repair",
    "connectivity": "Reset the network profile|Rejoined the router|Refreshed the SIM remotely",
    "payment_decline": "Explained the issuer's code|Acquirer lifted a block|Raised the floor limit",
    "settlement_or_funding": "Traced the payout|Resubmitted the batch|Sent a remittance report",
    "software_or_config": "Pushed new settings|Rolled back firmware|Reset the supervisor login",
    "integration": "Corrected their API call|Paired the till again|Issued sandbox keys",
    "billing_or_account": "Reissued the invoice|Amended the contract|Updated account details",
    "consumable_supply": "Posted paper rolls|Talked through loading|Ordered cleaning cards",
    "tamper_or_security": "Withdrew the device|Checked the estate|Verified the visitor",
    "unclear": "Asked for more detail|Rang the merchant|Closed after silence",
}
# Topics that the desk has no theme for: what they are called, what is asked, and the answer.
TOPICS = [
    ("gift cards|gift card balances|gift vouchers", "sell|top up|redeem", "Enabled gifting"),
    ("a cash advance|the cash advance offer|a business loan", "get|repay|extend", "Lending rang"),
    ("loyalty points|the loyalty scheme|loyalty stamps", "award|move|cancel", "Linked rewards"),
    ("charity donations|donation prompts|a charity round up", "collect|add|stop", "Giving is on"),
]
OPENINGS = ("Hello.", "Hi team,", "Quick one.", "Good morning.", "Sorry to bother you.", "")
ASKING = ("How do we {} {}?", "We would like to {} {}.", "Can I {} {}?", "Who helps us {} {}?")
CLOSINGS = ("Thanks.", "Please ring the shop.", "No rush.", "We open at nine.", "Cheers", "")


@dataclass(frozen=True)
class Fault:
    kind: str
    themes: tuple[str, ...]
    start: int
    """The first month that has it, from 0."""


@cache
def _example_lines() -> list[str]:
    paths = sorted((data.DESKS / "payments").glob("examples*.jsonl"))
    return [line for path in paths for line in path.read_text("utf-8").splitlines()]


def training_lines() -> str:
    """The simulated desk's examples: every fifth of the built-in desk's."""
    return "\n".join(_example_lines()[::5]) + "\n"


@cache
def held_out() -> dict[str, list[tuple[str, dict[str, Any]]]]:
    """The rest, by theme, which serve as tickets."""
    found = defaultdict(list)
    for row in (json.loads(line) for n, line in enumerate(_example_lines()) if n % 5):
        facts = {name: row.get(name, value) for name, value in WRITTEN.unknown_facts.items()}
        found[row[MAIN]].append((f"{row.get('subject') or ''}\n{row['body']}".strip(), facts))
    return found


def plant(rng: random.Random) -> list[Fault]:
    """One fault of each kind, on themes and from months chosen at random."""
    middling = rng.sample(["hardware_fault", "payment_decline", "settlement_or_funding"], 2)
    rest = [theme for theme in ANSWERS if theme not in (*RARE, *middling)]
    rng.shuffle(rest)
    themes = [rest[:1], middling[:1], middling[1:], rest[1:2], rest[2:4], rest[4:5], []]
    return [Fault(k, tuple(t), rng.randrange(10)) for k, t in zip(KINDS, themes, strict=True)]


class World:
    def __init__(self, rng: random.Random, volume: int, faults: list[Fault]) -> None:
        self._rng, self._volume, self._faults = rng, volume, faults
        self._topics = dict(zip(("split", "create"), rng.sample(TOPICS, 2), strict=True))
        # Each theme is confused with some others more than with the rest.
        self._seconds = {
            theme: [t for t in ANSWERS if t != theme for _ in range(rng.choice((1, 1, 2, 6)))]
            for theme in ANSWERS
        }
        self._packs: dict[str, list[tuple[str, dict[str, Any]]]] = {}
        self._rulebooks = {WRITTEN.version: Rulebook(WRITTEN)}
        self._decisions: dict[tuple[object, ...], Decision] = {}
        self.planted: dict[str, set[str]] = {"split": set(), "create": set()}
        self.learnt: dict[str, str] = {}
        """The theme that a review made for the split's topic, or for the new one."""

    def month(self, number: int, window: Window, spec: DeskSpec) -> Period:
        """Routed by `spec`, the desk as the reviews so far have left it."""
        rng = self._rng
        active = [fault for fault in self._faults if fault.start <= number]
        faults = {theme: fault for fault in active for theme in fault.themes or ("new",)}
        shares = {theme: RARE.get(theme, (1 - sum(RARE.values())) / 8) for theme in ANSWERS}
        shares |= {
            t: {"retire": 0, "create": NEW_TOPIC}.get(f.kind, shares.get(t, 0))
            for t, f in faults.items()
        }
        days = [window.start + timedelta(days=n, hours=12) for n in range(28)]
        themes = rng.choices(list(shares), list(shares.values()), k=self._volume)
        tickets = [
            self._ticket(f"{window.month}-{n}", rng.choice(days), theme, faults.get(theme), spec)
            for n, theme in enumerate(themes)
        ]
        return Period(window, tickets, {ticket.case.received.date() for ticket in tickets})

    def _ticket(self, id: str, received: Any, theme: str, fault: Any, spec: DeskSpec) -> PastTicket:
        rng, kind, sent_to = self._rng, fault.kind if fault else None, None
        topic = fault.themes[0] if kind == "merge" else "unclear" if kind == "create" else theme
        text, facts = self._deal(topic)
        answer = rng.choice(ANSWERS[topic].split("|"))
        second = rng.choice(self._seconds[topic if kind == "create" else theme])
        was, now = (topic, topic) if kind == "create" else (theme, theme)
        if kind == "create" or (kind == "split" and rng.random() < FAULT):
            self.planted[kind].add(id)
            names, verbs, answer = self._topics[kind]
            asked = rng.choice(ASKING).format(*(rng.choice(p.split("|")) for p in (verbs, names)))
            text = f"{rng.choice(OPENINGS)} {asked} {rng.choice(CLOSINGS)}".strip()
            facts, now = WRITTEN.unknown_facts, self.learnt.get(kind, now)
            sent_to = "BILLING" if kind == "create" else None
        elif kind == "merge" and rng.random() < 0.8:
            second = fault.themes[theme == fault.themes[0]]
        channel, family = rng.choice(CHANNELS), rng.choice(("CX-200", "MX-40", "PT-9"))
        reading = {**facts, MAIN: spec.read_as(now)}
        decision = self._decide(spec, reading, text, channel, family)
        # What a ticket needs does not change with the desk: it is what the written rules gave.
        truth = self._decide(WRITTEN, {**facts, MAIN: was}, text, channel, family).priority
        routed = RoutedFields(
            text=text,
            reading=reading,
            runner_up=second,
            queue=decision.queue,
            priority=decision.priority,
            rule=decision.rule,
            priority_rule=decision.priority_rule,
            desk_version=spec.version,
            plan="standard",
            device_family=family,
            channel=channel,
        )
        outcome = self._outcome(GRADES.index(truth or GRADES[-1]), kind, channel, answer)
        return PastTicket(routed.ticket(id, received), reading[MAIN], outcome, sent_to)

    def _deal(self, theme: str) -> tuple[str, dict[str, Any]]:
        """No text comes again until the theme's others have all come."""
        if not self._packs.get(theme):
            self._packs[theme] = self._rng.sample(held_out()[theme], len(held_out()[theme]))
        return self._packs[theme].pop()

    def _decide(self, spec: DeskSpec, facts: Any, text: str, channel: str, family: str) -> Decision:
        if spec.version not in self._rulebooks:
            self._rulebooks[spec.version] = Rulebook(spec)
        rulebook = self._rulebooks[spec.version]
        key = (spec.version, *facts.values(), channel, family, _reads_text(rulebook) and text)
        if key not in self._decisions:
            reading, record = Reading(facts, 1, "given"), Record(None, "standard", (family,))
            self._decisions[key] = rulebook.decide(reading, record, text=text, channel=channel)
        return self._decisions[key]

    def _outcome(self, rank: int, kind: str | None, channel: str, answer: str) -> Outcome | None:
        rng = self._rng
        if rng.random() >= WITH_OUTCOME:
            return None
        if kind in ("under-graded", "over-graded") and rng.random() < FAULT:
            rank += 1 if kind == "over-graded" else -1
        elif kind == "both at once":
            rank += {"phone": -1, "chat": 1}.get(channel, 0)
        rank = min(2, max(0, rank))
        if rng.random() < NOISE:
            rank = (rank + rng.choice((1, 2))) % 3
        # The slowest 5% fall among the hard tickets, so that they add nothing to the noise.
        hours = rng.uniform(1, 24) * (1 if rank == 2 else 4)
        remedy = "refund" if rank == 0 else None
        return Outcome((2, 5, 2)[rank], answer, remedy, hours_to_resolve=hours)


@cache
def _reads_text(rulebook: Rulebook) -> bool:
    return any(clause.mentions for clause in rulebook.clauses)
