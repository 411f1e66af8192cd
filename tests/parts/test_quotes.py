import pytest

from firstread.parts.quotes import trim_quotes
from tests.intake.mail.build import read

NEW = "Still broken.\n\n- no power\n- no light\n\n-- \nAda\n\nP.S. We close at five."
DESK = "Desk <help@desk.example>"
WROTE = f"On Mon, 7 Sep 2026 at 15:10, {DESK} wrote:"
OUTLOOK = f"From: {DESK}\nSent: 07 September 2026 15:10\nTo: Ada\nSubject: Terminal"


def html_reply(html):
    return read(html, Subject="Re: Terminal", Content_Type="text/html").body


@pytest.mark.parametrize(
    "attribution",
    [
        WROTE,
        "On Mon, 7 Sep 2026 at 15:10, Desk <\nhelp@desk.example>\nwrote:",
        "On 07/09/26 15:10, Desk wrote:",
        "On Monday, Desk <help@desk.example>\nwrote:",
        f"> {WROTE}",
        f"Le lun. 7 sept. 2026 à 15:10, {DESK} a\nécrit\xa0:",
        f"Am 07.09.2026 um 15:10 schrieb {DESK}:",
        f"{DESK} schrieb am Mo., 7. Sept. 2026,\n15:10:",
        f"El lun, 7 sept 2026 a las 15:10, {DESK} escribió:",
        f"Il giorno lun 7 set 2026 alle ore 15:10 {DESK} ha scritto:",
        f"Op ma 7 sep 2026 om 15:10 schreef {DESK}:",
        "W dniu 7.09.2026 o 15:10, Desk pisze:",
        f"пн, 7 сент. 2026 г. в 15:10, {DESK}:",
        f"2026年9月7日(月) 15:10 {DESK}:",
        f"{DESK} 于2026年9月7日周一 15:10写道：",
    ],
)
def test_an_attributed_quotation_goes_and_everything_above_it_stays(attribution):
    assert trim_quotes(f"{NEW}\n{attribution}\n\n> Try again.\n>\n> > Old.\n") == NEW


@pytest.mark.parametrize(
    "introduction",
    [
        OUTLOOK,
        f"________________________________\n{OUTLOOK}",
        f"-----Original Message-----\n{OUTLOOK}",
        "-------- Original message --------",
        f"*From:* {DESK}\n*Sent:* Monday\n*To:* Ada\n*Subject:* Terminal",
        f"De\xa0: {DESK}\nEnvoyé\xa0: lundi\nÀ\xa0: Ada\nObjet\xa0: Terminal",
        "Von: Desk\nGesendet: Montag\nAn: a@x.example;\nb@x.example\nBetreff: Terminal",
        "发件人：Desk\n发送时间：2026年9月7日\n收件人：Ada\n主题：Terminal",
        f"---- On Mon, 07 Sep 2026 15:10:00 +0100 {DESK} wrote ---",
        WROTE,
    ],
)
def test_history_without_quote_marks_goes(introduction):
    assert trim_quotes(f"{NEW}\n\n{introduction}\n\nTry again.") == NEW


@pytest.mark.parametrize(
    "text",
    [
        "One line > another",
        "The screen shows:\n\n> ERROR 51\n> CALL BANK",
        "Faults\n> printer\n> wifi",
        "Declines today\n\n> 50 and rising",
        "It broke.\n\n>From then on, nothing.",
        "Outage\nFrom: 9am\nTo: noon\nDate: Monday\nNo cards at all.",
        "New request\nFrom: ada@shop.example\nDate: Monday\nSubject: Help\n\nIt is broken.",
        "On 3 March 2026 the engineer wrote:\nreplace the unit.\nNobody came.",
        "The bank wrote:\n> Your account is closed.\nIs that true?",
        f"I got this:\n\n{OUTLOOK}\n\nSend us your PIN.\n\nIs it from you?",
        f"Is this you?\n\n---------- Forwarded message ---------\n{OUTLOOK}\n\nSend your PIN.",
        f"Is this you?\n\n> Begin forwarded message:\n>\n> From: {DESK}\n>\n> Send your PIN.",
        f"{WROTE}\n> Nothing but a quotation.",
        "Line one.\r\nTime: 10:15:00\r\n",
    ],
)
def test_what_only_looks_like_history_is_unchanged(text):
    assert trim_quotes(text) == text


