from email.message import EmailMessage
from io import BytesIO
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from firstread.errors import InputError
from firstread.intake.mail import read_mail
from firstread.intake.mail.mbox import split_mbox
from firstread.parts.quotes import trim_quotes
from tests.intake.mail.build import ADA, raw, read

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

MAILS = [
    path.read_bytes() for path in sorted(Path(__file__).parents[2].glob("fixtures/mail/*.eml"))
]
DAMAGE = st.binary(max_size=8) | st.sampled_from(
    [b"\n", b"\n\n", b"\0", b"\xff", b'"', b";", b"*=", b"=?utf-7?Q?+2AA-?=", b"&#xd800;", b"<"]
)
WORDS = st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=8)
SENTENCES = st.lists(WORDS, min_size=1, max_size=8).map(lambda words: " ".join(words) + ".")
WROTE = "On 7 Sep 2026 at 15:10, Desk <help@desk.example> wrote:"


@settings(seeded, max_examples=300)
@given(st.sampled_from(MAILS), st.lists(st.tuples(st.integers(0, 1200), DAMAGE), max_size=8))
def test_damaged_mail_is_read_into_storable_text_or_refused(data, damages):
    for place, damage in damages:
        data = data[:place] + damage + data[place + 1 :]
    try:
        mail = read_mail(data, ["cadence.example.invalid"])
    except InputError:
        return
    names = [file.name for file in mail.attachments]
    texts = [mail.subject, mail.body, mail.full_body, mail.sender, mail.message_id]
    assert b"\0" not in "".join(filter(None, [*texts, *mail.references, *names])).encode()
    assert mail.received is None or mail.received.tzinfo


@seeded
@given(SENTENCES, SENTENCES, st.sampled_from(["8bit", "base64", "quoted-printable"]))
def test_what_a_client_encodes_comes_back_unchanged(subject, body, encoding):
    written = EmailMessage()
    written["From"] = ADA
    written.set_content(body, cte=encoding)
    mail = read_mail(f"Subject: {subject}\n".encode() + written.as_bytes(), [])
    assert (mail.subject, mail.body) == (subject, body)


@seeded
@given(st.lists(st.tuples(SENTENCES, st.booleans()), min_size=1, max_size=8))
def test_no_sentence_is_lost_among_quotations(answers):
    text = "\n".join(f"{WROTE}\n> stale?\n{line}" if asked else line for line, asked in answers)
    assert trim_quotes(text).split("\n") == [line for line, _ in answers]


@seeded
@given(WORDS, st.text(max_size=200))
def test_no_text_lets_an_outsider_be_someone_else(name, text):
    mail = read(f"{text}\nEmail: {name}@cafe.example", Reply_To="bo@cafe.example")
    assert mail.sender == ADA


@seeded
@given(st.lists(st.lists(st.sampled_from(["From a@b", ">From x", "To: y", ""])), max_size=4))
def test_an_mbox_gives_back_what_was_put_in(bodies):
    def written(lines, escape):
        return raw("".join((escape if "From " in line else "") + f"{line}\n" for line in lines))

    data = b"".join(b"From a@b\n" + written(lines, ">") + b"\n" for lines in bodies)
    assert list(split_mbox(BytesIO(data))) == [written(lines, "") for lines in bodies]
