"""Recognizing bounces, automatic replies, reactions, read receipts and feedback reports.

One telling phrase is never enough, since people use the same words.
"""

import re
import unicodedata

from firstread.intake.mail.body import ParsedMail
from firstread.intake.mail.headers import address_in
from firstread.intake.mail.mime import Part
from firstread.parts.markers import FORWARD_SUBJECT, REPLY_SUBJECT
from firstread.parts.quotes import trim_quotes

_TAG = r"(?:\[[^\]]{1,40}\] ?)?"

_AUTO_REPLY_SUBJECT = re.compile(
    rf"{_TAG}\[?(?:(?:out of (?:the )?office )?auto(?:matic|mated)?[- ]?(?:reply|response?)"
    r"|réponse automatique|automatische antwort|abwesenheitsnotiz|respuesta automática"
    r"|risposta automatica|resposta automática|automatisch antwoord|automatiskt? svar|autosvar"
    r"|automaattinen vastaus|odpowiedź automatyczna|automatyczna odpowiedź|automatická odpověď"
    r"|automatikus válasz|răspuns automat|otomatik yanıt|αυτόματη απάντηση|автоматический ответ"
    r"|автоответ|автоматична відповідь|自动回复|自动答复|自動回覆|自動応答|自動返信"
    r"|자동 (?:회신|응답)|رد تلقائي|תשובה אוטומטית)\s?(?:[:：\]]|$)",
    re.IGNORECASE,
)
_ABSENCE = re.compile(
    r"\b(?:out of (?:the )?office|ooo|away (?:from|until)|(?:am|'m) (?:currently )?away"
    r"|back (?:on \w+day|in the office)"
    r"|(?:on )?(?:annual |parental |maternity )leave|on leave|(?:on )?(?:vacation|holiday)"
    r"|absente?|absence|en congés?|abwesen\w+|nicht im büro|außer haus|im urlaub"
    r"|fuera de la oficina|ausente|ausencia|de vacaciones|fuori (?:sede|ufficio)|assente"
    r"|fora do escritório|de férias|afwezig\w*|niet aanwezig|frånvar\w+|ikke til stede|fravær\w*"
    r"|poissa|nieobecn\w+|poza biurem|mimo kancelář|ofis dışında|вне офиса|в отпуске)\b"
    r"|不在|休假|부재",
    re.IGNORECASE,
)
# The whole of a subject, or its prefix: "Holiday takings missing" announces no absence.
_ABSENCE_SUBJECT = re.compile(
    rf"{_TAG}(?:auto ?:|(?:[\w .'-]{{1,40}} is )?(?:{_ABSENCE.pattern})"
    r"\s?(?:[:：(.!]|- |$|(?:re|until|from|reply|notice|notification|message)\b))",
    re.IGNORECASE,
)
_BOUNCE_SUBJECT = re.compile(
    rf"{_TAG}(?:undeliver(?:able|ed)|returned (?:e-?)?mail|failure notice|non-?delivery"
    r"|(?:mail |message )?delivery (?:status|fail|has failed|delayed|report|notification|problem)"
    r"|mail system error|(?:message|mail) (?:not delivered|could not be delivered|undeliverable)"
    r"|warning: (?:message|could not send)|unzustellbar|nicht zustellbar|non remis"
    r"|non distribuable|no se puede entregar|no entregado|non recapitabile|mancato recapito"
    r"|não é possível entregar|não entregue|onbestelbaar|olevererbart|kan ikke leveres"
    r"|nie można dostarczyć|nedoručitelné|не удается доставить|не доставлено|未送达|退信|无法投递"
    r"|配信不能|배달할 수 없음)",
    re.IGNORECASE,
)
_BOUNCE_EVIDENCE = re.compile(
    r"\b[45]\d\d[ -]#?[45]\.\d\.\d|^\W{0,4}(?:received|message-id|diagnostic-code|reporting-mta):"
    r"|user unknown|unknown user|following (?:recipient|address)|did not reach|smtp error"
    r"|(?:failed|unable) to deliver (?:mail|message|to)|original message follows",
    re.IGNORECASE | re.MULTILINE,
)
_RECEIPT_SUBJECT = re.compile(
    rf"{_TAG}(?:read|not read|read receipt|return receipt(?: \(displayed\))?|gelesen|nicht gelesen"
    r"|lesebestätigung|lu|non lu|accusé de lecture|leído|no leído|letto|non letto|lid[ao]|gelezen"
    r"|niet gelezen|läst|læst|lest|luettu|przeczytano|přečteno|прочитано|прочтено|已读|開封済み"
    r"|읽음)\s?(?:[:：]|- )",
    re.IGNORECASE,
)
_RECEIPT_TEXT = re.compile(
    r"(?:your message|this is a (?:return )?receipt|ihre nachricht|votre message|[st]u mensaje"
    r"|il (?:tuo )?messaggio|a? ?sua mensagem|uw bericht)\b.{0,600}\b(?:was (?:read|displayed"
    r"|deleted)|gelesen|a été lu|leído|se leyó|letto|foi lida|gelezen)\b",
    re.IGNORECASE | re.DOTALL,
)
# What a mail server says of a mail, in a notice that follows no standard.
_NOT_DELIVERED = re.compile(
    r"(?:could ?n[o']t|can ?not|can't|was ?n[o']t|has ?n[o']t|not) (?:yet )?(?:been |be )?delivered"
    r"|undeliver|(?:unable|failed|n[o']t able) to deliver|delivery (?:has )?(?:fail|is delayed)"
    r"|(?:mail|in)box (?:is )?(?:full|unavailable|not found|does ?n[o']t exist)|over quota"
    r"|quota exceeded|no such (?:user|recipient|mailbox|address)|user unknown|unknown user"
    r"|(?:address|recipient|message|mail) (?:was |has been )?(?:rejected|not found|blocked)"
    r"|did ?n[o']t reach|nicht zugestellt|unzustellbar|pas pu être (?:remis|distribué|livré)"
    r"|no se (?:ha podido|pudo) entregar|(?:impossibile|possibile) (?:recapitare|consegnare)"
    r"|não (?:foi|pôde ser) entregue|niet (?:worden )?(?:bezorgd|afgeleverd)|не доставлено"
    r"|配信できません|送信できません|无法投递",
    re.IGNORECASE,
)
_OF_A_MAIL = re.compile(
    r"\b(?:your|the|this|ihre|votre|[st]u|il tuo|sua|uw) (?:e-?mail|mail|message|nachricht|courriel"
    r"|mensaje|correo|messaggio|mensagem|bericht)\b|\w@\w",
    re.IGNORECASE,
)
_ACKNOWLEDGES = re.compile(
    r"\b(?:thanks?(?: you)? for (?:contacting|getting in touch|reaching out|writing|e-?mailing"
    r"|your (?:e-?mail|message|[ei]nquiry|request))|we(?: have|'ve|’ve)? (?:received|got) your"
    r"|your (?:\w+ )?(?:request|ticket|case|message|e-?mail|[ei]nquiry|query|incident)\b.{0,80}"
    r"\b(?:received|logged|created|opened|registered|recorded|raised|submitted)"
    r"|(?:ticket|case|incident|request)\b.{0,40} (?:has been|was) (?:logged|created|opened)"
    r"|dank für ihre (?:anfrage|nachricht|e-?mail)|ihre (?:anfrage|nachricht|e-?mail)\b.{0,60}"
    r"\b(?:erhalten|eingegangen)|(?:bien reçu|réception de) votre|votre demande\b.{0,60}"
    r"\b(?:reçue|enregistrée|prise en compte)|hemos recibido [st]u|gracias por contactar"
    r"|[st]u (?:solicitud|consulta|mensaje)\b.{0,60}\b(?:registrad|recibid)[ao]"
    r"|abbiamo ricevuto (?:la|il)|recebemos (?:a |o )?s(?:ua|eu)|(?:uw|je) (?:bericht|e-?mail"
    r"|aanvraag|melding)\b.{0,40}\bontvangen)",
    re.IGNORECASE,
)
_ACKNOWLEDGEMENT_SUBJECT = re.compile(
    rf"{_TAG}\[?(?:(?:ticket|request|case) (?:received|created|logged)|eingangsbestätigung)"
    r"\s?(?:[:\]]|- |$)",
    re.IGNORECASE,
)
# A whole sentence, since people write "your reply said that this is an automated message".
_SAYS_IT_IS_AUTOMATIC = re.compile(
    r"(?:^|[.!*] )\W{0,4}(?:this (?:is an?|(?:e-?mail|message) (?:is|was|has been)(?: an?)?)"
    r" (?:(?:sent|generated) )?auto(?:mat\w+|[- ]?(?:generated|reply|response))"
    r"|dies ist eine automatisch|ceci est une? \w+ automatique|este es un \w+ automático)",
    re.IGNORECASE | re.MULTILINE,
)
_PERSONAL = re.compile(r"\b(?:I|[Mm]y|[Ii]ch|[Jj]e)\b|\?")
# All that a mail client writes for a reaction: an emoji or its name, who reacted, and how.
_REACTION_TEXT = re.compile(
    r"(?:\[[^\]\n]{1,30}\]|[^\w\s>\"'(-]{1,12}|like|heart|laugh|celebrate|surprised|sad)\s{1,8}"
    r"[^\n.!?]{0,80}?(?:\. ?[^\n.!?]{1,40}?)?"
    r"(?:reacted (?:to your message|via gmail)|a réagi (?:à votre message|via gmail|depuis gmail)"
    r"|hat (?:auf ihre nachricht|über gmail|mit gmail) reagiert|(?:ha reaccionado|reaccionó)"
    r" (?:a [st]u mensaje|a través de gmail)|ha reagito (?:al (?:tuo )?messaggio|tramite gmail)"
    r"|reagiu (?:à sua mensagem|pelo gmail)|heeft gereageerd (?:op (?:uw|je) bericht|via gmail))"
    r"(?:\s{0,2}[<(]http[^>)\s]{1,300}[>)])? ?[:.]?",
    re.IGNORECASE,
)
_GMAIL_REACTION = "text/vnd.google.email-reaction+json"

