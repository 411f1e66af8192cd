import pytest

from firstread.intake.mail.robots import (
    ACKNOWLEDGEMENT,
    BOUNCE,
    FEEDBACK_REPORT,
    OUT_OF_OFFICE,
    REACTION,
    READ_RECEIPT,
)
from tests.intake.mail.build import ADA, HAL, multipart, part, raw, read, with_attached

AUTOMATIC = {"Auto_Submitted": "auto-generated"}
REPLY = {"In_Reply_To": "<1@desk.example>"}


def report(kind):
    return multipart(f"report; report-type={kind}", part("text/plain", "A report."))


@pytest.mark.parametrize(
    ("reason", "headers"),
    [
        (OUT_OF_OFFICE, {"Auto_Submitted": "Auto-Replied (vacation)"}),
        (OUT_OF_OFFICE, {"X_Autoreply": "yes"}),
        (OUT_OF_OFFICE, {"Precedence": "auto_reply"}),
        (OUT_OF_OFFICE, {"Subject": "Automatische Antwort: Terminal", **REPLY}),
        (OUT_OF_OFFICE, {"Subject": "Automatic reply: x", "body": "I am on annual leave."}),
        (OUT_OF_OFFICE, {"Subject": "Automatic reply: x", "body": "Back on Monday."}),
        (OUT_OF_OFFICE, {"Subject": "自動応答: x", **AUTOMATIC}),
        (OUT_OF_OFFICE, {"Subject": "Out of Office: x", "Precedence": "bulk"}),
        (OUT_OF_OFFICE, {"Subject": "Ada is out of the office", **AUTOMATIC}),
        (
            OUT_OF_OFFICE,
            {"Subject": "Ateb awtomatig: x", "Return_Path": "<>", **AUTOMATIC, **REPLY},
        ),
        (OUT_OF_OFFICE, {"body": "Estoy de vacaciones.", **AUTOMATIC, **REPLY}),
        (OUT_OF_OFFICE, {"From": HAL, "X_Original_From": ADA, "Auto_Submitted": "auto-replied"}),
        (OUT_OF_OFFICE, {"From": HAL, "Reply_To": ADA, "Auto_Submitted": "auto-replied"}),
        (BOUNCE, report("delivery-status")),
        (BOUNCE, {"From": "MAILER-DAEMON <>"}),
        (BOUNCE, {"From": "Mailer-Daemon@desk.example", "body": f"Email: {ADA}"}),
        (BOUNCE, {"X_Failed_Recipients": ADA}),
        (BOUNCE, {"Subject": "Unzustellbar: x", "Return_Path": "<>"}),
        (
            BOUNCE,
            {"From": "postmaster@x.example", "Subject": "failure notice", "body": "550 5.1.1"},
        ),
        (READ_RECEIPT, report("disposition-notification")),
        (READ_RECEIPT, {"Subject": "Gelesen: x", **AUTOMATIC}),
        (READ_RECEIPT, {"Subject": "Read: x", "body": "Your message\n To: Ada\nwas read today."}),
        (FEEDBACK_REPORT, report("feedback-report")),
    ],
)
def test_a_robot_is_named(reason, headers):
    assert read(**headers).robot == reason


@pytest.mark.parametrize(
    "headers",
    [
        {"Subject": "Out of office: terminal broken", "body": "I am out of office.", **REPLY},
        {"Subject": "Re: Automatic reply: Terminal", **REPLY},
        {"Subject": "Auto reply not working"},
        {"Subject": "Auto: settlement failed", "body": "I am away until Monday.", **REPLY},
        {"Subject": "Read: error on every chip card"},
        {"Subject": "Delivery failed", "body": "The paper did not reach us."},
        {"From": "postmaster@village.example"},
        {"From": "postmaster@village.example", "Subject": "Delivery failed", "body": "No paper."},
        {"From": "mailer.daemonson@shop.example"},
        {"Auto_Submitted": "no", "X_Auto_Response_Suppress": "DR, OOF, AutoReply"},
        {"X_Auto_Response_Suppress": "All", **AUTOMATIC, **REPLY},
        {"X_Auto_Response_Suppress": "All", "Subject": "Out of office and it is broken"},
        {"Subject": "Out of office hours", "Reply_To": "bo@cafe.example", **AUTOMATIC},
        {"Subject": "FW: x", "X_MS_Exchange_Inbox_Rules_Loop": ADA, **AUTOMATIC, **REPLY},
        {"Disposition_Notification_To": ADA},
        {"Subject": "Holiday takings missing", **AUTOMATIC},
        {"From": "no-reply@forms.example", "Subject": "Out of office", **AUTOMATIC},
        {
            "Subject": "Undeliverable: x",
            **with_attached("Why?", raw(From="mailer-daemon@x.example")),
        },
        {"From": HAL, **with_attached("Why?", raw(Auto_Submitted="auto-replied"))},
    ],
)
def test_a_person_is_no_robot(headers):
    assert read(**headers).robot is None


