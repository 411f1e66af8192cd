from base64 import b64encode

import pytest

from firstread.errors import InputError
from firstread.intake.mail import read_mail
from tests.intake.mail.build import ADA, multipart, part, raw, read

FRENCH = "Le terminal ne démarre plus, l’écran affiche 12 € à payer."
GERMAN = "Das Gerät ist tot. Grüße, Jürgen"
POLISH = "Terminal nie działa od wczoraj, proszę o szybką wymianę urządzenia."
RUSSIAN = "Терминал не включается с самого утра, мы не можем принимать карты."
JAPANESE = "今朝から端末の電源が入りません。カードを受け付けられません。"
CHINESE = "终端从今天早上开始无法开机，我们不能刷卡。"
KOREAN = "오늘 아침부터 단말기가 켜지지 않습니다."


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        (FRENCH, "cp1252", "iso-8859-1"),
        (FRENCH, "cp1252", "utf-8"),
        (FRENCH, "cp1252", "us-ascii"),
        (FRENCH, "utf-8", "iso-8859-1"),
        (FRENCH, "utf-8", "no-such-charset"),
        (FRENCH, "utf-8", "base64"),
        (FRENCH, "utf-16", "utf-8"),
        (FRENCH, "utf-7", "utf-7"),
        (FRENCH, "utf-7", "unicode-1-1-utf-7"),
        (GERMAN, "cp1252", "unknown-8bit"),
        (GERMAN, "cp850", "ibm850"),
        ("We were charged £40 twice.", "cp1252", "utf-8"),
        ("Café", "cp1252", ""),
        ("It won’t start", "cp1252", ""),
        ("It says “–”…", "cp1252", "windows-1252"),
        (POLISH, "cp1250", "windows-1250"),
        (POLISH, "cp1250", ""),
        (POLISH, "iso8859-2", "latin2"),
        (RUSSIAN, "cp1251", "iso-8859-1"),
        (RUSSIAN, "koi8-r", ""),
        (RUSSIAN, "utf-8", "windows-1251"),
        (JAPANESE, "iso2022_jp", "iso-2022-jp"),
        (JAPANESE, "iso2022_jp", "us-ascii"),
        (JAPANESE + "①", "cp932", "shift_jis"),
        (JAPANESE, "cp932", "iso-2022-jp"),
        (JAPANESE, "euc_jp", "utf-8"),
        (CHINESE + "镕", "gbk", "gb2312"),
        (KOREAN + "똠", "cp949", "ks_c_5601-1987"),
        (KOREAN, "iso2022_kr", "iso-2022-kr"),
        ("המסוף לא נדלק", "iso8859-8", "iso-8859-8-i"),
    ],
)
def test_text_survives_its_charset_label(text, codec, label):
    mail = read(
        b64encode(text.encode(codec)),
        Content_Type=f'text/plain; charset="{label}"',
        Content_Transfer_Encoding="BASE64 ",
    )
    assert mail.body == text


@pytest.mark.parametrize(("text", "codec"), [(FRENCH, "utf-8"), (JAPANESE, "cp932")])
def test_one_damaged_byte_spoils_only_itself(text, codec):
    mail = read(text.encode(codec) + b"\x81", Content_Type=f"text/plain; charset={codec}")
    assert mail.body.startswith(text)


@pytest.mark.parametrize(
    ("header", "subject"),
    [
        ("Écran cassé".encode(), "Écran cassé"),
        ("Терминал".encode("koi8-r"), "Терминал"),
        ("=?utf-8?Q?cass=C3?=\n =?utf-8?Q?=A9_net?=", "cassé net"),
        ("Re: =?utf-8?b?Y2Fzc8OpZQ?= encore", "Re: cassée encore"),
        ("=?utf-8*fr?Q?d=C3=A9j=C3=A0?= cassé", "déjà cassé"),
        ("=?utf-8?Q?déjà_vu?=", "déjà vu"),
        ("=?utf-8?B?A?=", "=?utf-8?B?A?="),
        ("=?utf-8?Q?a=00b=0Ac?=", "ab c"),
    ],
)
def test_a_subject_is_decoded(header, subject):
    assert read(Subject=header, Content_Type="text/plain; charset=koi8-r").subject == subject


@pytest.mark.parametrize(
    "header",
    [
        f"Fenn, Ada <{ADA.upper()}>",
        f"{ADA} (Ada)",
        f'"hal@desk.example" <{ADA}>',
        f'"<hal@desk.example>" <{ADA}>',
        f"=?utf-8?Q?<hal@desk.example>?= <{ADA}>",
        f'"Ada <{ADA}>',
        f"{ADA}, Bo <bo@shop.example>",
        f"Zoë <{ADA}>".encode("latin-1"),
        f"=?utf-8?B?{b64encode(f'Ada <{ADA}>'.encode()).decode()}?=",
    ],
)
def test_the_sender_is_the_address_whatever_the_name(header):
    assert read(From=header).sender == ADA


