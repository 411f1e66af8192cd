import pytest

from firstread import data, load_desk
from firstread.api import check_desk
from firstread.errors import DeskError

HOURS = '"09:00-17:00"}'
MANAGED = "{P1: 1, P2: 4, P3: 8}"
DOCS_ROW = "      - {when: {topic: docs}, queue: docs}\n"

# What is written, what it is changed to, and the cause. The mistake is on the change's last line,
# unless a fourth entry gives the text of another.
INBOX = [
    ("  feature:\n  docs:", "  feature:\n\tdocs:", "indented with a tab"),
    ("the message says too little", "note: too little", "quote any text"),
    ("bug, broke*", "bug, *broke", "can only end a word"),
    ("bug, broke*", "bug, br*ke", "can only end a word"),
    ("bug, broke*", 'bug, "?"', "has no words"),
    ("name: inbox", "name: inbox\nname: other", "duplicate key"),
    ("name: inbox", "name: in\x0bbox", "U+000B"),
    ("name: inbox", "<<<<<<< HEAD", "merge conflict"),
    ("name: inbox", "name:\xa0inbox", "no-break space"),
    ("format: 1", "format: 2", "reads format 1"),
    ("timezone:", "time_zone:", "did you mean 'timezone'"),
    ("Europe/London", "BST", "unknown time zone"),
    ("  - id: confidence_floor\n    when", "  - when", "'id' is missing"),
    ("{topic: bug}, queue", "{topik: bug}, queue", "did you mean 'topic'"),
    ("{topic: bug}, queue", "{topic: bugs}, queue", "did you mean 'bug'"),
    ("{topic: bug}, queue", "{topic: []}, queue", "list is empty"),
    ("{topic: bug}, queue", "{priority: low}, queue", "cannot be tested in queue_rules"),
    ("{topic: bug}, queue", "{repeat_at_least: 2}, queue", "needs the desk's repeat_window"),
    ("{topic: bug}, queue", "{ignoring: x}, queue", "needs a mentions"),
    ("queue: docs}", "queue: doc}", "unknown queue"),
    ("0.55}", "}", "confidence_below has no value"),
    ("0.55}", "55}", "less than or equal to 1"),
    ("0.55}", "0,55}", "not 0,5"),
    ("id: docs_default", "id: bug_default # again", "used twice"),
    ("critical: 1,", "critical: 30m,", "should hold a number"),
    ("critical: 1,", "critical: true,", "expected a number"),
    ("[critical, high,", "[critical, high, high,", "listed twice"),
    ("[critical, high, normal, low]", "critical, high, normal, low", "in brackets"),
    ("calendar: office", "calendar: ofice", "unknown calendar"),
    (HOURS, "9am-5pm}", "like 09:00-17:00"),
    (HOURS, '"9:00-5:30"}', "as in 09:00-17:30"),
    (HOURS, HOURS + "\n    holidays: UK", "as in {country:"),
    ("    calendar: office\n", "", "add `calendar: office` to a plan", "  office:"),
    ("{topic: bug}, queue", '{mentions: "down, outage"}, queue', "brackets: [down, outage]"),
    ("{topic: bug}, queue", "{mentions: down, outage}, queue", "'outage' was read as a key"),
    ("{topic: bug}, queue", "{contains: outage}, queue", "mentions, ignoring"),
    (HOURS, "closed}", "never open"),
    (HOURS, '"09:00-17:00", fri: "16:00-18:00"}', "overlap on Friday"),
    (HOURS, HOURS + "\n    holidays: {dates: [2026-02-30]}", "is no date"),
    (HOURS, HOURS + "\n    holidays: {country: GB}", "need a subdivision"),
    (HOURS, HOURS + "\n    holidays: {country: England}", "ISO codes"),
    (DOCS_ROW, "", "no queue rule covers the reading {topic: docs}", "queue_rules:"),
    (DOCS_ROW, DOCS_ROW + DOCS_ROW, "this row of 'by_topic' can never match"),
    ("priority: low, sla", "priority: high, sla", "but rule feature_default gives low"),
    ("{queue: feature, priority: low, sla_hours: 24}", "{}", "expects nothing"),
]
PAYMENTS = [
    (MANAGED, "{P1: 1, P3: 8}", "no clock for P2"),
    (MANAGED, "{P1: 10, P2: 4, P3: 8}", "most urgent first"),
    ("Operations reconciles", "Operations, who reconcile", "quote any text that has a comma"),
    ("[ethernet], escalates_to: FIELD_SWAP", "[ethernet]", "has no escalates_to"),
    ("lacks: [ethernet]", "lacks: [ethernt]", "did you mean 'ethernet'"),
    ("device_lacks: symptom_hardware", "device_lacks: issue_category", "can never hold"),
    ("      MX-40:\n", "      MX40:\n", "must be a device", "device_differs_from:"),
    ("- queue: FRAUD_RISK", "- queue: NEEDS_HUMAN_TRIAGE", "never gets a priority"),
    ("    priority: P3\n", "    priority: P3\n  - {id: late, priority: P1}\n", "move it above"),
    ("id: verify_device", "id: queue", "reserved"),
    ("escalate: true", "escalate: false", "exactly one of", "- id: repeat_escalation"),
    ("  - id: everything_else\n    priority: P3\n", "", "no priority rule", "priority_rules:"),
    ("false}\n    because: no", "false, plan: managed}\n    because: no", "never", "id: unknown_c"),
]
MISTAKES = [("inbox", row) for row in INBOX] + [("payments", row) for row in PAYMENTS]