ACKNOWLEDGEMENT = "an automatic acknowledgement"
REACTION = "an emoji reaction"
BOUNCE = "a bounce"
OUT_OF_OFFICE = "an out-of-office reply"
READ_RECEIPT = "a read receipt"
FEEDBACK_REPORT = "a feedback report"

_REPORTS = {
    "delivery-status": BOUNCE,
    "disposition-notification": READ_RECEIPT,
    "feedback-report": FEEDBACK_REPORT,
}
_DAEMON = re.compile(r"mail(?:er)?[-_. ]?daemon(?:@|\s*+(?:<>)?$)", re.IGNORECASE)
_POSTMASTER = re.compile(r"(?:post_?master|no-?reply|bounces?|microsoftexchange\w*)@")
_MAIL_SYSTEM = re.compile(r"mail(?:er|[-_.]?(?:system|server|delivery\w*))@")
_SES_NOTICE = re.compile(r'\s*+\{.{0,400}"notificationType\\?"\s?:\s?\\?"(\w+)', re.DOTALL)
_AUTO_REPLY_HEADERS = ("x-autoreply", "x-autorespond", "x-autoresponder", "x-autoreply-from")
_AUTO_REPLY_VALUES = {
    "auto-submitted": "auto-replied",
    "precedence": "auto_reply",
    "x-precedence": "auto_reply",
    "x-apple-action": "vacation",
    "x-autogenerated": "reply",
    "delivered-to": "autoresponder",
}
_FIRST_LINES = 160
_OPENING = 400
_EVIDENCE = 4_000


