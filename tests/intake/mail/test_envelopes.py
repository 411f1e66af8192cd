"""Bodies that arrive inside S/MIME, PGP armor or winmail.dat."""

import random
import struct
from base64 import encodebytes

import pytest
from asn1crypto import cms
from compressed_rtf import compress

from firstread.errors import InputError
from firstread.intake.mail import read_mail
from firstread.intake.mail.outlook import msg_to_mime
from tests.intake.mail.build import ADA, HAL, OWN, multipart, part, raw, read, with_attached
from tests.intake.mail.compound_file import msg_file

WORDS = "The café's terminal will not power on."
PLAIN = part("text/plain; charset=utf-8", WORDS)
RTF = rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0\fcharset0 Arial;}}\f0 %s\par}"
RTF_WORDS = compress(RTF % rb"The caf\'e9's {\b terminal} will not power on.")
SMIME = "application/pkcs7-mime; smime-type=signed-data; name=smime.p7m"
TNEF = "application/ms-tnef; name=winmail.dat"
BODY, PROPERTIES, NEW_FILE, FILE_PROPERTIES = 0x800C, 0x9003, 0x9002, 0x9005


def encoded(kind, content):
    return {
        "body": encodebytes(content),
        "Content_Type": kind,
        "Content_Transfer_Encoding": "base64",
    }


def attached(kind, content):
    return part(kind, encodebytes(content), "Content-Transfer-Encoding: base64")


def names(mail):
    return [file.name for file in mail.attachments]


def der(content):
    signed = {
        "version": "v1",
        "digest_algorithms": [],
        "encap_content_info": {"content_type": "data", "content": content},
        "signer_infos": [],
    }
    return cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump()


def ber(content):
    """With no lengths and the content in pieces, as a sender that streams writes it."""
    pieces = (content[at : at + 7] for at in range(0, len(content), 7))
    start = (
        "3080 06092a864886f70d010702 a080 3080 020101 3100 3080 06092a864886f70d010701 a080 2480"
    )
    middle = b"".join(bytes([4, len(piece)]) + piece for piece in pieces)
    return bytes.fromhex(start) + middle + bytes.fromhex("0000 0000 0000 3100 0000 0000 0000")


def attribute(id, data, level=1):
    head = struct.pack("<BHHI", level, id, 6, len(data))
    return head + data + struct.pack("<H", sum(data) % 2**16)


def properties(values):
    block = struct.pack("<I", len(values))
    for id, value in values.items():
        is_text = isinstance(value, str)
        data = f"{value}\0".encode("utf-16-le") if is_text else value
        block += struct.pack("<HHII", 0x1F if is_text else 0x102, id, 1, len(data))
        block += data + bytes(-len(data) % 4)
    return block


def winmail(*attributes, page=1252):
    return (
        b"\x78\x9f\x3e\x22\1\0"
        + attribute(0x9007, struct.pack("<II", page, 0))
        + b"".join(attributes)
    )


def with_body(values):
    return attribute(PROPERTIES, properties(values))


def with_file(name, content):
    values = properties({0x3707: name, 0x3701: content})
    return attribute(NEW_FILE, bytes(14), 2) + attribute(FILE_PROPERTIES, values, 2)


ENVELOPES = {
    "der": (SMIME, der(PLAIN)),
    "ber": (SMIME, ber(PLAIN)),
    "long": (SMIME, ber(part("text/plain", WORDS + " " * 30_000))),
    "no smime-type": ("application/x-pkcs7-mime", der(PLAIN)),
    "only a name": ("application/octet-stream; name=smime.p7m", der(PLAIN)),
    "no headers inside": (SMIME, der(WORDS.encode())),
    "signed html": (SMIME, der(part("text/html", f"<p>{WORDS}</p>"))),
    "signed twice": (SMIME, der(attached(SMIME, ber(PLAIN)))),
    "attribute": (TNEF, winmail(attribute(BODY, WORDS.encode("cp1252") + b"\0"))),
    "property": (TNEF, winmail(with_body({0x1000: WORDS}))),
    "html": (TNEF, winmail(with_body({0x1013: f"<p>{WORDS}</p>".encode("cp1252")}))),
    "rtf": ("application/octet-stream; name=WINMAIL.DAT", winmail(with_body({0x1009: RTF_WORDS}))),
    "signed winmail": (SMIME, der(attached(TNEF, winmail(with_body({0x1009: RTF_WORDS}))))),
    "signed in winmail": (TNEF, winmail(with_file("smime.p7m", PLAIN))),
}


@pytest.mark.parametrize(("kind", "content"), ENVELOPES.values(), ids=ENVELOPES)
def test_a_wrapped_body_is_read_wherever_it_stands(kind, content):
    mail = read(**encoded(kind, content))
    assert (mail.body, mail.attachments) == (WORDS, ())
    forward = read(From=HAL, **with_attached("", raw(**encoded(kind, content))))
    assert (forward.sender, forward.body) == (ADA, WORDS)


