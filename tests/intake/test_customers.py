import pytest

import firstread
from firstread import InputError, TableOptions
from firstread.api import check_desk

LIST = """\
customer_id,name,email,plan,device_family,serial
CM-1001,Cafe,dee@cafe.test,priority,MX-40,MX4-000001
CM-1002,Farm,"Al <AL@farm.test>; books@ledger.test",managed,CX-200,CX2-000002
CM-1002,Farm,,priority,SOFT-1,SF1-000003
CM-1003,Stall,stall@gmail.com,managed,KIOSK-1,KS1-000004
CM-1003,Stall,books@ledger.test,managed,KIOSK-1,KS1-000005
"""
DESK = firstread.load_desk("payments")


class Listener(firstread.Progress):
    def __init__(self):
        self.heard = []

    def note(self, sentence):
        self.heard.append(sentence)

    skipped = note


@pytest.fixture
def save(tmp_path):
    def write(content, name="customers.csv"):
        (path := tmp_path / name).write_bytes(content.encode("cp1252"))
        return path

    return write


@pytest.fixture
def route(save):
    def run(sender, body="Offline", listed=LIST, desk=DESK, **row):
        row = {"from": sender, "body": body, "label": "connectivity"} | row
        return desk.route_many(row, reader="given", customers=save(listed))[0]

    return run


@pytest.mark.parametrize(
    ("sender", "body", "expected"),
    [
        ("Dee <DEE@cafe.test>", "Hi", ("CM-1001", "address")),
        ("dee+till@cafe.test (Dee)", "Hi", ("CM-1001", "address")),
        ("new@cafe.test", "Hi", ("CM-1001", "domain")),
        ("other@gmail.com", "Hi", (None, None, "unknown_customer")),
        ("x@else.test", "We are cm 1001", ("CM-1001", "text", "matched_by_text")),
        ("x@else.test", "It is mx4000001", ("CM-1001", "text", "matched_by_text")),
        ("dee@cafe.test", "CX2-000002", ("CM-1001", "address", "other_customers_serial")),
        ("books@ledger.test", "Hi", (None, None, "ambiguous_customer", "unknown_customer")),
        ("books@ledger.test", "KS1-000005", ("CM-1003", "address")),
    ],
)
def test_a_customer_is_found_by_address_then_domain_then_text(route, sender, body, expected):
    got = route(sender, body)
    assert (got.customer_id, got.matched_by, *got.flags) == expected


@pytest.mark.parametrize(
    ("address", "stated", "matches"),
    [
        ("a@btopenworld.com", "", False),
        ("a@hotmail.co.nz", "", False),
        ("a@mail.kfc.com", "", True),
        ("a@smallisp.test", "", False),
        ("a@hb.test", "hb.test", True),
        ("a@smallisp.test", "none", False),
        ("a@nus.edu.sg", "nus.edu.sg", True),
        ("a@gmail.com", "gmail.com", False),
        ("a@cadence.example.invalid", "", False),
    ],
)
def test_only_a_companys_own_domain_matches(route, address, stated, matches):
    listed = f"id,name,email,plan,company_domain\nC1,KFC,{address},managed,{stated}\n"
    assert bool(route("b" + address, listed=listed).customer_id) == matches


@pytest.mark.parametrize(
    ("name", "contacts", "is_own"),
    [
        ("Tollgate Tyres Ltd", "dev@tollgate.test", True),
        ("The Tipsy Curlew", "ro@tipsy-curlew.co.uk", True),
        ("Hill & Dale", "ro@hillanddale.net", True),
        ("Bäckerei Müller", "jan@baeckerei-mueller.test", True),
        ("Bücher Haus", "jan@bücher.test", True),
        ("", "accounts@hb.test", True),
        ("", "al@hb.test bo@hb.test", True),
        ("", "al@hb.test al+till@hb.test", False),
        ("Larch Cafe", "larchcafe@valleylink.test", False),
        ("Orkney Bakery", "jo@orkney.net", False),
        ("Wick Coffee", "al@wick.ac.uk bo@wick.ac.uk", False),
        ("Burger Barn Leeds", "leeds@burgerbarn.test", False),
        ("Burger Barn (Leeds)", "jo@burgerbarn.test", False),
        ("Gmail", "info@gmail.com bo@gmail.com", False),
    ],
)
def test_a_domain_matches_only_with_a_sign_that_it_is_the_customers(route, name, contacts, is_own):
    listed = f"id,name,email,plan\nC1,{name},{contacts},managed\n"
    got = route("new@" + contacts.rpartition("@")[2], listed=listed)
    assert (got.customer_id == "C1", got.plan == "managed") == (is_own, is_own)