def robot_reason(parsed: ParsedMail) -> str | None:
    """Return why this is a robot's mail, or None if a person may have written it."""
    if report := _report_kind(parsed):
        return report
    if _is_bounce(parsed):
        return BOUNCE
    if _RECEIPT_SUBJECT.match(parsed.subject) and (
        _is_automatic(parsed.headers) or _RECEIPT_TEXT.match(parsed.text[:_EVIDENCE])
    ):
        return READ_RECEIPT
    if _is_reaction(parsed):
        return REACTION
    if _is_auto_reply(parsed):
        return OUT_OF_OFFICE
    return ACKNOWLEDGEMENT if _is_acknowledgement(parsed) else None


def has_robot_headers(parsed: ParsedMail) -> bool:
    """Return whether the headers alone show a robot, whatever the subject and the text."""
    mail = parsed.headers
    return (
        bool(_report_kind(parsed))
        or "x-failed-recipients" in mail
        or is_daemon(parsed.author)
        or _is_marked_auto_reply(mail)
    )


def reads_as_automatic(text: str) -> bool:
    """Return whether a text with no headers, such as a helpdesk's comment, says a robot sent it."""
    return bool(_AUTO_REPLY_SUBJECT.match(text) or _SAYS_IT_IS_AUTOMATIC.search(text[:_EVIDENCE]))


