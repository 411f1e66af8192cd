"""Finding the customer and their words behind the desk's own relays, forms and forwards."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from firstread.intake.mail.body import ParsedMail, join_paragraphs
from firstread.intake.mail.headers import Domains, address_in
from firstread.intake.mail.robots import has_robot_headers, is_daemon, robot_reason
from firstread.message import Attachment
from firstread.parts.markers import (
    FORWARD_MARK,
    FORWARD_SUBJECT,
    REPLY_SUBJECT,
    bare,
    header_block_at,
    is_quoted,
    next_filled,
)
from firstread.parts.quotes import attribution_at, new_words
from firstread.util.addresses import ADDRESS

_ADDRESS_LINE = re.compile(
    r"^[ \t*]{0,8}(?:(?:your|customer|contact|merchant|reply|sender|work|business)(?:'s)? )?"
    r"(?:(?:adresse |indirizzo )?e-?mail(?:[- ]?(?:address|adresse|adres))?|courriel"
    r"|correo(?: electrónico)?|e-post|from|reply[- ]to)[ *]{0,3}[:：=]?[\s*]{1,40}+"
    rf"((?:[^\n<@]{{0,60}}<)?{ADDRESS.pattern})",
    re.IGNORECASE | re.MULTILINE,
)

_RELAY_HEADERS = ("x-original-from", "x-original-sender")


@dataclass(frozen=True, slots=True)
class Origin:
    """Who a mail is really from, and what they wrote and attached."""

    sender: str | None
    body: str
    attachments: tuple[Attachment, ...]
    robot: str | None = None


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
    """A customer's mail inside a colleague's text, and the colleague's note above it."""

    note: str
    customer: str
    subject: str
    text: str


def find_origin(parsed: ParsedMail, own: Domains) -> Origin:
    """Return a mail's origin. Only a sender in the `own` domains may speak for someone else."""
    if parsed.author in own:
        relayed = (address_in(parsed.headers.get(name, "")) for name in _RELAY_HEADERS)
        parsed = replace(parsed, author=next(filter(None, relayed), parsed.author))
    origin = direct_origin(parsed)
    if parsed.author not in own:
        return origin
    if customer := _form_customer(parsed, own, is_robot=bool(origin.robot)):
        return replace(origin, sender=customer, robot=None)
    if origin.robot:
        return origin
    # What a colleague quotes may be a customer's words that the desk has never seen.
    return (
        _attached_forward(parsed, own)
        or _inline_forward(parsed, own)
        or replace(origin, body=parsed.whole_text)
    )


def direct_origin(parsed: ParsedMail) -> Origin:
    """Return a mail's origin with its author as the sender, whatever it forwards."""
    robot = robot_reason(parsed)
    words = new_words(parsed.text, parsed.subject, has_parent=parsed.has_parent)
    body = join_paragraphs([words, *([] if robot else parsed.enclosed_texts)])
    return Origin(parsed.author, body, tuple(parsed.attachments), robot)


def _form_customer(parsed: ParsedMail, own: Domains, *, is_robot: bool) -> str | None:
    """Return the customer's address if this is a contact form's mail.

    The customer chooses a form's subject, so one that reads like a robot's does not rule it out.
    """
    if is_robot and (parsed.has_parent or has_robot_headers(parsed)):
        return None
    if customer := own.outsider(address_in(parsed.headers.get("reply-to", ""))):
        return customer
    if FORWARD_SUBJECT.match(parsed.subject):
        return None
    lines = parsed.text.split("\n")
    end = next((mail.start for mail in _earlier_mails(lines)), len(lines))
    return _address_in_form("\n".join(lines[:end]), own)


def _address_in_form(text: str, own: Domains) -> str | None:
    """Return the first outside address, since the form's own field stands above typed text."""
    lines = _ADDRESS_LINE.finditer(text.replace(":", ": ")) if "@" in text else ()
    return next(filter(None, (own.outsider(address_in(line[1])) for line in lines)), None)


def _attached_forward(parsed: ParsedMail, own: Domains) -> Origin | None:
    inside = [(inner, find_origin(inner, own)) for _, inner in parsed.enclosed]
    customers = {own.outsider(origin.sender) for _, origin in inside if not origin.robot} - {None}
    if len(customers) != 1:
        return None
    texts = [parsed.text]
    wrappers = {wrapper for wrapper, _ in parsed.enclosed}
    files = [file for file in parsed.attachments if file not in wrappers]
    for inner, origin in inside:
        words = inner.whole_text if _quotes(inner.text, origin.sender) else origin.body
        texts += [_unless_repeated(inner.subject, parsed.subject), words]
        files += origin.attachments
    return Origin(customers.pop(), join_paragraphs(texts), tuple(files))


def _inline_forward(parsed: ParsedMail, own: Domains) -> Origin | None:
    if REPLY_SUBJECT.match(parsed.subject) and not _has_forward_mark(parsed.text):
        return None
    forward = _first_outside_mail(parsed.text, own)
    if not forward or is_daemon(forward.customer):
        return None
    subject = _unless_repeated(forward.subject, parsed.subject)
    body = join_paragraphs(
        [forward.note, subject, _forwarded_words(forward), *parsed.enclosed_texts]
    )
    return Origin(forward.customer, body, tuple(parsed.attachments))


def _first_outside_mail(text: str, own: Domains) -> Forward | None:
    """Return the first mail from outside. Any that it forwards in turn stays in its text."""
    lines = text.split("\n")
    mails = list(_earlier_mails(lines))
    ends = [mail.start for mail in mails[1:]] + [len(lines)]
    for mail, end in zip(mails, ends, strict=False):
        customer = mail.author
        if customer in own:
            form = "\n".join(map(bare, lines[mail.end : end]))
            customer = own.outsider(mail.reply_to) or _address_in_form(form, own)
            if not customer:
                continue
        if not customer:
            # A name with no address may be the customer's, so no one below it can be trusted.
            return None
        note = "\n".join(lines[: mail.start]).rstrip("> \n")
        return Forward(note, customer, mail.subject, _unquoted(lines, mail.end))
    return None


def _earlier_mails(lines: list[str]) -> Iterator[EarlierMail]:
    n = 0
    while n < len(lines):
        if block := header_block_at(lines, n):
            reply_to = address_in(block.fields.get("reply-to", ""))
            yield EarlierMail(n, block.end, block.author, block.fields.get("subject", ""), reply_to)
            n = block.end
        elif attribution := attribution_at(lines, n):
            yield EarlierMail(attribution.end, attribution.end, attribution.author)
            n = attribution.end
        else:
            n += 1


def _has_forward_mark(text: str) -> bool:
    return any(FORWARD_MARK.fullmatch(bare(line)) for line in text.split("\n"))


def _unquoted(lines: list[str], start: int) -> str:
    """Return the lines from `start`, without the ">" that some clients put on a forward."""
    first = next_filled(lines, start)
    if first == len(lines) or not is_quoted(lines[first]):
        return "\n".join(lines[start:])
    return "\n".join(
        line.lstrip(" \t")[1:].removeprefix(" ") if is_quoted(line) else line
        for line in lines[start:]
    )


def _forwarded_words(forward: Forward) -> str:
    if _quotes(forward.text, forward.customer):
        return forward.text
    return new_words(forward.text, forward.subject, has_parent=False)


def _quotes(text: str, customer: str | None) -> bool:
    """Whether a thread holds the customer's earlier mails, which only the colleague has read."""
    return any(mail.author == customer for mail in _earlier_mails(text.split("\n")))


def _unless_repeated(subject: str, outer_subject: str) -> str:
    return "" if subject in outer_subject else subject