@pytest.mark.parametrize(
    ("values", "files"),
    [
        ({0x1009: RTF_WORDS}, []),
        ({}, [{0x3707: "smime.p7m", 0x3701: der(PLAIN)}]),
        ({0x1000: WORDS}, [{0x3707: "smime.p7m", 0x3701: PLAIN}]),
        ({}, [{0x3707: "winmail.dat", 0x3701: winmail(with_body({0x1000: WORDS}))}]),
    ],
)
def test_a_wrapped_body_is_read_in_a_msg_file(values, files):
    mail = read_mail(msg_to_mime(msg_file({0x0037: "Hi"} | values, *files)), OWN)
    assert (mail.body, mail.attachments) == (WORDS, ())


@pytest.mark.parametrize(
    ("beside", "expected"),
    [(WORDS, WORDS), ("", WORDS), ("The café", WORDS), ("Scanned.", f"{WORDS}\n\nScanned.")],
)
def test_a_plain_copy_is_not_read_twice(beside, expected):
    content = winmail(with_body({0x1009: RTF_WORDS}), with_file("reçu.png", b"dots"))
    mail = read(**multipart("mixed", part("text/plain", beside), attached(TNEF, content)))
    assert (mail.body, names(mail)) == (expected, ["reçu.png"])


def test_winmail_is_read_in_its_code_page():
    content = winmail(attribute(BODY, "Čtečka nefunguje".encode("cp1250")), page=1250)
    assert read(**encoded(TNEF, content)).body == "Čtečka nefunguje"


def test_html_that_outlook_stored_as_rtf_loses_its_tags():
    rtf = RTF % rb"\fromhtml1{\*\htmltag64 <p>}Dead \u-10179?\u-8670?{\*\htmltag72 </p>}"
    assert read(**encoded(TNEF, winmail(with_body({0x1009: compress(rtf)})))).body == "Dead 😢"


def test_a_mail_attached_inside_winmail_is_a_forward():
    inner = winmail(with_body({0x0037: "Terminal", 0x5D01: ADA, 0x1000: WORDS}))
    mail = read(From=HAL, **encoded(TNEF, winmail(with_file("Terminal", bytes(16) + inner))))
    assert (mail.sender, mail.body) == (ADA, WORDS)


ENDLESS = struct.pack("<I", 2**32 - 1)
CLOSED = [
    (SMIME, bytes.fromhex("300d06092a864886f70d010703a000"), "smime.p7m (encrypted)"),
    (SMIME, der(PLAIN)[:40], "smime.p7m (damaged)"),
    (SMIME, b"", "smime.p7m (damaged)"),
    (SMIME, der(None), "smime.p7m (only a signature or certificate)"),
    (SMIME, der(b"%PDF-1.7"), "smime.p7m (a signed file)"),
    ("application/pkcs7-mime; name=bill.xml.p7m", der(b"<bill/>"), "bill.xml.p7m"),
    (TNEF, b"not this", "winmail.dat (damaged)"),
    (TNEF, winmail(attribute(PROPERTIES, ENDLESS)), "winmail.dat (damaged)"),
    (
        TNEF,
        winmail(attribute(PROPERTIES, b"\1\0\0\0\3\x10\1\0" + ENDLESS)),
        "winmail.dat (damaged)",
    ),
    (TNEF, winmail(with_body({0x1009: RTF_WORDS[:-9]})), "body.rtf (damaged)"),
]


@pytest.mark.parametrize(("kind", "content", "name"), CLOSED, ids=[each[2] for each in CLOSED])
def test_what_cannot_be_opened_is_listed_with_the_reason(kind, content, name):
    mail = read(**multipart("mixed", part("text/plain", "See this."), attached(kind, content)))
    assert (mail.body, names(mail)) == ("See this.", [name])


def test_the_start_of_a_winmail_that_was_cut_short_is_kept():
    content = winmail(with_body({0x1000: WORDS}), with_file("a.png", bytes(range(200))))
    mail = read(**encoded(TNEF, content[:-50]))
    assert mail.body == WORDS and names(mail) == ["a.png", "winmail.dat (damaged)"]


def test_no_damage_fails_the_mail():
    chance = random.Random(1)
    for kind, content in list(ENVELOPES.values()) * 15:
        damaged = bytearray(content[:600])
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(damaged))] = chance.choice((0, 0x80, 0xFF, 0x30, 0x1F))
        assert read(**encoded(kind, bytes(damaged))).sender == ADA


def test_envelopes_count_towards_the_limit_on_nesting():
    layers = attached(SMIME, der(attached(SMIME, der(PLAIN))))
    for depth in range(28):
        inner = multipart("mixed", layers, boundary=f"b{depth}-")
        layers = part(inner["Content_Type"], inner["body"])
    with pytest.raises(InputError, match="levels of MIME depth"):
        read(**multipart("mixed", layers))


def test_pgp_encrypted_mail_is_listed_as_that():
    version, secret = part("application/pgp-encrypted", "Version: 1"), part("x/y; name=a.asc", "x")
    assert names(read(**multipart("encrypted", version, secret))) == ["a.asc (encrypted)"]


def test_pgp_armor_is_removed_from_clear_signed_text():
    text = (
        "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\nIt broke:\n- - twice\n- today\n"
        "-----BEGIN PGP SIGNATURE-----\n\niQEzBAEBCAAd\n=ab1C\n-----END PGP SIGNATURE-----\nPS Soon"
    )
    assert read(text).body == "It broke:\n- twice\n- today\n\nPS Soon"