def test_the_company_counts_where_the_name_is_a_persons(route):
    listed = "id,name,Company,email,plan\nC1,Al Smith,Hob Nob,al@hobnob.test,managed\n"
    assert route("bo@hobnob.test", listed=listed).matched_by == "domain"


def test_a_domain_that_customers_share_proves_nothing(route):
    listed = (
        "id,name,email,plan\nCM-11,Barn One,a@barn.test,managed\nCM-12,Barn,b@barn.test,managed"
    )
    assert route("c@barn.test", listed=listed).customer_id is None
    assert (
        route("c@barn.test", "We are CM-1100", listed.replace("-11", "-1100")).matched_by == "text"
    )


@pytest.mark.parametrize("listed", ["BÜCHER.test", "xn--bcher-kva.test"])
@pytest.mark.parametrize("written", ["bu\u0308cher.test", "XN--BCHER-KVA.test"])
def test_an_accented_domain_matches_its_punycode(route, listed, written):
    rows = f"id,email,plan,company_domain\nC1,jan@{listed},managed,{listed}\n"
    assert route(f"jan@{written}", listed=rows).matched_by == "address"
    got = route(f"eva@{written}", listed=rows)
    assert (got.matched_by, got.sender) == ("domain", "eva@xn--bcher-kva.test")


def test_a_serial_chooses_the_device_before_the_description(route):
    assert route("al@farm.test", device_family_stated="SOFT-1").serial == "SF1-000003"
    assert route("al@farm.test", "CX2-000002", device_family_stated="SOFT-1").serial == "CX2-000002"


def test_candidates_get_only_what_holds_for_all_of_them(route):
    mixed = route("al@farm.test", label="software_or_config")
    assert (mixed.queue, mixed.plan, mixed.serial) == ("TIER1_REMOTE", "priority", None)
    assert [each.serial for each in mixed.candidates] == ["CX2-000002", "SF1-000003"]
    alike = route("stall@gmail.com")
    assert (alike.queue, alike.flags) == ("FIELD_SWAP", ("ambiguous_device",))


def test_a_device_of_unknown_family_stays_a_candidate(route):
    listed = LIST + "CM-1001,Cafe,,priority,,ZZ9-000009\n"
    assert route("dee@cafe.test", listed=listed, device_family_stated="MX-40").serial is None


def test_a_rows_own_serial_does_not_hide_its_sender(route):
    unlisted = route("dee@cafe.test", serial="MX4-999999")
    assert (unlisted.customer_id, unlisted.plan, unlisted.flags) == ("CM-1001", "priority", ())
    assert route("new@cafe.test", serial="CX2-000002").flags == ("other_customers_serial",)
    assert route(None, serial="cx2 000002").plan == "managed"


def test_rows_for_more_contacts_add_no_devices(route):
    listed = "id,email,plan,family\nC,c@z.test,,\nC,a@x.test,managed,PT-9\nC,b@y.test,managed,PT-9"
    got = route("c@z.test", listed=listed)
    assert (got.plan, got.device_family, got.flags) == ("managed", "PT-9", ())


def test_a_flagged_match_neither_has_priors_nor_is_one(save):
    senders = "dee@cafe.test", "x@else.test", "dee@cafe.test"
    rows = [
        {"from": sender, "body": f"MX4-000001, part {n}", "label": "connectivity"}
        for n, sender in enumerate(senders)
    ]
    routings = DESK.route_many(rows, reader="given", customers=save(LIST))
    assert [each.repeat_count for each in routings] == [1, 1, 2]