def announces_absence(text: str) -> bool:
    return bool(_ABSENCE.search(text[:_FIRST_LINES]))


def is_daemon(address: str | None) -> bool:
    return bool(_DAEMON.match((address or "").strip('<" ')))


def _report_kind(parsed: ParsedMail) -> str | None:
    mail = parsed.headers
    if mail.get_content_type() == "multipart/report":
        declared = [mail.parameter("report-type").lower()]
        for kind in declared + [part.get_content_subtype() for part in mail.children]:
            if reason := _REPORTS.get(kind.removeprefix("global-")):
                return reason
    if parsed.author == "staff@hotmail.com" and parsed.subject.startswith("complaint about"):
        return FEEDBACK_REPORT
    if "x-amz-sns-message-id" in mail and (notice := _SES_NOTICE.match(parsed.text)):
        return {"Bounce": BOUNCE, "Complaint": FEEDBACK_REPORT}.get(notice[1])
    return None


def _is_bounce(parsed: ParsedMail) -> bool:
    mail = parsed.headers
    if "x-failed-recipients" in mail or is_daemon(parsed.author or mail.get("from")):
        return True
    is_postmaster = bool(_POSTMASTER.match(parsed.author or ""))
    if _is_plain_bounce(parsed):
        return True
    if not _BOUNCE_SUBJECT.match(parsed.subject):
        has_status = any(part.get_content_subtype() == "delivery-status" for part in mail.children)
        return has_status and (is_postmaster or _has_no_return_path(mail))
    return _has_no_return_path(mail) or (
        (is_postmaster or _says_automatic(mail) or bool(_MAIL_SYSTEM.match(parsed.author or "")))
        and bool(parsed.enclosed or _BOUNCE_EVIDENCE.search(parsed.text[:_EVIDENCE]))
    )


def _is_plain_bounce(parsed: ParsedMail) -> bool:
    """Return whether a mail server says, in its own words, that a mail did not arrive."""
    mail, author = parsed.headers, parsed.author or ""
    # A web form is sent from a no-reply address too, so that alone shows no mail server.
    is_server = _has_no_return_path(mail) or (
        bool(_POSTMASTER.match(author)) and (parsed.has_parent or author.startswith("post"))
    )
    if not is_server or _passes_mail_on(parsed):
        return False
    opening = _opening_of(parsed)
    return bool(_NOT_DELIVERED.search(opening) and _OF_A_MAIL.search(opening))


def _is_acknowledgement(parsed: ParsedMail) -> bool:
    """Return whether another system says that it has our mail. A person's thanks are not that."""
    mail = parsed.headers
    if _passes_mail_on(parsed) or not _ACKNOWLEDGES.search(_opening_of(parsed)):
        return False
    # A web form that thanks its writer is automatic too, but it names them as whom to answer.
    reply_to = address_in(mail.get("reply-to", "")) or parsed.author or ""
    is_same_domain = reply_to.partition("@")[2] == (parsed.author or "").partition("@")[2]
    # Helpdesks mark their agents' answers as automatic too, and those speak as "I" or ask things.
    words = trim_quotes(parsed.text[:_EVIDENCE]).strip()
    if _PERSONAL.search(words[:_OPENING]):
        return False
    if parsed.has_parent or is_same_domain:
        is_no_reply = parsed.has_parent and _POSTMASTER.match(parsed.author or "")
        is_bulk = _is_automatic(mail) and "list-id" not in mail
        if _says_automatic(mail) or is_no_reply or is_bulk:
            return True
    # Without such headers, it must open with the thanks and say what it is.
    says_so = _SAYS_IT_IS_AUTOMATIC.search(words) or _ACKNOWLEDGEMENT_SUBJECT.match(parsed.subject)
    return bool(says_so and _ACKNOWLEDGES.search(words[:_FIRST_LINES]))


