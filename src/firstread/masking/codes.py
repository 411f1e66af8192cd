"""Finding security codes and PINs. Three digits prove nothing, so each needs a label or a card."""

import re
from collections.abc import Iterator

from firstread.masking.context import EXPIRY, EXPIRY_LABEL
from firstread.masking.text import CARD_MASK_PATTERN, CODE_MASK, PIN_MASK, Secret

# Spares the slow patterns for a text whose only digits are a serial or a model such as CX-200.
_SHORT_NUMBER = re.compile(r"\d(?<!\d\d)(?<!\b[a-z][a-z]-\d)(?:[ -]?\d){2,3}(?!\d)")

_ON_THE_BACK = r"(?:on|from|off|at)[ ](?:the[ ])?(?:back|reverse|signature[ ]strip)"
_CODE_LABEL = rf"""(?:
    (?<![a-z]) (?:
        c\.?v\.?[vc](?:[ ]?2(?!\d))? | cv2 | cav2 | cvn2? | cvd | ccv | csc
      | cid(?!"?[ ]?=|":|:\d)
      | (?:security|sec\.?|card[ ]verification|card[ ]validation)
        [ _-]?(?:code|number|no|value|digits)
      | card[ ]code | (?:three|four|3|4)[ -]digit[ ]card[ ]code
      | (?:digits?|numbers?|code|three|3)[ ]{_ON_THE_BACK} | back[ ]of[ ](?:the|my|her|his)[ ]card
      | last[ ](?:three|3)[ ]on[ ]the[ ]card
      | cryptogramme(?:[ ]visuel)? | code[ ]de[ ](?:securite|verification)
      | (?:karten)?prue?f(?:nummer|ziffer) | sicherheits(?:code|nummer)
      | codigo[ ]de[ ](?:seguridad|seguranca) | codice[ ](?:di[ ])?sicurezza
      | (?:beveiligings|veiligheids)code | sakerhetskod | sikkerhe[dt]skode
      | kod[ ]bezpieczenstwa | guvenlik[ ]kodu | код[ ]безопасности
    ) | 安全码 | 安全碼 | セキュリティコード | 보안[ ]?코드 | رمز[ ]ال[أا]مان
)"""
_PIN_LABEL = r"(?:pin(?<![a-z]pin)(?:code)?|geheimzahl|code[ ]confidentiel|пин(?:-код)?|暗証番号)"
# A closed list, so that "CVV error 051" and "PIN pad 2000" are left alone.
_JOINING_WORDS = rf"""(?:
    [\s:=#.,"'()*>/_|?-] | code | number | nummer | no | digits | value | is | は | 是
  | (?<![a-z]) (?:
        was | are | were | its? | s | reads | says | being | should[ ]be | ist | lautet | est | es
      | e | to | as | {_ON_THE_BACK} | of
      | (?:of|on|for)[ ](?:the|my|her|his|their|this|that)[ ]card
    )
){{0,16}}"""
_CLOCK = r"(?:[\[(]?(?:[\d/-]{8,10},?[ ])?\d\d?:\d\d(?::\d\d)?(?:[ ]?[ap]m)?[\])]?[ -]{0,3})?"
_CUSTOMER = r"(?:caller|customer|visitor|merchant|client|speaker)"
_FORM_FIELD = r"(?:amount|total|error|serial|model|terminal|order|ref|room|(?:\w+[ ])?(?:id|no)\b)"
# From a label in a question to its answer, which in a chat has a speaker's name before it.
_TO_THE_ANSWER = rf"""(?:
    (?:(?!error|fail|pad|declin)[^\n\d?\[]){{0,40}}+ (?:\?|(?=\n{_CLOCK}{_CUSTOMER})) \s{{1,4}}+
    (?:{_CLOCK} (?!{_FORM_FIELD}) [a-z][a-z .'()-]{{0,30}}+
        (?:\d{{1,12}}+(?!:\d)[ ]?)? {_CLOCK} :[ ])
    (?:(?:yes|yeah|sure|ok|okay|um|er|that)\b[ ,.]{{0,2}}){{0,3}}
  | ,?[ ]please\?
)?"""
# Rules out the start of an amount, a date, a time, a count or a longer number.
_ENDS = r"""(?! \d | [.,:]\d\d?(?![\d/]) | [/-]\d\d?[/-] | -\d{3} | %
  | [ ]?(?:times|errors?|pounds|euros?|dollars|gbp|eur|usd|[£€$](?!\d))(?![a-z]) )"""
