from firstread.server.accounts.models import AuditEntry
from firstread.server.judge.tasks import run_judge
from tests.judge.support import NOW, worded


def test_the_page_never_shows_an_abstention_as_a_concur(signed_in, three, put):
    put(worded(claim="<script>alert(1)</script>", id="F-4"))
    run_judge("kim", NOW)
    page = signed_in().get("/findings").text
    assert "<b>1</b>concur" in page
    assert "<b>2</b>unable-to-judge" in page
    assert page.count("badge ok") == 1
    assert "&lt;script&gt;alert" in page
    assert "Mark out of scope" not in page
    concurs = signed_in().get("/findings?outcome=concur").text
    assert [ref for ref in ("F-1", "F-2", "F-3") if f"<b>{ref}" in concurs] == ["F-1"]


def test_a_lead_marks_a_finding_out_of_scope_and_can_give_it_no_other_outcome(signed_in, three):
    lead, row = signed_in("lead"), three[2]

    def act(action):
        lead.post(f"/findings/{row.pk}/scope", {"action": action})
        lead.post("/findings/judge")
        row.refresh_from_db()
        return row.outcome, row.reason

    assert act("concur") == ("unable-to-judge", "no-evidence")
    assert act("out-of-scope") == ("out-of-scope", "marked-out-of-scope-by-a-lead")
    assert AuditEntry.objects.get(action="finding marked out of scope").actor == "lead"
    assert act("put-back") == ("unable-to-judge", "no-evidence")
    assert [each["outcome"] for each in row.earlier] == ["unable-to-judge", "out-of-scope"]
