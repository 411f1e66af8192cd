"""The words and header blocks with which mail clients mark replies and forwards."""

import re
from dataclasses import dataclass
from itertools import takewhile

from firstread.util.addresses import address_in_line

_LONGEST_MARKER = 400
_DECORATION = " \t*\xa0\u200b\u200e\u200f\u202a\u202b\u202c\ufeff"
_TAGS = r"(?:\[[^\]]{1,40}\]\s*+|\*{3}[^*]{1,20}\*{3}\s*+|ext(?:ernal)?:\s*+){0,3}"


def _subject_prefix(words: str) -> re.Pattern[str]:
    return re.compile(rf"{_TAGS}\[?(?:{words})\s?(?:\[\d+\])?[:：]", re.IGNORECASE)


REPLY_SUBJECT = _subject_prefix(
    "re|aw|sv|antw|odp|res|r|rif|ref|vá|ynt|atb|απ|σχετ|ответ|отв|відп|回复|答复|回覆|返信|회신|답장|رد"
)
FORWARD_SUBJECT = _subject_prefix(
    "fwd?|wg|tr|rv|i|enc|doorst|vb|vs|vl|pd|fs|továbbítás|[iİ]lt|πρθ|пересл|转发|轉寄|轉發|転送|전달"
)
FORWARD_MARK = re.compile(
    r"[-_= ]*+(?:(?:begin |start of )?forwarded (?:message|e-?mail)(?: from .*| follows)?"
    r"|forwarded by .*|(?:début du )?message (?:transféré|réexpédié)"
    r"|(?:anfang der )?weitergeleiteten? nachricht|(?:inicio del )?mensaje reenviado"
    r"|(?:inizio )?messaggio inoltrato|(?:início da )?mensagem (?:re)?encaminhada"
    r"|(?:begin )?doorgestuurd bericht|vidarebefordrat (?:meddelande|mejl|brev)"
    r"|(?:start på )?videresendt (?:besked|meddelelse|melding|e-post)|välitetty viesti"
    r"|(?:początek )?przekazan(?:a|ej) wiadomoś(?:ć|ci)|wiadomość przekazana(?: dalej)?"
    r"|treść przekazanej wiadomości|přeposlaná zpráva|továbbított üzenet|mesaj redirecționat"
    r"|[iİ]letilen (?:ileti|mesaj)|προωθημένο μήνυμα|перес(?:ылаемое|ланное) сообщение"
    r"|начало переадресованного сообщения|переслане повідомлення|转发的?(?:邮件|消息)|轉寄的?郵件"
    r"|転送(?:された)?メッセージ|전달된 (?:메시지|메일))[-_= :：]*",
    re.IGNORECASE,
)
ORIGINAL_MARK = re.compile(
    r"[-_=]{2,}+ ?(?:original (?:message|e-?mail)|reply message|message d['’]origine"
    r"|(?:message|e-mail) original|ursprüngliche nachricht|original-?nachricht|mensaje original"
    r"|messaggio originale|mensagem original|(?:oorspronkelijk|origineel) bericht"
    r"|ursprungligt meddelande|originalmeddelande|oprindelig (?:meddelelse|besked)"
    r"|opprinnelig melding|alkuperäinen viesti|wiadomość oryginalna|oryginalna wiadomość"
    r"|původní (?:zpráva|e-mail)|eredeti üzenet|orijinal (?:ileti|mesaj)|αρχικό μήνυμα"
    r"|исходное сообщение|原始[邮郵]件|邮件原件|元のメッセージ|원본 (?:메시지|메일)) ?[-_=]{2,}"
    # A helpdesk's own mark, above its notification.
    r"|[-_=#—– ]*+(?:(?:please )?(?:type|write|enter) your (?:reply|response)|(?:please )?reply"
    r"|(?:please )?do not (?:write|edit|reply)) (?:above|below) this line[-_=#—–. ]*+"
    r"|##-? ?[^#]{10,100}-##",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-_=—–─*~]{8,}")
