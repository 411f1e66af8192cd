"""One mail's text, attachments and attached mails, gathered from all its parts."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count

from firstread.errors import InputError
from firstread.intake.mail import builder, mime, rtf, winmail
from firstread.intake.mail.charsets import decode
from firstread.intake.mail.headers import address_in, header_text
from firstread.intake.mail.mime import NotMailError, Part, UnreadableError
from firstread.intake.mail.outlook import msg_to_mime
from firstread.intake.mail.signed import smime_to_mime, without_pgp_armor
from firstread.message import Attachment
from firstread.parts.html import html_to_text

_SIGNATURE_MARK = "-- "

_TEXT_TYPES = ("text/plain", "text/html", "text/enriched", "text/markdown", "multipart/")
_MAIL_TYPES = ("message/rfc822", "message/global")
_PROTOCOL_PARTS = (
    "pkcs7-signature",
    "pgp-signature",
    "pgp-encrypted",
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
_MUCH_LONGER = 1.2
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
        self._opened_bytes = 0

    def parse(self, data: bytes, depth: int) -> ParsedMail:
        mime.ATTACHED_DEPTH.check(depth)
        mail = mime.parse(data, self._part_numbers)
        self._open_envelopes(mail)
        subject = mail.get("subject", "")
        parsed = ParsedMail(
            mail,
            subject=header_text(subject, None if subject.isascii() else _first_charset(mail)),
            author=address_in(mail.get("from", "")) or address_in(mail.get("sender", "")),
        )
        self._gather_attachments(mail, parsed, depth)
        parsed.text = self._whole_text(mail)
        return parsed

    def _open_envelopes(self, part: Part) -> None:
        """Open the parts that only wrap a body. They count towards the limits like multiparts."""
        for child in part.children:
            if part.get_content_type() == "multipart/encrypted":
                child.fault = "encrypted"
            else:
                self._open_envelopes(child)
        try:
            inside = None if part.children else self._inside(part)
        except UnreadableError as error:
            part.fault = str(error)
            return
        if inside:
            self._opened_bytes += len(inside)
            mime.OPENED_SIZE.check(self._opened_bytes)
            part.opened = mime.parse(inside, self._part_numbers, part.depth + 1)
            self._open_envelopes(part.opened)

    def _inside(self, part: Part) -> bytes | None:
        kind, name = part.get_content_type(), _file_name(part).lower()
        if kind.endswith("ms-tnef") or name in ("winmail.dat", "win.dat"):
            return _from_winmail(part)
        # A name such as invoice.pdf.p7m is that of a signed document, not of the mail's body.
        if name == "smime.p7m" or (kind.endswith("pkcs7-mime") and name.count(".") < 2):
            return smime_to_mime(part.content)
        if kind == builder.COMPRESSED_RTF:
            self._count_text(len(part.content) * rtf.MOST_EXPANSION)
            text = rtf.compressed_rtf_to_text(part.content)
            return builder.leaf("text/plain; charset=utf-8", text.encode())
        return None

    def _gather_attachments(self, part: Part, parsed: ParsedMail, depth: int) -> None:
        kind = part.get_content_type()
        if kind.endswith(_PROTOCOL_PARTS):
            return
        for child in [part.opened] if part.opened is not None else part.children:
            self._gather_attachments(child, parsed, depth)
        if not part.fault and (part.opened is not None or part.children or _is_text(part)):
            return
        name, content = _file_name(part), part.content
        digest = sha256(content).hexdigest()
        is_mail = kind in _MAIL_TYPES or name.lower().endswith(".eml")
        if name.lower().endswith(".msg"):
            with suppress(InputError):  # Damaged, or without the extra: it stays a listed file.
                content, is_mail = msg_to_mime(content), True
        if kind == winmail.ATTACHED_MAIL:
            with suppress(UnreadableError):
                content, is_mail = _from_winmail(part), True
        name = name or f"unnamed {header_text(kind)}"
        attachment = Attachment(f"{name} ({part.fault})" if part.fault else name, digest)
        parsed.attachments.append(attachment)
        if is_mail:
            with suppress(NotMailError):
                parsed.enclosed.append((attachment, self.parse(content, depth + 1)))

    def _whole_text(self, part: Part) -> str:
        """Return a part's text with that in its envelopes, of which it often has a plain copy."""
        outer = self._text(part).strip()
        if not (inner := join_paragraphs(map(self._whole_text, _opened_in(part)))):
            return outer
        seen, found = _NO_LETTER.sub("", outer), _NO_LETTER.sub("", inner)
        if outer and found[:_OPENING_LETTERS] in seen and len(found) <= _MUCH_LONGER * len(seen):
            return outer
        return inner if seen in found else join_paragraphs([inner, outer])

    def _text(self, part: Part) -> str:
        if part.get_content_type().endswith(_PROTOCOL_PARTS):
            return ""
        if not part.children:
            is_words = part.opened is None and _is_text(part)
            return without_pgp_armor(self._decoded(part)) if is_words else ""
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
        self._count_text(len(content))
        text = decode(content, charset)
        if is_html:
            return html_to_text(text)
        if part.parameter("format").lower() == "flowed":
            return _unflow(text, delete_space=part.parameter("delsp").lower() == "yes")
        return text

    def _count_text(self, size: int) -> None:
        self._text_bytes += size
        mime.TEXT_SIZE.check(self._text_bytes)


def _from_winmail(part: Part) -> bytes:
    inside, is_whole = winmail.winmail_to_mime(part.content)
    part.fault = "" if is_whole else "damaged"
    return inside


def _opened_in(part: Part) -> Iterator[Part]:
    if part.opened is not None:
        yield part.opened
    for child in part.children:
        yield from _opened_in(child)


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
        return len(many) > _MUCH_LONGER * len(few)
    # A gateway adds its long disclaimer to a blank plain part too.
    return len(many) > len(few) and many[:_OPENING_LETTERS] not in few
