"""One mail's text, attachments and attached mails, gathered from all its parts."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count

from firstread.errors import InputError
from firstread.intake.mail import mime
from firstread.intake.mail.charsets import decode
from firstread.intake.mail.headers import address_in, header_text
from firstread.intake.mail.mime import NotMailError, Part
from firstread.intake.mail.outlook import msg_to_mime
from firstread.message import Attachment
from firstread.parts.html import html_to_text

_SIGNATURE_MARK = "-- "

_TEXT_TYPES = ("text/plain", "text/html", "text/enriched", "text/markdown", "multipart/")
_MAIL_TYPES = ("message/rfc822", "message/global")
_PROTOCOL_PARTS = (
    "pkcs7-signature",
    "pgp-signature",
    "delivery-status",
    "disposition-notification",
)
# Exchange turns the text after an inline photo into an attachment with such a name.
_DISPLACED_TEXT = re.compile(r"ATT\d+\.(?:txt|html?)", re.IGNORECASE)
_EMBEDDED_FILE = re.compile(rb"(?<==[\"'])data:[^\"'<>]*+")
_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)
_POINTS_TO_HTML = re.compile(r"html|browser|(?:e-?mail|mail) (?:client|reader)", re.IGNORECASE)
_HTML_PAGE = re.compile(rb"\s*+<(?:!doctype html|html)[\s>]", re.IGNORECASE)
_NO_LETTER = re.compile(r"[\W_]+")
_LONGEST_PLACEHOLDER = 400
_OPENING_LETTERS = 30
_LONGEST_NAME = 255


@dataclass(slots=True)
class ParsedMail:
    """A mail's headers and decoded content, with quoted history still in its text."""

    headers: Part
    subject: str
    author: str | None
    text: str = ""
    attachments: list[Attachment] = field(default_factory=list)
    enclosed: list[tuple[Attachment, "ParsedMail"]] = field(default_factory=list)
    """The attachments that are mails themselves."""

    @property
    def has_parent(self) -> bool:
        return "in-reply-to" in self.headers or "references" in self.headers

    @property
    def whole_text(self) -> str:
        return join_paragraphs([self.text, *self.enclosed_texts])

    @property
    def enclosed_texts(self) -> list[str]:
        return [join_paragraphs([inner.subject, inner.whole_text]) for _, inner in self.enclosed]


def parse_mail(data: bytes) -> ParsedMail:
    """Parse a mail and the mails attached to it. Raises InputError past a limit."""
    return _MailParser().parse(data, depth=0)


def join_paragraphs(texts: Iterable[str]) -> str:
    """Join the texts that are not blank, with a blank line between them."""
    return "\n\n".join(bare for text in texts if (bare := text.strip()))