@pytest.mark.parametrize(("desk", "mistake"), MISTAKES, ids=[row[2] for _, row in MISTAKES])
def test_a_mistake_is_named_with_its_file_line_and_cause(edited, desk, mistake):
    old, new, cause, *elsewhere = mistake
    path = edited(desk, old, new)
    text = path.read_text(encoding="utf-8")
    original = (data.DESKS / desk / "desk.yaml").read_text(encoding="utf-8")
    end = text.index(elsewhere[0]) if elsewhere else original.index(old) + len(new.rstrip())
    problems = check_desk(path)
    places = [(problem.file, problem.line) for problem in problems if cause in problem.cause]
    assert (str(path), text.count("\n", 0, end) + 1) in places, problems


@pytest.mark.parametrize("name", data.DESK_NAMES)
def test_the_built_in_rules_are_sound(edited, name):
    assert check_desk(edited(name, "", "")) == []


@pytest.mark.parametrize(
    ("first", "second", "is_dead"),
    [
        ("mentions: refund*", "mentions: full refund", True),
        ("mentions: refund", "mentions: refund*", False),
        ("mentions: full ... refund", "mentions: full cash refund", True),
        ("mentions: full refund", "mentions: full ... refund", False),
        ("mentions: refund, ignoring: no refund", "mentions: refund", False),
    ],
)
def test_a_rule_is_dead_when_earlier_phrases_take_all_its_tickets(edited, first, second, is_dead):
    rules = (
        f"  - {{id: first, when: {{{first}}}, priority: high}}\n"
        f"  - {{id: second, when: {{{second}}}, priority: high}}\n"
    )
    problems = check_desk(edited("inbox", "  - id: bug_default", rules + "  - id: bug_default"))
    assert ["'second' can never match" in problem.cause for problem in problems] == [True] * is_dead


def test_a_gap_stops_a_desk_from_loading(edited):
    with pytest.raises(DeskError, match="no queue rule covers"):
        load_desk(edited("inbox", DOCS_ROW, ""))


def test_a_dead_rule_does_not_stop_a_desk_from_loading(edited):
    assert load_desk(edited("inbox", DOCS_ROW, DOCS_ROW * 2)).spec.name == "inbox"


def test_the_command_prints_each_mistake_and_exits_with_2(edited, cli):
    result = cli("check", edited("inbox", "format: 1", "formt: 1"))
    assert result.returncode == 2
    assert "desk.yaml:2: unknown key 'formt'" in result.stderr
