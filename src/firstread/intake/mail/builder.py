"""Writing MIME, so that Outlook's own formats can be read like any other mail."""

from base64 import encodebytes
from email.header import Header
from email.utils import encode_rfc2231

# Outlook's compressed RTF has no type of its own.
COMPRESSED_RTF = "application/x-compressed-rtf"


def leaf(kind: str, content: bytes) -> bytes:
    head = f"Content-Type: {kind}\nContent-Transfer-Encoding: base64\n\n"
    return head.encode() + encodebytes(content)


def file(name: str, content: bytes, kind: str = "application/octet-stream") -> bytes:
    disposition = f"Content-Disposition: attachment; filename*={encode_rfc2231(name, 'utf-8')}\n"
    return disposition.encode() + leaf(kind, content)


def rtf_body(compressed: bytes) -> bytes:
    return file("body.rtf", compressed, COMPRESSED_RTF)


def multipart(kind: str, parts: list[bytes]) -> bytes:
    """Build a multipart with a fixed boundary, so that one file always gives the same bytes."""
    boundary = f"_{kind.partition(';')[0]}_"
    head = f'Content-Type: multipart/{kind}; boundary="{boundary}"\n'.encode()
    mark = f"\n--{boundary}".encode()
    return head + b"".join(mark + b"\n" + part for part in parts) + mark + b"--\n"


def encoded_subject(subject: str) -> str:
    return Header(" ".join(subject.rstrip("\0").split()), "utf-8").encode()