class _MailParser:
    """Parses a mail and the mails inside it, which all count towards the same limits."""

    def __init__(self) -> None:
        self._part_numbers = count()
        self._text_bytes = 0

    def parse(self, data: bytes, depth: int) -> ParsedMail:
        mime.ATTACHED_DEPTH.check(depth)
        mail = mime.parse(data, self._part_numbers)
        subject = mail.get("subject", "")
        parsed = ParsedMail(
            mail,
            subject=header_text(subject, None if subject.isascii() else _first_charset(mail)),
            author=address_in(mail.get("from", "")) or address_in(mail.get("sender", "")),
        )
        self._gather_attachments(mail, parsed, depth)
        parsed.text = self._text(mail).strip()
        return parsed

    def _gather_attachments(self, part: Part, parsed: ParsedMail, depth: int) -> None:
        kind = part.get_content_type()
        if kind.endswith(_PROTOCOL_PARTS):
            return
        for child in part.children:
            self._gather_attachments(child, parsed, depth)
        if part.children or _is_text(part):
            return
        name, content = _file_name(part), part.content
        attachment = Attachment(name or f"unnamed {header_text(kind)}", sha256(content).hexdigest())
        parsed.attachments.append(attachment)
        is_mail = kind in _MAIL_TYPES or name.lower().endswith(".eml")
        if name.lower().endswith(".msg"):
            with suppress(InputError):  # Damaged, or without the extra: it stays a listed file.
                content, is_mail = msg_to_mime(content), True
        if is_mail:
            with suppress(NotMailError):
                parsed.enclosed.append((attachment, self.parse(content, depth + 1)))

    def _text(self, part: Part) -> str:
        if part.get_content_type().endswith(_PROTOCOL_PARTS):
            return ""
        if not part.children:
            return self._decoded(part) if _is_text(part) else ""
        if part.get_content_type() == "multipart/alternative":
            return self._best_alternative(part.children)
        return join_paragraphs(map(self._text, part.children))

    def _best_alternative(self, versions: list[Part]) -> str:
        """Return the plain version, unless it is blank, cut short or only points to the HTML."""
        best = ""
        for version in sorted(versions, key=lambda part: part.get_content_type() != "text/plain"):
            text = self._text(version).strip()
            if text and (not best or _is_placeholder(best, text)):
                best = text
        return best

    def _decoded(self, part: Part) -> str:
        content, charset = part.content, part.parameter("charset")
        is_html = part.get_content_type() == "text/html" or _HTML_PAGE.match(content)
        if is_html:
            content = _EMBEDDED_FILE.sub(b"", content)
            if not charset and (declared := _META_CHARSET.search(content, 0, 4096)):
                charset = declared[1].decode()
        self._text_bytes += len(content)
        mime.TEXT_SIZE.check(self._text_bytes)
        text = decode(content, charset)
        if is_html:
            return html_to_text(text)
        if part.parameter("format").lower() == "flowed":
            return _unflow(text, delete_space=part.parameter("delsp").lower() == "yes")
        return text


def _unflow(text: str, *, delete_space: bool) -> str:
    """Rejoin the wrapped lines of a format=flowed text (RFC 3676)."""
    paragraphs: list[tuple[int, list[str]]] = []
    flowing = False
    for line in text.split("\n"):
        unquoted = line.lstrip(">")
        depth = len(line) - len(unquoted)
        words = unquoted.removeprefix(" ")
        if not (flowing and words and depth == paragraphs[-1][0]) or words == _SIGNATURE_MARK:
            paragraphs.append((depth, []))
        flowing = words.endswith(" ") and words != _SIGNATURE_MARK
        paragraphs[-1][1].append(words[:-1] if flowing and delete_space else words)
    return "\n".join(
        (">" * depth + " " if depth else "") + "".join(pieces) for depth, pieces in paragraphs
    )


def _is_text(part: Part) -> bool:
    """Whether a leaf is the mail's own words. A multipart is a leaf if its boundary is broken."""
    if not part.get_content_type().startswith(_TEXT_TYPES):
        return False
    disposition = part.keyword("content-disposition")
    if name := _file_name(part):
        is_shown = disposition == "inline" and not name.lower().endswith((".eml", ".log", ".csv"))
        return is_shown or bool(_DISPLACED_TEXT.fullmatch(name))
    return disposition != "attachment"


def _file_name(part: Part) -> str:
    name = part.parameter("filename", "content-disposition") or part.parameter("name")
    return header_text(name)[-_LONGEST_NAME:] if name else ""


def _first_charset(part: Part) -> str:
    return part.parameter("charset") or next(filter(None, map(_first_charset, part.children)), "")


def _is_placeholder(plain: str, rich: str) -> bool:
    """Return whether the plain version is only a stub for the rich one."""
    if _POINTS_TO_HTML.search(plain, 0, _LONGEST_PLACEHOLDER) and not _POINTS_TO_HTML.search(rich):
        return True
    few, many = _NO_LETTER.sub("", plain), _NO_LETTER.sub("", rich)
    if len(plain) <= _LONGEST_PLACEHOLDER:
        return len(many) > 1.2 * len(few)
    # A gateway adds its long disclaimer to a blank plain part too.
    return len(many) > len(few) and many[:_OPENING_LETTERS] not in few