_CODE = rf"(?P<secret> \d{{3,4}} | \d(?:[ -]\d){{2,3}} ) {_ENDS}"
_BETWEEN_FIELDS = r"(?:[\s,;|/:>-]|(?<=\n)[*.][ ]){0,6}"
_CARD = rf"{CARD_MASK_PATTERN} {_BETWEEN_FIELDS}"
# Atomic, or the end of the year in 04/2029 could be taken for the start of a code.
_EXPIRY = rf"(?:{EXPIRY_LABEL}[\s:]{{0,3}})?(?>{EXPIRY})"

_LABELLED_CODES = (
    re.compile(rf"{_CODE_LABEL} {_TO_THE_ANSWER} {_JOINING_WORDS} {_CODE}", re.VERBOSE),
    re.compile(
        r"(?<![\w.,:/£€$-])(?<!ending )(?<!error )(?<!error code )(?P<secret>\d{3,4}) "
        r"(?:(?:is|was|as|for) (?:the|my|her|his|their) (?:cv[vc2]|csc|security code)"
        r"|\((?:cv[vc]2?|csc)\)|on the back(?: of (?:the|my|her|his) card))"
    ),
)
_BARE_CODES = tuple(
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        rf"{_CARD} {_EXPIRY} {_BETWEEN_FIELDS} (?:(?:and[ ])?code[ :]{{1,2}}(?:is[ ])?)? {_CODE}",
        rf"{_CARD} (?!{_EXPIRY}) {_CODE} {_BETWEEN_FIELDS} {_EXPIRY} (?!\d)",
        rf"(?<!\d) {_EXPIRY} {_BETWEEN_FIELDS} {_CARD} (?!{_EXPIRY}) {_CODE}",
        # Only beside a card is this more likely a code than a customer's or a content id.
        rf'{CARD_MASK_PATTERN} [^\[]{{0,80}}? (?<![a-z]) cid[ ":=]{{1,4}} {_CODE}',
        rf"{CARD_MASK_PATTERN} [ /-]? (?P<secret>\d{{3}}) (?![ ]?\w|[.,:/-]\d)",
    )
)
_PIN = re.compile(
    rf"{_PIN_LABEL} (?:(?![a-z]){_TO_THE_ANSWER})? {_JOINING_WORDS}"
    rf"(?P<secret> \d{{4,6}} | \d(?:[ -]\d){{3}} ) {_ENDS}",
    re.VERBOSE,
)
_NOT_A_CARD_PIN = re.compile(
    r"\b(?:sim(?: card)?|admin|supervisor|manager|default|wi-?fi|wps|pairing|bluetooth|error"
    r"|chip (?:and|&|n))(?:'s)? \Z"
)
_REACH = 16


def find_codes(text: str) -> Iterator[Secret]:
    if _SHORT_NUMBER.search(text):
        # A bare code stands beside a card's mask.
        for pattern in _LABELLED_CODES + (_BARE_CODES if "ending" in text else ()):
            for code in pattern.finditer(text):
                yield Secret(*code.span("secret"), CODE_MASK)
    for pin in _PIN.finditer(text):
        if _is_card_pin(pin["secret"], text[max(0, pin.start() - _REACH) : pin.start()]):
            yield Secret(*pin.span("secret"), PIN_MASK)


def _is_card_pin(digits: str, before: str) -> bool:
    # A six-digit "PIN code" is more often an Indian postal code.
    is_long = digits.isdigit() and len(digits) > 4
    return not _NOT_A_CARD_PIN.search(before) and (not is_long or before.endswith("card "))
