"""Seeing through the desk's own relays, forms and forwards to the customer and their words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from firstread.intake.mail.body import Letter, paragraphs
from firstread.intake.mail.headers import ADDRESS, Domains, address_in
from firstread.intake.mail.markers import (
    FORWARD_MARK,
    FORWARD_SUBJECT,
    REPLY_SUBJECT,
    bare,
    header_block_at,
    is_quoted,
    next_filled,
)
from firstread.intake.mail.quotes import attribution_at, trim_quotes
from firstread.intake.mail.robots import declares_itself_a_robot, is_daemon, robot_reason
from firstread.message import Attachment

_ADDRESS_LINE = re.compile(
    r"^[ \t*]{0,8}(?:(?:your|customer|contact|merchant|reply|sender|work|business)(?:'s)? )?"
    r"(?:(?:adresse |indirizzo )?e-?mail(?:[- ]?(?:address|adresse|adres))?|courriel"
    r"|correo(?: electrónico)?|e-post|from|reply[- ]to)[ *]{0,3}[:：=]?[\s*]{1,40}+"
    rf"((?:[^\n<@]{{0,60}}<)?{ADDRESS.pattern})",
    re.IGNORECASE | re.MULTILINE,
)


def address_in_form(text: str, own: Domains) -> str | None:
    """The first one given: the form's own field stands above whatever the customer typed."""
    lines = _ADDRESS_LINE.finditer(text.replace(":", ": ")) if "@" in text else ()
    return next(filter(None, (own.outsider(address_in(line[1])) for line in lines)), None)


@dataclass(frozen=True, slots=True)
class EarlierMail:
    """A mail that is quoted or forwarded in another's text."""

    start: int
    end: int
    """The lines that introduce it. Its own words follow them."""
    author: str | None
    subject: str = ""
    reply_to: str | None = None


@dataclass(frozen=True, slots=True)
class Forward:
    note: str
    customer: str
    subject: str
    text: str


def earlier_mails(lines: list[str]) -> Iterator[EarlierMail]:
    n = 0
    while n < len(lines):
        if block := header_block_at(lines, n):
            reply_to = address_in(block.fields.get("reply-to", ""))
            yield EarlierMail(n, block.end, block.author, block.fields.get("subject", ""), reply_to)
            n = block.end
        elif said := attribution_at(lines, n):
            yield EarlierMail(said.end, said.end, said.author)
            n = said.end
        else:
            n += 1


def has_forward_mark(text: str) -> bool:
    return any(FORWARD_MARK.fullmatch(bare(line)) for line in text.split("\n"))


def inline_forward(text: str, own: Domains) -> Forward | None:
    """The first mail from outside. Any that it forwards in turn is the customer's evidence."""
    lines = text.split("\n")
    mails = list(earlier_mails(lines))
    ends = [mail.start for mail in mails[1:]] + [len(lines)]
    for mail, end in zip(mails, ends, strict=False):
        customer = mail.author
        if customer in own:
            form = "\n".join(map(bare, lines[mail.end : end]))
            customer = own.outsider(mail.reply_to) or address_in_form(form, own)
            if not customer:
                continue
        if not customer:
            # A name with no address may be the customer's, so no one below it can be trusted.
            return None
        note = "\n".join(lines[: mail.start]).rstrip("> \n")
        return Forward(note, customer, mail.subject, _unquoted(lines, mail.end))
    return None


def _unquoted(lines: list[str], start: int) -> str:
    """Some clients mark a forwarded mail with ">", as they would a quotation."""
    first = next_filled(lines, start)
    if first == len(lines) or not is_quoted(lines[first]):
        return "\n".join(lines[start:])
    return "\n".join(
        line.lstrip(" \t")[1:].removeprefix(" ") if is_quoted(line) else line
        for line in lines[start:]
    )


_RELAY_HEADERS = ("x-original-from", "x-original-sender")


@dataclass(frozen=True, slots=True)
class Origin:
    sender: str | None
    body: str
    attachments: tuple[Attachment, ...]
    robot: str | None = None


def as_written(letter: Letter) -> Origin:
    """The mail taken at face value."""
    robot = robot_reason(letter)
    words = _new_words(letter.text, letter.subject, has_parent=letter.has_parent)
    body = paragraphs([words, *([] if robot else letter.enclosed_texts)])
    return Origin(letter.author, body, tuple(letter.attachments), robot)


def unwrapped(letter: Letter, own: Domains) -> Origin:
    if letter.author in own:
        relayed = (address_in(letter.headers.get(name, "")) for name in _RELAY_HEADERS)
        letter = replace(letter, author=next(filter(None, relayed), letter.author))
    origin = as_written(letter)
    if letter.author not in own:
        return origin
    if customer := _form_customer(letter, own, is_robot=bool(origin.robot)):
        return replace(origin, sender=customer, robot=None)
    if origin.robot:
        return origin
    # What a colleague quotes may be a customer's words that the desk has never seen.
    return (
        _attached_forward(letter, own)
        or _inline_forward(letter, own)
        or replace(origin, body=letter.whole_text)
    )


def _form_customer(letter: Letter, own: Domains, *, is_robot: bool) -> str | None:
    """A form's subject is the customer's to choose, so it may read like a robot's."""
    if is_robot and (letter.has_parent or declares_itself_a_robot(letter)):
        return None
    if customer := own.outsider(address_in(letter.headers.get("reply-to", ""))):
        return customer
    if FORWARD_SUBJECT.match(letter.subject):
        return None
    lines = letter.text.split("\n")
    end = next((mail.start for mail in earlier_mails(lines)), len(lines))
    return address_in_form("\n".join(lines[:end]), own)


def _attached_forward(letter: Letter, own: Domains) -> Origin | None:
    inside = [(inner, unwrapped(inner, own)) for _, inner in letter.enclosed]
    customers = {own.outsider(origin.sender) for _, origin in inside if not origin.robot} - {None}
    if len(customers) != 1:
        return None
    texts = [letter.text]
    wrappers = {wrapper for wrapper, _ in letter.enclosed}
    files = [file for file in letter.attachments if file not in wrappers]
    for inner, origin in inside:
        words = inner.whole_text if _quotes(inner.text, origin.sender) else origin.body
        texts += [_unless_repeated(inner.subject, letter.subject), words]
        files += origin.attachments
    return Origin(customers.pop(), paragraphs(texts), tuple(files))


def _inline_forward(letter: Letter, own: Domains) -> Origin | None:
    if REPLY_SUBJECT.match(letter.subject) and not has_forward_mark(letter.text):
        return None
    forward = inline_forward(letter.text, own)
    if not forward or is_daemon(forward.customer):
        return None
    subject = _unless_repeated(forward.subject, letter.subject)
    body = paragraphs([forward.note, subject, _forwarded_words(forward), *letter.enclosed_texts])
    return Origin(forward.customer, body, tuple(letter.attachments))


def _forwarded_words(forward: Forward) -> str:
    if _quotes(forward.text, forward.customer):
        return forward.text
    return _new_words(forward.text, forward.subject, has_parent=False)


def _new_words(text: str, subject: str, *, has_parent: bool) -> str:
    if FORWARD_SUBJECT.match(subject):
        return text
    return trim_quotes(text, is_reply=has_parent or bool(REPLY_SUBJECT.match(subject)))


def _quotes(text: str, customer: str | None) -> bool:
    """Whether a thread holds the customer's earlier mails, which only the colleague has read."""
    return any(mail.author == customer for mail in earlier_mails(text.split("\n")))


def _unless_repeated(subject: str, outer_subject: str) -> str:
    return "" if subject in outer_subject else subject
