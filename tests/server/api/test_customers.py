from django.db import connection
from django.test.utils import CaptureQueriesContext

from firstread.server.desks.customers import clear_customers, directory_of
from firstread.server.desks.live import live
from firstread.util.progress import Progress

HEADER = "customer_id,email,plan,device_family,serial\n"
DEE = "CM-7,dee@example.invalid,priority,MX-40,MX4-700007\n"
BAD = "CM-8,ann@example.invalid,gold,MX-40,MX4-800008\n"
ROW = {"body": "It is offline.", "from": "dee@example.invalid", "issue_category": "connectivity"}


def load(api, text, query=""):
    return api.send(f"/customers{query}", text, "put", "text/csv")


def listed():
    return [customer.id for customer in directory_of(live.current).by_id.values()]


def test_a_loaded_list_matches_senders_and_replaces_the_last(api):
    load(api, HEADER + "CM-6,,standard,,\n")
    loaded = load(api, HEADER + "CM-7,till@example.invalid,,,\n" + DEE + BAD).json()
    assert (loaded["customers"], loaded["rows"], loaded["skipped"]) == (1, 2, 1)
    assert "the list:4: unknown plan" in loaded["problems"][0]
    for sender in ("dee@example.invalid", "till@example.invalid"):
        line = api.send("/route", ROW | {"from": sender}).json()
        assert (line["serial"], line["matched_by"]) == ("MX4-700007", "address")
    assert listed() == ["CM-7"]


def test_a_list_that_cannot_be_used_leaves_the_old_one(api):
    load(api, HEADER + "CM-6,,standard,,\n")
    for text, query in (
        ("", ""),
        (HEADER, ""),
        (HEADER + BAD, ""),
        ("a,b\n1,2\n", ""),
        (HEADER + DEE + BAD, "?strict=true"),
        (HEADER + DEE + BAD, "?stritc=true"),
        (HEADER + DEE, "?map=emial=email"),
    ):
        assert load(api, text, query).status_code == 422, (text, query)
    assert listed() == ["CM-6"]


def test_json_with_its_own_headings_is_taken(api):
    api.send("/customers?map=customer_id=Konto", [{"Konto": 77, "plan": "standard"}], "put")
    assert listed() == ["77"]


def test_the_directory_is_kept_until_another_process_loads_a_list(api, cli, tmp_path):
    load(api, HEADER + "CM-6,,standard,,\n")
    kept = directory_of(live.current)
    with CaptureQueriesContext(connection) as queries:
        assert directory_of(live.current) is kept
    assert len(queries) == 1
    (path := tmp_path / "list.csv").write_text(HEADER + DEE + BAD)
    done = cli("customers", path)
    assert (done.returncode, "list.csv:3" in done.stderr) == (1, True)
    assert listed() == ["CM-7"]


def test_the_desks_own_list_serves_until_one_is_stored_and_outlives_a_bad_edit(
    api, tmp_path, payments_rules
):
    (desk := tmp_path / "desk").mkdir()
    (desk / "desk.yaml").write_text(payments_rules, "utf-8")
    (desk / "customers.csv").write_text(HEADER + DEE)
    live.open(str(desk), "given", Progress())
    assert listed() == ["CM-7"]
    load(api, HEADER + "CM-6,,standard,,\n")
    assert listed() == ["CM-6"]
    clear_customers("lead")
    (desk / "customers.csv").write_text("a,b\n1,2\n")
    assert listed() == ["CM-7"]
