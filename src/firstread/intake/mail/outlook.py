"""Converting Outlook's .msg files to ordinary mail."""

from base64 import encodebytes
from email.header import Header
from email.parser import HeaderParser
from email.utils import encode_rfc2231, format_datetime
from io import BytesIO
from typing import TYPE_CHECKING

from firstread.errors import InputError
from firstread.intake.mail import mime

if TYPE_CHECKING:
    from oxmsg import Message
    from oxmsg.attachment import Attachment

# Property ids, from [MS-OXPROPS].
_TRANSPORT_HEADERS = 0x007D
_DELIVERY_TIME = 0x0E06
_HTML = 0x1013
_SHORT_FILE_NAME = 0x3704
_DISPLAY_NAME = 0x3001
_SENDER_ADDRESSES = (0x5D02, 0x5D01, 0x0065, 0x0C1F)
_ID_HEADERS = {"Message-ID": 0x1035, "In-Reply-To": 0x1042, "References": 0x1039}

_REPORT_TYPES = {
    ".NDR": "delivery-status",
    ".IPNRN": "disposition-notification",
    ".IPNNRN": "disposition-notification",
}


def msg_to_mime(data: bytes) -> bytes:
    """Return a .msg file as MIME. Raises InputError if it is damaged or the extra is missing."""
    try:
        from oxmsg import Message
    except ImportError:
        raise InputError(
            "reading Outlook .msg files needs the extra 'outlook': pip install '.[outlook]'"
        ) from None
    mime.SIZE.check(len(data))
    try:
        return _as_mime(Message.load(BytesIO(data)))
    except InputError:
        raise
    except Exception as error:  # The library has no error type of its own for a damaged file.
        raise InputError(f"this is not a readable Outlook .msg file ({error})") from error


def _as_mime(message: "Message") -> bytes:
    mime.PARTS.check(len(message.attachments))
    versions = [_leaf("text/plain; charset=utf-8", _utf8(message.body))]
    if html := message.properties.binary_prop_value(_HTML):
        versions.append(_leaf(f"text/html; charset={message.properties.body_encoding}", html))
    elif message.html_body:
        versions.append(_leaf("text/html; charset=utf-8", _utf8(message.html_body)))
    parts = [_multipart("alternative", versions), *map(_file, message.attachments)]
    report = _REPORT_TYPES.get("." + message.message_class.rstrip("\0").rpartition(".")[2].upper())
    head = "".join(f"{name}: {' '.join(value.split())}\n" for name, value in _headers(message))
    return _utf8(head) + _multipart(f"report; report-type={report}" if report else "mixed", parts)


def _headers(message: "Message") -> list[tuple[str, str]]:
    """Return the headers that it arrived with, and what Outlook recorded for missing ones."""
    text = _string(message, _TRANSPORT_HEADERS)
    if text.startswith("Microsoft Mail Internet Headers"):
        text = text.partition("\n")[2]
    arrived = HeaderParser().parsestr(text)
    addresses = (_string(message, pid) for pid in _SENDER_ADDRESSES)
    time = message.properties.date_prop_value(_DELIVERY_TIME) or message.sent_date
    recorded = {
        # A sender inside Exchange also has a directory path, which is no address.
        "From": next((address for address in addresses if "@" in address), ""),
        "Subject": Header(" ".join(message.subject.rstrip("\0").split()), "utf-8").encode(),
        "Date": format_datetime(time) if time else "",
        "Auto-Submitted": "auto-replied" if "ooftemplate" in message.message_class.lower() else "",
        **{name: _string(message, pid) for name, pid in _ID_HEADERS.items()},
    }
    return [
        *(item for item in arrived.items() if not item[0].lower().startswith("content-")),
        *(item for item in recorded.items() if item[1] and item[0] not in arrived),
    ]


def _file(attachment: "Attachment") -> bytes:
    names = (_string(attachment, pid) for pid in (_SHORT_FILE_NAME, _DISPLAY_NAME))
    name = (attachment.file_name or "").rstrip("\0") or next(filter(None, names), "")
    disposition = f"Content-Disposition: attachment; filename*={encode_rfc2231(name, 'utf-8')}\n"
    return disposition.encode() + _leaf("application/octet-stream", attachment.file_bytes or b"")


def _leaf(kind: str, content: bytes) -> bytes:
    head = f"Content-Type: {kind}\nContent-Transfer-Encoding: base64\n\n"
    return head.encode() + encodebytes(content)


def _multipart(kind: str, parts: list[bytes]) -> bytes:
    """Build a multipart with a fixed boundary, so that one file always gives the same bytes."""
    boundary = f"_{kind.partition(';')[0]}_"
    head = f'Content-Type: multipart/{kind}; boundary="{boundary}"\n'.encode()
    mark = f"\n--{boundary}".encode()
    return head + b"".join(mark + b"\n" + part for part in parts) + mark + b"--\n"


def _string(owner: "Message | Attachment", pid: int) -> str:
    return (owner.properties.str_prop_value(pid) or "").rstrip("\0")


def _utf8(text: str | None) -> bytes:
    return (text or "").rstrip("\0").encode("utf-8", "replace")
