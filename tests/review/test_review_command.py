import json

from tests.review.desks import HARD
from tests.review.themes.tickets import VOUCHERS, add


def test_a_review_corrects_the_desk_and_a_revert_restores_it(cli, payments):
    before = payments.text
    payments.add("consumable_supply", [HARD] * 5)
    desk = "--desk", payments.folder
    done = cli(
        "review", *desk, "--ledger", payments.write(), "--month", "2026-09", "--format", "json"
    )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert {each["verdict"] for each in report["verdicts"]} == {"severity rule wrong", "no volume"}
    assert payments.text != before
    assert "did you mean '2026-09-c1'" in cli("revert", "2026-09-c9", *desk).stderr
    assert cli("revert", report["changes"][0]["id"], *desk).returncode == 0
    assert payments.text == before


def test_a_built_in_desk_is_shown_its_proposals(cli, payments):
    payments.add("integration", [HARD] * 5)
    done = cli("review", "--ledger", payments.write())
    assert done.returncode == 0, done.stderr
    assert "Raise integration from P3 to P2" in done.stdout
    assert "firstread init DIR --from payments" in done.stdout


def test_a_broken_ledger_fails_the_command_and_names_its_lines(cli, inbox):
    inbox.lines = ["\x1b[2Joops"] * 6
    done = cli("review", "--desk", inbox.folder, "--ledger", inbox.write(), "--month", "2026-09")
    assert done.returncode == 1
    assert "ledger.jsonl:6: not valid JSON" in done.stderr
    assert "Nothing was changed" in done.stderr


def test_a_new_theme_is_shown_with_samples_and_accepted_under_another_name(cli, inbox):
    add(inbox, "unclear", VOUCHERS)
    desk, ledger = ("--desk", inbox.folder), ("--ledger", inbox.write())
    assert "firstread accept ID" in cli("review", *desk, *ledger).stdout
    listed = cli("proposals", *desk, *ledger).stdout
    assert sum(text in listed for text in VOUCHERS) == 5
    assert "name the --ledger" in cli("accept", "2026-09-c1", *desk).stderr
    done = cli("accept", "2026-09-c1", *desk, *ledger, "--name", "Gifts", "--queue", "billing")
    assert "Create Gifts from 7 tickets, and send it to billing." in done.stdout, done.stderr
    assert inbox.route("Gifts").queue == "billing"