def test_a_failed_dmarc_check_matches_nobody(save):
    mail = (
        "Authentication-Results: mx.cadence.example.invalid; dmarc=fail\n"
        "Received: by mx.cadence.example.invalid; Tue, 08 Sep 2026 09:00:00 +0100\n"
        "From: dee@cafe.test\nSubject: Offline\n\nMX4-000001 is offline\n"
    )
    (got,) = DESK.route_many(save(mail, "a.eml"), reader="keywords", customers=save(LIST))
    assert got.customer_id is None and "dmarc_failed" in got.flags


def test_a_mapped_heading_need_only_be_in_the_table_it_is_meant_for(save):
    tickets = save("Email,body,label\ndee@cafe.test,Hi,connectivity\n", "t.csv")
    customers = save(LIST.replace("plan", "Tier"))

    def run(**renames):
        tables = TableOptions({"plan": "Tier"} | renames)
        return DESK.route_many(tickets, reader="given", customers=customers, tables=tables)[0]

    assert run().plan == run().plan == run(**{"from": "Email"}).plan == "priority"
    assert "--map names 'Teir'" in run(serial="Teir").reason


@pytest.mark.parametrize("column", ["email", "serial", "device_family"])
def test_a_missing_column_is_mentioned_once(route, column):
    desk = firstread.load_desk("payments", progress=(listener := Listener()))
    route("dee@cafe.test", listed=LIST.replace(column, "other"), desk=desk)
    (note,) = listener.heard
    assert f"--map {column}=HEADING" in note


@pytest.mark.parametrize("listed", [LIST.replace("plan", "other"), '{"id": "C1"}\n{"id": "C2"}'])
def test_a_list_without_plans_stops_the_run(route, listed):
    with pytest.raises(InputError, match="--map plan=HEADING"):
        route("dee@cafe.test", listed=listed)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("C,N,a@b.test,gold,,", "unknown plan"),
        ("C,N,a@b.test,,,", "no plan"),
        ("C,N,ring me,managed,,", "not a mail address"),
        ("C,N,,managed,MX-40,mx4-000001", "already listed, for CM-1001"),
    ],
)
def test_a_bad_row_is_reported_and_the_rest_are_used(route, row, cause):
    desk = firstread.load_desk("payments", progress=(listener := Listener()))
    assert route("dee@cafe.test", listed=LIST + row, desk=desk).plan == "priority"
    (problem,) = listener.heard
    assert "customers.csv:7" in problem and cause in problem


@pytest.mark.parametrize("word", ["Café", "Zoë", "à côté", "Größe", "£5", "Niño", "déjà", "é"])
def test_a_short_windows_1252_file_is_not_taken_for_cyrillic(save, word):
    (got,) = DESK.route_many(save(f"body,label\n{word},unclear\n", "t.csv"), reader="given")
    assert got.text == word


BY_FAMILY = """
name: shop
main_fact: topic
facts: {topic: {values: {connectivity: }}}
queues: {a: {}, b: {}}
refusal: HUMAN
priorities: [high, low]
plans: {all: {hours: {high: 1, low: 9}}}
default_plan: all
devices: {X: {}, Y: {}, Z: {}}
priority_rules: [{id: calm, priority: low}]
queue_rules:
  - {id: x, when: {device_family: [X, null]}, queue: a}
  - {id: y, when: {device_family: Y}, queue: a}
  - {id: z, when: {device_family: Z}, queue: b}
"""


@pytest.mark.parametrize(("other", "queue"), [("Y", "a"), ("Z", "HUMAN")])
def test_candidates_that_no_one_rule_covers_are_tried_one_by_one(save, other, queue):
    save(f"id,email,family,serial\nC,c@c.test,X,1\nC,c@c.test,{other},2\n")
    desk = firstread.load_desk(save(BY_FAMILY, "desk.yaml"))
    row = {"from": "c@c.test", "body": "Hi", "label": "connectivity"}
    assert desk.route_many(row, reader="given")[0].queue == queue


def test_a_rule_that_only_mixed_candidates_reach_is_not_dead(save):
    assert check_desk(save(BY_FAMILY + "  - {id: mixed, queue: b}\n", "desk.yaml")) == []


def test_a_large_estate_lists_only_its_first_candidates(route):
    listed = LIST + "".join(f"CM-1001,Cafe,,priority,PT-9,PT9-{n:06}\n" for n in range(500))
    assert len(route("dee@cafe.test", listed=listed).candidates) == 50