DATE = re.compile(r"(?<!\d)(?:(?:19|20|25)\d\d(?!\d)|\d\d?[./-]\d\d?[./-]\d\d)")
TIME = re.compile(r"\d[:.h]\d\d")
WROTE = re.compile(
    r"\b(?:wrote|writes|a écrit|schrieb|escribió|escriure|ha scritto|escreveu|schreef|geschreven"
    r"|skrev|kirjoitti|napisała?|pisze|napsala?|írta|a scris|yazdı|έγραψε|написала?|написав|пишет"
    r"|napísala?|napisao|zapisala?|rašė|rakstīja|kirjutas|skrifaði|skriver|написа|написао"
    r"|пише|đã viết|menulis|كتب|כתב|מאת)\b|写道|寫道|書きました|のメール|작성|เขียนว่า|लिखा",
    re.IGNORECASE,
)
# What a phone or a mail client signs with by itself.
CLIENT_FOOTER = (
    r"(?:(?:sent from (?:my|outlook|mail for|yahoo|gmail|samsung)|get outlook for"
    r"|envoyé (?:de|depuis) mon|enviado (?:desde mi|do meu)|inviato da(?:l mio)?"
    r"|(?:verstuurd|verzonden) vanaf mijn|skickat från min|sendt fra min|wysłane z)"
    r"(?: [\w'’-]++){0,4}+|von meinem(?: [\w/-]++){1,3} gesendet)"
)
POSTSCRIPT = re.compile(r"^P[.-]{0,2} ?(?:P\.? ?)?[SD]\b", re.MULTILINE | re.IGNORECASE)
OPENERS = "On|Le|Am|El|Il|Em|Op|Den|På|W dniu|Dne|Στις|Vào|Pada|في|在"

_FIELD_LABELS = {
    "from": "from|de|von|da|van|från|fra|lähettäjä|od|nadawca|feladó|de la|kimden|gönderen|από|от"
    "|от кого|від|发件人|寄件者|寄件人|差出人|送信者|보낸 사람|보낸사람"
    "|จาก|من|מאת|từ|dari|expéditeur",
    "date": "date|sent|envoyé|envoyé le|gesendet|datum|enviado|enviado el|enviada|enviada em"
    "|enviado em|fecha|inviato|data|verzonden|skickat|sendt|dato|lähetetty|päivämäärä|wysłano"
    "|odesláno|elküldve|dátum|trimis|gönderildi|tarih|στάλθηκε|ημερομηνία|отправлено|дата"
    "|надіслано|发送时间|日期|时间|寄件日期|送信日時|日付|보낸 날짜|날짜|ส่ง|วันที่|تاريخ الإرسال|נשלח",
    "to": "to|à|a|an|para|pour|aan|till|til|vastaanottaja|do|adresat|komu|címzett|către|kime|προς"
    "|кому|收件人|收件者|宛先|받는 사람|받는사람|ถึง|إلى|אל|đến|kepada",
    "subject": "subject|objet|sujet|betreff|asunto|oggetto|assunto|onderwerp|ämne|emne|aihe|temat"
    "|předmět|tárgy|subiect|konu|θέμα|тема|主题|主旨|件名|제목|เรื่อง|الموضوع|נושא|chủ đề|subjek",
    "reply-to": "reply-to|reply to|répondre à|antwort an|responder a|rispondi a|antwoord aan",
    "other": "cc|bcc|kopie|copie|kopia|dw|копия|抄送|副本|참조|importance|priority|organization"
    "|wichtigkeit|importancia|message-id|resent-from",
}
_FIELDS = {label: name for name, labels in _FIELD_LABELS.items() for label in labels.split("|")}
_LABELLED = re.compile(r"([^:：]{1,20})[:：][* ]*+(.*)")
_MOST_LINES = 24
_MOST_FIELDS = 5


def bare(line: str) -> str:
    """Return a line without quote marks and emphasis, cut short if too long to be a marker."""
    if len(line) > _LONGEST_MARKER:
        line = line.strip(_DECORATION + ">")
        if len(line) > _LONGEST_MARKER:
            return line[:_LONGEST_MARKER] + "…"
    return line.lstrip(_DECORATION + ">").rstrip(_DECORATION).replace("\xa0", " ")