THANKS = "Thank you for contacting Fernhill IT. Your ticket 4410 has been created."
QUOTE = "\n\nOn Mon, 14 Sep 2026 at 09:00, Help <help@desk.example> wrote:\n> It is mended."
OUTLOOK = f"\n{'_' * 32}\nFrom: {HAL}\nSent: Monday, 14 September 2026 09:00\nSubject: x\n\nMended."
GMAIL = part("text/vnd.google.email-reaction+json", '{"emoji": "👍", "version": 1}')


@pytest.mark.parametrize(
    ("reason", "headers"),
    [
        (ACKNOWLEDGEMENT, {"body": THANKS, **AUTOMATIC}),
        (ACKNOWLEDGEMENT, {"body": THANKS, "Precedence": "bulk"}),
        (ACKNOWLEDGEMENT, {"body": THANKS, "From": "noreply@x.example", **REPLY}),
        (ACKNOWLEDGEMENT, {"body": f"{THANKS}\n\nThis is an automated message."}),
        (ACKNOWLEDGEMENT, {"body": "Wir haben Ihre Anfrage erhalten.", **AUTOMATIC, **REPLY}),
        (REACTION, {"body": f"[heart]  Ada Okoro reacted to your message:{OUTLOOK}", **REPLY}),
        (REACTION, {"body": f"👍\n\nAda Okoro reacted via Gmail{QUOTE}", **REPLY}),
        (REACTION, multipart("alternative", part("text/plain", "👍 Ada"), GMAIL)),
        (REACTION, {"body": "👍", "Content_Disposition": "reaction", **REPLY}),
        (BOUNCE, {"body": "Your message could not\n be delivered.", "Return_Path": "<>"}),
        (BOUNCE, {"body": f"{ADA}: mailbox is full", "From": "postmaster@x.example"}),
        (ACKNOWLEDGEMENT, {"body": "Just confirming that we got your request.", **AUTOMATIC}),
        (ACKNOWLEDGEMENT, {"body": "Su solicitud ha sido registrada.", **AUTOMATIC}),
        (ACKNOWLEDGEMENT, {"body": THANKS, "Subject": "Ticket Received - Terminal"}),
        (REACTION, {"body": f"👍\n\nAda reacted via Gmail\n<https://g.example/a>{QUOTE}", **REPLY}),
        (REACTION, {"body": f"👍{QUOTE}", "Subject": "Re: Terminal", **REPLY}),
        (BOUNCE, {"body": "550 5.1.1", "Subject": "Returned mail", "From": "mailer@x.example"}),
        (None, {"body": "👎 It is broken again", "Subject": "Re: Terminal", **REPLY}),
        (None, {"body": "😡", "Subject": "The terminal is dead", **REPLY}),
        (None, {"body": "It is still broken.", "Subject": "Ticket received - Terminal"}),
        (None, {"body": THANKS, **REPLY}),
        (None, {"body": "Thanks for your email. I tried it and it failed.", **AUTOMATIC, **REPLY}),
        (None, {"body": f"I only got this:\n{THANKS}\nThis is an automated message."}),
        (None, {"body": f"{THANKS}\nThe export fails.", "Reply_To": "b@y.example", **AUTOMATIC}),
        (None, {"body": "Nobody reacted to your message, as it never came.", **REPLY}),
        (None, {"body": "[like] Ada reacted to your message:\nIt is broken again.", **REPLY}),
        (None, {"body": "👍 but it is broken again", "Content_Disposition": "reaction", **REPLY}),
        (None, {"body": "Your message could not be delivered, it says. Why?"}),
        (None, {"body": "The mail order was not delivered.", "From": "noreply@forms.example"}),
    ],
)
def test_acknowledgements_reactions_and_plain_bounces_are_told_from_people(reason, headers):
    assert read(**headers).robot == reason
