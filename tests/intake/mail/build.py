"""Small mails for tests, written as bytes so that they can be as wrong as real ones."""

from firstread.intake.mail import Mail, read_mail

OWN = ["desk.example"]
ADA = "ada@shop.example"
HAL = "hal@desk.example"


def raw(body: str | bytes = "It is broken.", *, top: str = "", **headers: str | bytes) -> bytes:
    """`top` stands above the other headers. An underscore in a header's name is a hyphen."""
    fields = {"From": f"Ada <{ADA}>", "Subject": "Terminal"} | headers
    lines = [_bytes(f"{name.replace('_', '-')}: ") + _bytes(text) for name, text in fields.items()]
    return _bytes(top) + b"\n".join(lines) + b"\n\n" + _bytes(body)


def read(body: str | bytes = "It is broken.", **headers: str | bytes) -> Mail:
    return read_mail(raw(body, **headers), OWN)


def part(kind: str, content: str | bytes, *headers: str) -> bytes:
    return "\n".join([f"Content-Type: {kind}", *headers, "", ""]).encode() + _bytes(content)


def multipart(subtype: str, *parts: bytes, boundary: str = "cut") -> dict:
    """Keyword arguments for `raw` and `read`."""
    mark = f"--{boundary}".encode()
    body = b"".join(mark + b"\n" + each + b"\n" for each in parts) + mark + b"--\n"
    return {"body": body, "Content_Type": f"multipart/{subtype}; boundary={boundary}"}


def with_attached(note: str, *mails: bytes, boundary: str = "cut") -> dict:
    attached = (part("message/rfc822", mail) for mail in mails)
    return multipart("mixed", part("text/plain", note), *attached, boundary=boundary)


def _bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text
