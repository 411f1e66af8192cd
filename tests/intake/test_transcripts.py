"""Transcripts give the customer's turns; everything else passes through."""

import pytest

from firstread.intake.transcripts import customer_lines

HELLO = "Hello, how can I help?"
PROBLEM = "The printer is jammed."
ADVICE = "Sorry about that. Try a new roll."
MORE = "Still stuck at 10:02"


@pytest.mark.parametrize(
    ("agent", "customer"),
    [
        ("Agent: ", "Customer: "),
        ("agent: ", "caller: "),
        ("Agent (Priya): ", "Merchant: "),
        ("Cadence Bot: ", "Visitor 123: "),
        ("Customer Service: ", "Me: "),
        ("**Agent:** ", "**Customer:** "),
        ("[Agent] ", "[Customer] "),
        ("[10:02] Sam (Support): ", "[10:03] Dee: "),
        ("(10:02:11 AM) Sam Hill: ", "(10:02:40 AM) Dee Okoro: "),
        ("Sam [2026-09-08 10:02]: ", "Dee [2026-09-08 10:03]: "),
        ("Sam | 10:02\n", "Dee | 10:03\n"),
        ("Agent\n", "Customer\n"),
        ("Agent:\n", "Customer:\n"),
        ("Sam\n", "Dee\n"),
        ("Sam: ", "Dee: "),
        ("Speaker 1: ", "Speaker 2: "),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n\n"])
def test_only_the_customers_turns_are_kept(agent, customer, newline):
    text = newline.join([agent + HELLO, customer + PROBLEM, agent + ADVICE, customer + MORE])
    assert customer_lines(text) == f"{PROBLEM}\n{MORE}"


@pytest.mark.parametrize(
    ("agent", "customer"),
    [("Agent:", "Customer:"), ("Sam:", "Dee:"), ("[10:02] Sam (Support):", "[10:03] Dee:")],
)
def test_turns_may_run_together_on_one_line(agent, customer):
    text = f"{agent} {HELLO} {customer} {PROBLEM} {agent} {ADVICE} {customer} {MORE}"
    assert customer_lines(text) == f"{PROBLEM}\n{MORE}"


def test_webvtt_voices_are_speakers():
    text = (
        f"WEBVTT\n\n1\n00:00:01.000 --> 00:00:03.000\n<v Sam>{HELLO}</v>\n\n"
        f"2\n00:00:04.000 --> 00:00:06.000\n<v Dee>{PROBLEM}</v>\n"
    )
    assert customer_lines(text) == PROBLEM


def test_preamble_and_continuation_lines_are_kept_and_system_lines_dropped():
    text = (
        f"Printer\nSerial: MX4-282137\n*** Sam joined the chat ***\nAgent: {HELLO}\n"
        f"Customer: {PROBLEM}\nIt shows this.\nError: 051\nAgent: {ADVICE}\nChat ended 10:09"
    )
    expected = f"Printer\nSerial: MX4-282137\n{PROBLEM}\nIt shows this.\nError: 051"
    assert customer_lines(text) == expected


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_words_after_a_pasted_chat_are_kept(gap):
    text = f"See below.\nAgent: {HELLO}\nMe: {PROBLEM}\nAgent: {ADVICE}{gap}Now it is smoking."
    assert customer_lines(text) == f"See below.\n{PROBLEM}\nNow it is smoking."


@pytest.mark.parametrize(
    "said", ["I told the Agent: it is dead.", "I emailed Support: nobody replied.", "Sam left"]
)
def test_a_customer_may_speak_of_an_agent(said):
    assert customer_lines(f"Agent: {HELLO}\nCustomer: {said}\nAgent: {ADVICE}") == said


@pytest.mark.parametrize(
    ("question", "answer", "kept"),
    [
        ("Is the seal broken?", "Yes", True),
        ("is the seal broken", "um, yeah it is", True),
        ("Is the seal broken?", "It is.", True),
        ("Is the seal broken?", "No", False),
        ("Is the seal broken?", "It isn't.", False),
        ("Can you see any damage?", "Nope", False),
        ("Has it stopped working?", "No", False),
        ("Can you take cards?", "No", True),
        ("Can you take cards?", "We can't.", True),
        ("Is the seal intact?", "Afraid not", True),
        ("Anything else?", "Yes", False),
        ("What is wrong?", "It is dead.", False),
    ],
)
def test_a_question_is_kept_when_it_holds_the_answers_meaning(question, answer, kept):
    text = f"Customer: {PROBLEM}\nAgent: I see. {question}\nCustomer: {answer}"
    assert customer_lines(text).split("\n") == [PROBLEM, *[question] * kept, answer]


@pytest.mark.parametrize(
    "text",
    [
        "",
        PROBLEM,
        "Name: Dee\nCustomer: Acme Ltd\nSupport: Gold\nMessage: Can you help?",
        "Customer: Acme Ltd\nSupport: Can you send us a new printer?",
        "Customer: Bread and Butter\nSupport: Can you send us a new printer?",
        "Merchant: Acme\nAgent: Sam\nProblem: it is dead",
        "[10:02] agent: connection refused\n[10:03] client: retrying\n[10:04] agent: gave up",
        "10:02:11 INFO: starting\n10:02:12 ERROR: no host",
        "You told me this.\nAgent: Please restart it.\nI did, and it is still dead.\nPS: hurry",
        "Sam: Morning.\nDee: The printer is jammed.\nSam: Since when?",
        f"Dee: Gull Hotel, {HELLO}\nSam: This is Sam from Cadence support.\nDee: {PROBLEM}",
        'Dee: It is stuck on "Welcome to Cadence support".\nSam: Since when?\nDee: Monday',
    ],
)
@pytest.mark.parametrize("channel", [None, "chat"])
def test_forms_logs_quotations_and_doubtful_chats_are_unchanged(text, channel):
    assert customer_lines(text, channel) == text
