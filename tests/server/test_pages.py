import pytest
from django.test import RequestFactory

from firstread.server.accounts.models import AuditEntry
from firstread.server.pages import paginate


@pytest.mark.parametrize(("query", "number"), [("", 1), ("x", 1), ("2", 2), ("9" * 30, 3)])
def test_any_page_number_gives_a_page(query, number):
    AuditEntry.objects.bulk_create(AuditEntry(actor="sam", action="looked") for _ in range(3))
    rows = AuditEntry.objects.filter(actor="sam").order_by("pk")
    request = RequestFactory().get("/", {"page": query})
    assert paginate(request, rows, 1).number == number


@pytest.mark.parametrize(
    ("path", "form", "message"),
    [
        ("/automation/change", {"action": "up"}, "Choose to turn automation on or off."),
        ("/automation/change", {"action": "off", "precision": "x"}, "Automation is off"),
        ("/learning/change", {"action": "learn"}, "Choose the reader or the spam filter."),
        ("/learning/change", {"kind": "reader", "action": "roll-back"}, "Choose to learn now"),
        ("/connectors/switch", {}, "Choose to release a channel, or to hold it."),
        ("/connectors/settle", {"number": "1"}, "Choose what to do."),
        ("/connectors/settle", {"action": "send"}, "Choose a row."),
        ("/connectors/settle", {"action": "looked", "number": "9" * 30}, "Choose a row."),
        ("/review/change", {"action": "undo"}, "Choose to accept, decline or revert a change."),
    ],
)
def test_a_button_redirects_to_its_page_with_one_message(signed_in, path, form, message):
    answer = signed_in("lead").post(path, form, follow=True)
    assert answer.redirect_chain == [(path.rpartition("/")[0], 302)]
    assert answer.text.count(message) == 1


def test_an_error_page_is_in_the_usual_frame(signed_in):
    page = signed_in().get("/nowhere").text
    assert "<title>Nothing here · firstread" in page and "<h1>Nothing here</h1>" in page
