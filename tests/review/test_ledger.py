import json

import pytest

from firstread.desk.folder import read_desk
from firstread.errors import InputError
from firstread.review.ledger import read_ledger
from tests.review.desks import HARD, PLAIN, verdict_on


def tickets_in(bench, path, month="2026-09"):
    periods, problems = read_ledger(path, read_desk(bench.folder).spec, month)
    assert not problems.bad_lines
    return periods[0].tickets


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\n\n").encode(),
        lambda text: (text * 2).encode(),
        lambda text: json.dumps(list(map(json.loads, text.splitlines())), indent=1).encode(),
        lambda text: ('{"tickets": [\n' + ",\n".join(text.splitlines()) + "\n]}").encode(),
        lambda text: f"# Saved by hand.\n{text}".replace('"routed"', '"Routed"').encode(),
    ],
    ids=["windows", "powershell", "blank lines", "joined twice", "one list", "wrapped", "edited"],
)
def test_a_ledger_reads_alike_however_it_was_saved(inbox, tmp_path, saved):
    inbox.add("docs", [HARD, PLAIN, None])
    (other := tmp_path / "other.jsonl").write_bytes(saved(inbox.write().read_text()))
    assert tickets_in(inbox, other) == tickets_in(inbox, inbox.ledger)


def test_a_bad_line_is_copied_aside_with_its_number(inbox):
    inbox.add("docs", [HARD] * 5 + [{"exchanges": "many"}])
    inbox.lines.insert(2, '{"id": "cut sho')
    ledger = inbox.write().read_bytes()
    report = inbox.review()
    assert [number for number, _ in report.bad_lines] == [3, 7]
    assert "outcome.exchanges" in report.bad_lines[1][1]
    (copy,) = inbox.folder.glob("reviews/bad-lines/*")
    assert copy.read_text().startswith("# ledger.jsonl line 3: not valid JSON")
    assert '\n{"id": "cut sho\n' in copy.read_text()
    assert inbox.ledger.read_bytes() == ledger
    assert report.changes


def test_more_than_a_few_bad_lines_change_nothing(inbox):
    before = inbox.text
    inbox.add("docs", [HARD] * 5)
    inbox.lines += ["oops"] * 6
    report = inbox.review()
    assert (inbox.text, report.changes) == (before, [])
    assert "6 bad lines" in report.proposals[0].why


def test_an_unknown_theme_is_reported_and_its_tickets_left_alone(inbox):
    inbox.add("docs", [HARD] * 6)
    inbox.lines = [line | {"reading": {"topic": "legal"}} for line in inbox.lines]
    report = inbox.review()
    assert (report.unknown_themes, report.changes, report.bad_lines) == ({"legal": 6}, [], [])
    assert verdict_on(report, "legal").verdict == "n/a"


def test_a_corrected_ticket_is_compared_by_its_first_grade(inbox):
    inbox.add("docs", [HARD])
    first = {key: inbox.lines[0][key] for key in ("reading", "queue", "priority", "priority_rule")}
    inbox.lines[0] |= {"first": first, "queue": "bug", "priority": "high", "confirmation": {"a": 1}}
    (ticket,) = tickets_in(inbox, inbox.write())
    assert (ticket.decision.priority, ticket.decision.queue, ticket.sent_to) == (
        "low",
        "docs",
        "bug",
    )


def test_any_message_shows_that_intake_worked_but_only_a_ticket_votes(inbox):
    inbox.add("docs", [None])
    inbox.lines += [
        {
            "id": "R",
            "status": "reply",
            "parent_id": "T-1",
            "received": "2026-09-03",
            "outcome": HARD,
        },
        {"id": "H", "status": "held", "received": "2026-08-31T23:30:00Z"},
        {"id": "F", "status": "failed", "received": None},
    ]
    (period, *_), _ = read_ledger(inbox.write(), read_desk(inbox.folder).spec)
    assert sorted(day.day for day in period.intake_days) == [1, 2, 3]
    assert [ticket.outcome.exchanges for ticket in period.tickets] == [5]


def test_a_file_that_is_no_ledger_is_refused(inbox):
    inbox.lines = ["id,body", "1,hello"]
    with pytest.raises(InputError, match=r"no dated line .* line 1: not valid JSON"):
        tickets_in(inbox, inbox.write(), month=None)


def test_spam_in_an_export_is_no_ticket_and_a_time_alone_is_no_outcome(inbox):
    inbox.add("docs", [HARD, {"hours_to_resolve": 2}])
    inbox.lines[0] |= {"state": "spam"}
    assert [(each.id, each.outcome) for each in tickets_in(inbox, inbox.write())] == [("T-2", None)]


def test_a_ticket_from_a_renamed_rule_votes_on_the_one_that_gives_it_that_grade(inbox):
    inbox.add("docs", [HARD] * 5)
    inbox.edit("id: docs_default", "id: how_to")
    assert [(change.kind, change.rule) for change in inbox.review().changes] == [
        ("raise", "how_to")
    ]


def test_a_cut_first_line_is_copied_as_it_was_written(inbox):
    inbox.add("docs", [HARD] * 2)
    inbox.lines.insert(0, '{"id": "cut sho')
    periods, problems = read_ledger(inbox.write(), read_desk(inbox.folder).spec)
    assert [(line.number, line.text) for line in problems.bad_lines] == [(1, '{"id": "cut sho')]
    assert len(periods[0].tickets) == 2


def test_fields_that_only_a_replay_uses_are_not_checked(inbox):
    inbox.add("docs", [HARD])
    inbox.lines[0] |= {"due_at": "soon", "flags": "a, b", "priors": 3}
    assert len(tickets_in(inbox, inbox.write())) == 1


def test_a_name_too_long_to_write_into_the_desk_is_a_bad_line(inbox):
    inbox.add("docs", [HARD] * 2)
    inbox.lines[0] |= {"channel": "x" * 100_000}
    assert [(n, cause.split(":")[0]) for n, cause in inbox.review().bad_lines] == [(1, "channel")]
