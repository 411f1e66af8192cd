"""Converting Outlook's .msg files to ordinary mail."""

from email.parser import HeaderParser
from email.utils import format_datetime
from io import BytesIO
from typing import TYPE_CHECKING

from firstread.errors import InputError
from firstread.intake.mail import builder, mime

if TYPE_CHECKING:
    from oxmsg import Message
    from oxmsg.attachment import Attachment

# Property ids, from [MS-OXPROPS].
_TRANSPORT_HEADERS = 0x007D
_DELIVERY_TIME = 0x0E06
_RTF = 0x1009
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
    versions = [builder.leaf("text/plain; charset=utf-8", _utf8(message.body))]
    if html := message.properties.binary_prop_value(_HTML):
        versions.append(
            builder.leaf(f"text/html; charset={message.properties.body_encoding}", html)
        )
    elif message.html_body:
        versions.append(builder.leaf("text/html; charset=utf-8", _utf8(message.html_body)))
    elif not _utf8(message.body).strip() and (rtf := message.properties.binary_prop_value(_RTF)):
        versions.append(builder.rtf_body(rtf))
    parts = [builder.multipart("alternative", versions), *map(_file, message.attachments)]
    report = _REPORT_TYPES.get("." + message.message_class.rstrip("\0").rpartition(".")[2].upper())
    head = "".join(f"{name}: {' '.join(value.split())}\n" for name, value in _headers(message))
    return _utf8(head) + builder.multipart(
        f"report; report-type={report}" if report else "mixed", parts
    )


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
        "Subject": builder.encoded_subject(message.subject),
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
    return builder.file(name, attachment.file_bytes or b"")


def _string(owner: "Message | Attachment", pid: int) -> str:
    return (owner.properties.str_prop_value(pid) or "").rstrip("\0")


def _utf8(text: str | None) -> bytes:
    return (text or "").rstrip("\0").encode("utf-8", "replace")