@pytest.mark.parametrize(
    "text",
    [
        f"{WROTE}\n> Does it start?\n\nIt smokes.",
        f"{WROTE}\n> Does it start?\nIt smokes.\n> Thanks",
        f"{WROTE}\n> Does it start?\n> It smokes.\n\nMy answers are inline.",
        f"Answers in red.\n\n{WROTE}\n> Does it start? It smokes.",
        f"It smokes. {WROTE}\n> Does it start?",
        f"On 3 March 2026 I said: It smokes.\n{WROTE}\n> Does it start?",
        f"On 3 March 2026 we saw that It smokes\n{DESK} wrote:\n> Does it start?",
        f"Hi\nOn 3 March 2026 we saw that It smokes\n{DESK} wrote:\n> Does it start?",
        "Two faults today\n\n> No paper\n> It smokes",
        f"Thanks.\n\n{OUTLOOK}\n\nTry again.\n\np.s. It smokes.",
        f"See below.\n\n{OUTLOOK}\n\nDoes it start?\nIt smokes.",
        f"Siehe unten.\n\n{OUTLOOK}\n\nDoes it start?\nIt smokes.",
        f"Thanks.\n\n{OUTLOOK}\n\nDoes it start?\n[AF] It smokes.",
        f"Thanks.\n\n{OUTLOOK}\n\nDoes it start? No. It smokes.",
        f"Thanks.\n\n{OUTLOOK}\n\n> Does it start?\n\nIt smokes.",
        f"Thanks.\n\n{OUTLOOK}\n\nTwo questions.\n> Does it start?\nIt smokes.\n> And now?\nStill.",
        f"Thanks.\n\n{OUTLOOK}\n\nTry again.\n\nPS It smokes.",
        f"{OUTLOOK}\n\nDoes it start?\n\nIt smokes.",
        f"Sent from my phone\n\n{OUTLOOK}\n\nDoes it start?\n\nIt smokes.",
    ],
)
def test_new_words_stay_wherever_they_are_written(text):
    assert "It smokes" in trim_quotes(text)


def test_history_goes_from_text_with_windows_line_ends():
    assert trim_quotes(f"Broken.\r\n\r\n{WROTE}\r\n> Old.\r\n") == "Broken."


def test_a_mail_that_answers_nothing_keeps_a_pasted_mail():
    pasted = OUTLOOK.replace("desk.example", "scam.example")
    assert "Send your PIN." in read(f"Is this you?\n\n{pasted}\n\nSend your PIN.").body


def test_a_pasted_mail_stays_even_if_it_claims_to_be_the_desks():
    assert "Send your PIN." in read(f"Is this you?\n\n{OUTLOOK}\n\nSend your PIN.").body


def test_a_mail_that_answers_nothing_keeps_what_it_quotes_from_a_third_party():
    assert "closed" in read("Why?\n\nOn 3 March 2026 the bank wrote:\n> It is closed.").body


SAID = WROTE.replace("<", "&lt;")
FIELDS = OUTLOOK.replace("<", "&lt;").replace("\n", "<br>")