def is_quoted(line: str) -> bool:
    return line.lstrip(" \t").startswith(">")


def next_filled(lines: list[str], start: int) -> int:
    """Return the index of the first line from `start` that is not blank, or else the length."""
    return next((n for n in range(start, len(lines)) if lines[n].strip()), len(lines))


@dataclass(frozen=True, slots=True)
class HeaderBlock:
    """The From, Date, To and Subject lines that introduce an earlier mail in a text."""

    end: int
    """The first line after the block."""
    fields: dict[str, str]
    is_ruled: bool
    """Whether a client's marker or a horizontal rule stands above the fields."""

    @property
    def author(self) -> str | None:
        return address_in_line(self.fields["from"])


def header_block_at(lines: list[str], start: int) -> HeaderBlock | None:
    """Return the header block that begins at line `start`, if one does."""
    return _known_block_at(lines, start) or _foreign_block_at(lines, start)


def _known_block_at(lines: list[str], start: int) -> HeaderBlock | None:
    fields: dict[str, str] = {}
    is_ruled, last, end = False, "", start
    for n in range(start, min(start + _MOST_LINES, len(lines))):
        line = bare(lines[n])
        name, value = field_in(line)
        if name and (name not in fields or name == "other"):
            # After a blank line a full block is over, even if the text starts like a field.
            if n > end and {"date", "to", "subject"} <= fields.keys():
                break
            fields[name], last, end = value, name, n + 1
        elif not fields and _is_rule(line) and not (is_ruled and _RULE.fullmatch(line)):
            is_ruled = True
        elif line and last and n == end and _continues(fields[last], line):
            fields[last], end = f"{fields[last]} {line}", n + 1
        elif (fields or is_ruled) and _is_unknown_field(lines, n):
            last, end = "", n + 1
        elif line or n == start or (n > start + 3 and not fields):
            break
    if "from" not in fields:
        return None
    block = HeaderBlock(end, fields, is_ruled)
    # "From: 9am", "To: noon" and "Date: Monday" may be the customer's own lines.
    is_mail = ("subject" in fields and len(fields) > 2) or (
        "@" in fields["from"] and (is_ruled or len(fields) > 2)
    )
    return block if is_mail else None


def _foreign_block_at(lines: list[str], start: int) -> HeaderBlock | None:
    """Know a block in any other language by its shape: a mailbox, a time, and two more fields."""
    first = start + _is_rule(bare(lines[start]))
    if first == len(lines) or "@" not in lines[first]:
        return None
    labelled = (_LABELLED.fullmatch(bare(line)) for line in lines[first : first + _MOST_FIELDS])
    values = [found[2] for found in takewhile(bool, labelled) if found]
    if len(values) < 4 or not values[0].endswith((">", "]")) or not is_timed(values[1]):
        return None
    fields = {"from": values[0], "date": values[1], "to": values[2], "subject": values[-1]}
    return HeaderBlock(first + len(values), fields, first > start)


def is_timed(text: str) -> bool:
    """Whether a text has both a date and a time of day."""
    return bool(DATE.search(text) and TIME.search(text))


def field_in(line: str) -> tuple[str | None, str]:
    """Return the English name and the value of a line such as "Von: Dee", or None as the name."""
    if labelled := _LABELLED.fullmatch(line):
        return _FIELDS.get(labelled[1].strip("* ").lower()), labelled[2]
    return None, ""


def _is_unknown_field(lines: list[str], n: int) -> bool:
    """Whether line `n` has a label of some client's own, and a known field comes next."""
    following = "".join(lines[n + 1 : n + 2])
    return bool(_LABELLED.fullmatch(bare(lines[n])) and field_in(bare(following))[0])


def _is_rule(line: str) -> bool:
    return any(mark.fullmatch(line) for mark in (_RULE, ORIGINAL_MARK, FORWARD_MARK))


def _continues(value: str, line: str) -> bool:
    """Whether `line` is the rest of a wrapped list of addresses."""
    return "@" in line and (
        value.endswith((",", ";", "<")) or not value or line.startswith(("<", "[mailto:"))
    )
