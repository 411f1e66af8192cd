import csv
import json

import pytest

from firstread.desk.condition_words import ConditionWords
from firstread.errors import FirstreadError
from firstread.rules.checks import find_dead_rules, find_failing_cases
from firstread.rules.rulebook import Rulebook

GERMAN, ENGLISH = "Wo ist meine Bestellung geblieben?", "Where is my order?"
TEXTS = {"de": GERMAN, "en": ENGLISH, "it": "Dove si trova il mio ordine?", None: "ok"}
REST = "{id: rest, queue: SHOP}"


def rule(choice, id="speakers"):
    return f"{{id: {id}, when: {{language: {choice}}}, queue: GERMAN}}"


@pytest.mark.parametrize(
    ("choice", "taken", "words"),
    [
        ("de", {"de"}, "German"),
        ("[de, it, no]", {"de", "it"}, "German or Italian or Norwegian"),
        ("null", {None}, "unknown"),
        ("[en, null]", {"en", None}, "English or unknown"),
        ("{not: null}", {"de", "en", "it"}, "known"),
        ("{not: en}", {"de", "it", None}, "not English (it may be unknown)"),
        ("{not: [en, null]}", {"de", "it"}, "known and is not English"),
    ],
)
def test_a_rule_tests_the_language_and_says_so_in_words(shop, choice, taken, words):
    desk = shop(f"{rule(choice)}, {REST}")
    routings = list(desk.route_many(TEXTS.values(), reader="keywords"))
    assert [each.language for each in routings] == list(TEXTS)
    assert {each.language for each in routings if each.queue == "GERMAN"} == taken
    said = ConditionWords(desk.spec).when(desk.spec.queue_rules[0].when)
    assert said == f"if the language is {words}"


@pytest.mark.parametrize(
    ("code", "hint"),
    [("German", "write 'de'"), ("DE", "write 'de'"), ("pt-BR", "write 'pt'"), ("xx", "af, am")],
)
def test_a_bad_code_is_a_mistake_in_a_rule_and_in_a_case(shop, code, hint):
    with pytest.raises(FirstreadError, match=f"unknown language '{code}'.*{hint}"):
        shop(f"{rule(code)}, {REST}")
    with pytest.raises(FirstreadError, match=hint):
        shop(
            REST,
            more=f"cases: [{{name: a, reading: {{}}, language: {code}, expect: {{queue: SHOP}}}}]",
        )


@pytest.mark.parametrize(("choice", "gap"), [("de", "en"), ("{not: null}", "null")])
def test_a_language_that_no_rule_covers_is_a_gap(shop, choice, gap):
    with pytest.raises(FirstreadError, match=f"covers the reading {{language: {gap}}}"):
        shop(rule(choice))


def test_a_language_that_earlier_rules_take_makes_a_rule_dead(shop):
    rules = rule("[de, fr]"), rule("de", "dead"), rule("{not: [en, null]}", "other"), REST
    (mistake,) = find_dead_rules(Rulebook(shop(", ".join(rules)).spec))
    assert "'dead'" in mistake.cause


def test_a_case_has_the_language_that_it_gives_or_else_that_of_its_text(shop):
    more = f"""cases:
      - {{name: a, reading: {{}}, language: de, expect: {{queue: GERMAN}}}}
      - {{name: b, reading: {{}}, text: "{GERMAN}", expect: {{queue: GERMAN}}}}
      - {{name: c, reading: {{}}, text: "{GERMAN}", language: null, expect: {{queue: SHOP}}}}"""
    assert not list(find_failing_cases(Rulebook(shop(f"{rule('de')}, {REST}", more=more).spec)))


@pytest.mark.parametrize("reply", ["Danke", "Vielen Dank für die schnelle Antwort zur Bestellung"])
def test_a_reply_does_not_change_the_language(shop, reply):
    rows = [{"id": "1", "body": ENGLISH}, {"id": "2", "body": reply, "parent_id": "1"}]
    rows = [row | {"from": "ann@example.com"} for row in rows]
    _, line = shop(f"{rule('de')}, {REST}").route_many(rows, reader="keywords")
    assert (line.status, line.language, line.queue) == ("reply", "en", "SHOP")


def test_a_fact_named_language_keeps_its_rules_and_its_column(shop, cli, tmp_path):
    desk = shop(
        f"{rule('python')}, {REST}", facts="language: {values: {python: {phrases: [python]}}}"
    )
    assert ConditionWords(desk.spec).when(desk.spec.queue_rules[0].when) == "if language is python"
    (path := tmp_path / "in.csv").write_text("body\nWhere is my python order?\n")
    route = "route", path, "--desk", tmp_path, "--reader", "keywords", "--format"
    (row,) = csv.DictReader(cli(*route, "csv").stdout.splitlines())
    assert (row["queue"], row["language"], row["detected_language"]) == ("GERMAN", "python", "en")
    lines = [desk.route(text, reader="keywords").to_dict() for text in (row["text"], ENGLISH)]
    again = desk.route_many(
        [*lines, {"body": "An order", "topic": "order", "language": "python"}], reader="given"
    )
    assert [each.reading["language"] for each in again] == ["python", None, "python"]


@pytest.mark.parametrize("dropped", [(), ("text",), ("language",), ("language", "text")])
def test_a_ledger_replays_the_same_without_its_language_or_its_text(shop, cli, tmp_path, dropped):
    routings = shop(f"{rule('de')}, {REST}").route_many(TEXTS.values(), reader="keywords")
    lines = ({k: v for k, v in each.to_dict().items() if k not in dropped} for each in routings)
    (path := tmp_path / "ledger.jsonl").write_text("".join(json.dumps(x) + "\n" for x in lines))
    done = cli("replay", "--desk", tmp_path, "--ledger", path, "--format", "json")
    assert json.loads(done.stdout)["counts"]["queues"] == 0
    assert ("lack some of: language" in done.stdout) == (len(dropped) == 2)