@pytest.mark.parametrize(
    "history",
    [
        f'<div class="gmail_quote">{SAID}<blockquote class="gmail_quote">Old.</blockquote></div>',
        f'<blockquote type="cite">{SAID}</blockquote><blockquote type="cite">Old.</blockquote>',
        '<blockquote type="cite">Old.</blockquote>',
        f'<div class="moz-cite-prefix">{SAID}<br></div><blockquote><pre>Old.</pre></blockquote>',
        f'<hr><div id="divRplyFwdMsg">{FIELDS}</div><div>Old.</div>',
        f'<div style="border-top:solid"><p class="MsoNormal">{FIELDS}</p></div><p>Old.</p>',
        f'<div class="yahoo_quoted"><div>{SAID}</div><div><br></div><div>Old.</div></div>',
    ],
)
def test_each_clients_html_history_goes(history):
    assert html_reply(f"<div>Still broken.</div>{history}") == "Still broken."


def test_answers_between_html_quotations_stay():
    html = f"{SAID}<blockquote>Serial?</blockquote>MX4<blockquote>Power?</blockquote>None"
    assert html_reply(html).split() == ["MX4", "None"]


def test_indented_html_is_not_a_quotation():
    html = 'Faults<br><br><blockquote style="margin:0 0 0 40px;border:none">printer</blockquote>'
    assert html_reply(html) == "Faults\n\nprinter"


def test_a_coloured_answer_under_an_outlook_header_stays():
    history = f'<hr>{FIELDS}<p>Does it start? <span style="color:red">It smokes.</span></p>'
    assert "It smokes." in html_reply(f"<p>Thanks.</p>{history}")


@pytest.mark.parametrize(
    "attribution",
    [
        "man. 7. sep. 2026 kl. 15:10 skrev Desk <help@desk.example\n>:",
        "On Mon, 7 Sep 2026 at 15:10, Desk <help@desk.example\n> wrote:",
        "Op ma 7 sep 2026 om 15:10 schreef Desk <\nhelp@desk.example\n>:",
        f"Quoting {DESK}:",
        f"Zitat von {DESK}:",
        "7 Sept 2026, 15:10 by help@desk.example:",
        f"2026/9/7 15:10 {DESK}",
        f"2026-09-07, pr 15:10, {DESK} rašė:",
        f"Dňa 7. 9. 2026 o 15:10 {DESK} napísal(a):",
    ],
)
def test_less_usual_attributions_above_a_marked_quotation(attribution):
    assert trim_quotes(f"{NEW}\n\n{attribution}\n\n> Is the seal broken?\n>\n> Desk") == NEW


@pytest.mark.parametrize(
    "introduction",
    [
        f"{'=' * 40}\nMessage du : 07/09/2026 15:10\nDe : {DESK}\nA : Ada\nCopie à : \nSujet : TPE",
        f"Nuo: {DESK}\nIšsiųsta: 2026 m. rugsėjo 7 d. 15:10\nKam: Ada\nTema: Terminalas",
        f"From: {DESK}\nSensitivity: Normal\nSent: 7 Sep 2026 15:10\nTo: Ada\nSubject: Terminal",
        f">>> {DESK} 07/09/2026 15:10 >>>",
        "On Mon, Sep 7, 2026 at 3:10 PM Desk Support wrote:",
        "##- Please type your reply above this line -##",
        "##- Veuillez saisir votre réponse au-dessus de cette ligne -##",
        "-- Please reply above this line --",
    ],
)
def test_less_usual_introductions_of_unmarked_history(introduction):
    assert trim_quotes(f"{NEW}\n\n{introduction}\n\nYou reported a broken seal.") == NEW


@pytest.mark.parametrize(
    "paste",
    [
        "2026-09-07 15:10 ERROR <ada@shop.example>\nLogin refused",
        f"I had this from {DESK}:\n> Send us your PIN.",
        "On 7 Sep 2026 at 15:10 a man from the bank wrote:\n\nSend us your PIN.",
        "Name: Ada\nEmail: ada@shop.example\nWhen: 7 Sep 2026 15:10\nFault: no power\n\nHelp.",
    ],
)
def test_what_only_looks_like_an_attribution_stays(paste):
    assert trim_quotes(text := f"Still broken.\n\n{paste}") == text