def _is_reaction(parsed: ParsedMail) -> bool:
    """Return whether the mail is a reaction alone. One that comes with words is a reply."""
    mail = parsed.headers
    parts = [mail, *mail.children, *(inner for part in mail.children for inner in part.children)]
    if any(part.get_content_type() == _GMAIL_REACTION for part in parts):
        return True
    if any(part.keyword("content-disposition") == "reaction" for part in parts):  # RFC 9078
        return not any(map(str.isalnum, trim_quotes(parsed.text[:_EVIDENCE])))
    if not (found := _REACTION_TEXT.match(parsed.text)):
        return _is_emoji_reply(parsed)
    # A word stands in for the reaction, whose colon would read as introducing a pasted mail.
    rest = trim_quotes("Noted." + parsed.text[found.end() : _EVIDENCE]).removeprefix("Noted.")
    return not any(map(str.isalnum, rest))


def _is_emoji_reply(parsed: ParsedMail) -> bool:
    """Return whether a reply holds an emoji and nothing else, not even a photo."""
    if not (parsed.has_parent and REPLY_SUBJECT.match(parsed.subject)) or parsed.attachments:
        return False
    first = parsed.text.lstrip()[:1]
    if parsed.enclosed or not first or first == "\ufffd" or unicodedata.category(first) != "So":
        return False
    return not any(map(str.isalnum, trim_quotes(parsed.text)))


def _passes_mail_on(parsed: ParsedMail) -> bool:
    return bool(FORWARD_SUBJECT.match(parsed.subject)) or "resent-from" in parsed.headers


def _opening_of(parsed: ParsedMail) -> str:
    return " ".join(parsed.text[:_OPENING].split())


def _is_marked_auto_reply(mail: Part) -> bool:
    if not len(mail):
        return False
    return any(
        mail.keyword(name) not in ("", "no", "false") for name in _AUTO_REPLY_HEADERS
    ) or any(mail.keyword(name).startswith(value) for name, value in _AUTO_REPLY_VALUES.items())


def _is_auto_reply(parsed: ParsedMail) -> bool:
    mail = parsed.headers
    if _is_marked_auto_reply(mail):
        return True
    is_reply = parsed.has_parent
    is_automatic = _is_automatic(mail)
    opening = parsed.text[:_OPENING]
    if _AUTO_REPLY_SUBJECT.match(parsed.subject):
        wants_no_answer = "x-auto-response-suppress" in mail
        return is_automatic or is_reply or wants_no_answer or bool(_ABSENCE.search(opening))
    # Inbox rules that pass a person's mail on leave the same marks as those that answer it.
    if not is_automatic or _passes_mail_on(parsed):
        return False
    is_one_way = _has_no_return_path(mail) or "x-ms-exchange-inbox-rules-loop" in mail
    if is_reply and is_one_way and _says_automatic(mail):
        return True
    # A form or a list is automatic too, but it names the person behind it.
    if not is_one_way and ("reply-to" in mail or "list-id" in mail):
        return False
    # A no-reply address is never away itself.
    if not is_reply and _POSTMASTER.match(parsed.author or ""):
        return False
    return bool(
        _ABSENCE_SUBJECT.match(parsed.subject)
        or ((is_reply or is_one_way) and _ABSENCE.search(opening))
    )


def _is_automatic(mail: Part) -> bool:
    return (
        _says_automatic(mail)
        or _has_no_return_path(mail)
        or mail.keyword("precedence") in ("bulk", "junk")
    )


def _says_automatic(mail: Part) -> bool:
    return mail.keyword("auto-submitted").startswith("auto-")


def _has_no_return_path(mail: Part) -> bool:
    path = mail.get("return-path")
    return path is not None and (not path.strip("<> ") or is_daemon(path.rstrip(">")))
