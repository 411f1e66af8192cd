"""Tickets for a month of the inbox desk."""

from tests.review.desks import PLAIN

VOUCHERS = [
    "Can we sell gift vouchers through the portal? Regards, Dee Okafor",
    "A client wants to redeem gift vouchers, ref 48213",
    "hi dee okafor, gift vouchers: we would like to issue and redeem them",
    "Please enable gift vouchers for our salon at 12 mill road, thanks",
    "Where are gift vouchers kept? Mail dee@okafor.example about my zebra",
    "We sell gift vouchers at 12 mill road and Priya cannot redeem them",
    "Gift vouchers ran out, Priya says, so we must issue more",
]
VAGUE = ["Please call me back", "Any news?", "It is not working again, please help", "hello??"]
EXPORTS = [
    "The csv export crashes halfway",
    "Export to csv gives an empty spreadsheet",
    "Our csv export has broken columns",
    "csv export stops, and the spreadsheet is cut short",
]
CALENDARS = [
    "Calendar sync fails with meetings",
    "The calendar sync is stuck",
    "Meetings vanish after a calendar sync",
    "calendar sync shows an error for meetings",
]
USUAL = {
    "bug": ["The board crashes on loading", "Dragging a card crashes the board"],
    "feature": ["Please add a dark theme", "An option to colour labels would be nice"],
    "docs": ["Is there a guide to permissions?", "The tutorial on permissions is missing"],
    "billing": ["The invoice shows the old price", "Our invoice lacks the vat"],
}


def add(bench, theme, texts, month="2026-09", line=None, **outcome):
    for text in texts:
        bench.add(theme, [PLAIN | outcome], month, body=text)
        bench.lines[-1] |= line or {}


def usual_month(bench, month="2026-09", without=()):
    """Enough tickets for one to come on every day."""
    for theme, texts in USUAL.items():
        for text in texts if theme not in without else ():
            bench.add(theme, [PLAIN | {"answer": f"KB-{theme}"}] * 7, month, body=text)


def changes(report, kind):
    return [change for change in report.changes if change.kind == kind]


def waiting(report):
    return [change for change in report.proposals if change.status == "waiting"]


def reasons(report, theme):
    return " ".join(verdict.reason for verdict in report.verdicts if verdict.theme == theme)