def test_references_come_nearest_first():
    assert read(References="<a@x> <b@x>\n <c@x>", In_Reply_To="c@x").references == (
        "c@x",
        "b@x",
        "a@x",
    )


def test_flowed_lines_are_rejoined():
    body = "It will not \nstart.\n >50 failed\n-- \nAda"
    mail = read(body, Content_Type="text/plain; format=flowed")
    assert mail.body == "It will not start.\n>50 failed\n-- \nAda"


def test_a_word_split_by_flowing_is_whole_again():
    mail = read("MX4-41 \n0233", Content_Type="text/plain; format=flowed; delsp=yes")
    assert mail.body == "MX4-410233"


@pytest.mark.parametrize("plain", ["", "\xa0\n", "Please view this mail as HTML.", "It is"])
def test_html_replaces_a_plain_part_that_only_stands_in(plain):
    versions = part("text/plain", plain), part("text/html", "<p>It is broken.</p>")
    assert read(**multipart("alternative", *versions)).body == "It is broken."


def test_two_versions_are_read_once():
    versions = part("text/plain", "It is *broken*."), part("text/html", "It is <b>broken</b>.")
    assert read(**multipart("alternative", *versions)).body == "It is *broken*."


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<head><title>T</title><style>p{}</style></head>a<!-- b -->c", "ac"),
        ("<ul><li>one<li><p>two</ul>", "- one\n- two"),
        ("<table><tr><td>Serial</td><td>MX4</td></tr><tr><td>b</table>", "Serial MX4\nb"),
        ("<html><body>a</body></html><p>b</p>", "a\nb"),
        ("<pre>a\nb</pre>", "a\nb"),
        ('<meta charset="koi8-r">é &lt; 3 < 4', "é < 3 < 4"),
        ("<div>" * 400 + "deep", "deep"),
        ("", ""),
    ],
)
def test_html_becomes_the_lines_that_a_person_sees(html, text):
    assert read(html, Content_Type="text/html").body == text


def test_text_that_exchange_moved_into_an_attachment_is_read():
    moved = part("text/plain", "Second.", "Content-Disposition: attachment; filename=ATT00001.txt")
    mail = read(**multipart("mixed", part("text/plain", "First."), moved))
    assert (mail.body, mail.attachments) == ("First.\n\nSecond.", ())


@pytest.mark.parametrize(
    ("parameter", "name"),
    [
        ("filename*=utf-8''re%C3%A7u.txt", "reçu.txt"),
        ('filename="=?utf-8?Q?re=C3=A7u.txt?="', "reçu.txt"),
        ('filename="reçu.txt"', "reçu.txt"),
        ("filename*=a; filename*0=b", "unnamed text/plain"),
    ],
)
def test_an_attachment_is_listed_and_not_read(parameter, name):
    file = part("text/plain", "log", f"Content-Disposition: attachment; {parameter}")
    mail = read(**multipart("mixed", file))
    assert (mail.body, [each.name for each in mail.attachments]) == ("", [name])


def test_two_photos_of_one_name_have_different_digests():
    mail = read(**multipart("mixed", *(part("image/png; name=a.png", dots) for dots in "12")))
    assert len({each.digest for each in mail.attachments}) == 2


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf\n" + raw(),
        b"From ada@shop.example Tue Sep  8 09:00:00 2026\n" + raw(),
        raw().decode().encode("utf-16"),
        raw().replace(b"\n", b"\r"),
        raw(top="X-Note: wrapped\nwithout a space\n"),
        raw().replace(b"From:", b"From :"),
        raw().replace(b"\n\n", b"\n"),
        raw(Content_Type="multipart/mixed; boundary=absent"),
        raw(Content_Type="multipart/mixed"),
        raw(Content_Type="nonsense"),
    ],
)
def test_a_malformed_mail_keeps_its_sender_and_words(data):
    mail = read_mail(data, [])
    assert (mail.sender, mail.body) == (ADA, "It is broken.")


@pytest.mark.parametrize("data", [b"", b"It is broken.", b"Note: broken", b"\x89PNG\r\n\x1a\n"])
def test_bytes_that_are_not_mail_are_refused(data):
    with pytest.raises(InputError, match="not a mail"):
        read_mail(data, [])
