"""Splitting a text into turns at every possible speaker label, and the role that a label names."""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

_DATE = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T])"
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?:\s?[AaPp][Mm])?(?:Z| UTC| GMT| BST)?"
_TIME = rf"[\[(]?{_DATE}?{_CLOCK}[\])]?"
_ROLE_NOTE = r"(?: ?[(\[][^\W\d][^()\[\]\n]{0,30}[)\]])?"
_NAME = rf"[^\W\d_][\w.'’@-]{{0,40}}+(?: (?!\d\d?:\d)(?:- )?[\w.'’#-]{{1,24}}+){{0,3}}{_ROLE_NOTE}"
_TIME_BEFORE = rf"(?P<time>{_TIME})[ |–-]{{0,3}}"
_TIME_AFTER = rf"[ ,|·•–-]{{1,4}}(?P<later>{_TIME})"

_LINE_OPENINGS = tuple(
    re.compile(rf"[ \t]{{0,8}}{shape}")
    for shape in (
        rf"(?:{_TIME_BEFORE})?\*{{0,2}}(?P<name>{_NAME})(?:{_TIME_AFTER})?"
        r"\*{0,2} ?[:：](?!//|\d)(?:\*\*)?",
        rf"(?P<name>{_NAME}){_TIME_AFTER}\s*$",
        rf"{_TIME_BEFORE}(?P<name>{_NAME})\s*$",
        r"(?P<time><v)(?:\.\w+)* (?P<name>[^<>]{1,60})>",
        rf"(?:{_TIME_BEFORE})?[\[<](?P<name>{_NAME})[\]>]:? ",
    )
)
_NAME_ALONE = re.compile(rf"\s*(?P<name>{_NAME})\s*")
_WITHIN_LINE = re.compile(
    rf"(?<=\s)(?:{_TIME_BEFORE})?"
    rf"(?P<name>[A-Z][\w'’-]{{0,24}}+(?: [A-Z][a-z]{{1,24}}+| \d{{1,12}})?{_ROLE_NOTE}):\s"
)
_EVENT = re.compile(
    rf"""\W{{0,8}}(?:{_TIME}\W{{0,6}})?(?i:system:[ ])?(?:
        (?:[A-Z][\w.'’-]{{0,24}}[ ]|\d{{1,12}}[ ]|\(\w{{1,24}}\)[ ]){{1,4}}
        (?: (?:has[ ])?(?:joined|left|entered|ended)[ ]the[ ](?:chat|conversation|call)
          | has[ ](?:joined|left) | joined | is[ ]typing )
      | (?i:(?:chat|call|conversation)[ ](?:started|ended|closed))
        (?:[ ](?:at|on))?[\d\s:/,.()-]{{0,30}}(?:[AP]M)?(?:by[ ]\w+)?
      | (?i:(?:chat|call)[ ]transferred|you[ ]are[ ]now[ ](?:chatting|connected))
        [ ](?:to|with)(?:[ ]\w+){{1,3}}
      | WEBVTT | {_CLOCK}[ ]-->[ ]{_CLOCK}(?:[ ]\w+:\S+)*
    )\W{{0,8}}""",
    re.VERBOSE,
)

_CUE_ID = re.compile(r"(?<=\n\n)[\w/-]{1,80}\n(?=[\d:.,]{8,12} --> )")

_AGENT_WORD = (
    r"(?:agente?|support|operator|advis[eo]r|rep|representative|help ?desk|(?:chat)?bot|ivr"
    r"|customer (?:service|care)s?|(?:virtual|ai) assistant|conseill(?:er|ère)|kundenservice)"
)

_CUSTOMER_WORD = (
    r"(?:customer|caller|merchant|visitor|cliente?|(?:end[ -])?user|guest|kund(?:e|in))"
)

_AGENT = re.compile(
    rf"(?:(?:\S+ ){{0,3}}{_AGENT_WORD}(?: ?#?\d+| \S+)?|assistant|(?-i:\w+Bot))", re.IGNORECASE
)

_CUSTOMER = re.compile(rf"(?:web )?{_CUSTOMER_WORD}(?: ?#?\d+| \S+)?", re.IGNORECASE)

# Labels of forms, mail headers, logs and asides.
_FIELD = re.compile(
    r"""\b(?: name | id | number | no | ref | reference | plan | tier | level | type | e-?mail
      | phone | tel | address | company | site | serial | model | device | terminal | subject
      | message | comments? | notes? | details | description | summary | issue | problem | query
      | question | request | ticket | case | status | priority | date | time | duration | from
      | to | cc | sent | re | fwd? | ps | update | step | code | error | warn(?:ing)? | info | debug
      | fatal | system | version | transcript | chat | call | screen | display | amount
      | said | says
    )(?:[ ]\d+)?$""",
    re.IGNORECASE | re.VERBOSE,
)


class Role(Enum):
    AGENT = auto()
    CUSTOMER = auto()
    UNKNOWN = auto()


class Label(NamedTuple):
    """A speaker's label, such as "10:02 Sam:", and its place in a line."""

    start: int
    end: int
    name: str
    # A timestamp or a voice tag: more than a word and a colon, which any prose may have.
    formal: bool


@dataclass
class Turn:
    """A label, and the lines from it to the next one."""

    name: str
    label: str
    formal: bool = False
    lines: list[str] = field(default_factory=list)

    @property
    def speaker(self) -> str:
        return self.name.casefold()

    @property
    def words(self) -> str:
        return "\n".join(self.lines).replace("</v>", "").strip()

    @property
    def as_written(self) -> str:
        return (self.label + "\n".join(self.lines)).strip()


def split_turns(text: str) -> tuple[str, list[Turn]]:
    """Return the text before the first label, and the turns after it."""
    text = text.replace("\r\n", "\n")
    if " --> " in text:
        text = _CUE_ID.sub("", "\n\n" + text).replace("</v><v", "</v>\n<v")
    lines = text.split("\n")
    openings = _opening_labels(lines)
    if not any(openings) and text.count(":") < 2:
        return text, []
    turns = [Turn("", "")]
    for line, opening in zip(lines, openings, strict=True):
        if not _is_event(line):
            _add_line(turns, line, opening)
    return turns[0].words, turns[1:]


def role_named_by(label: str) -> Role | None:
    """Return the role that `label` names, or None if it is not a speaker at all."""
    parts = [part.strip() for part in re.split(r"[()\[\],]| - ", label) if part.strip()]
    if not parts or _FIELD.search(parts[0]):
        return None
    # A word such as "operator" may also be the job of a customer, who is then labelled as both.
    if any(_CUSTOMER.fullmatch(part) and not _AGENT.fullmatch(part) for part in parts):
        return Role.CUSTOMER
    if any(_AGENT.fullmatch(part) and not part.islower() for part in parts):
        return Role.AGENT
    if any(re.fullmatch(_AGENT_WORD, part) for part in parts):
        return Role.AGENT
    is_name = all(word[0].upper() == word[0] for word in parts[0].split()[:1])
    return Role.UNKNOWN if is_name or " " not in parts[0] else None


def _opening_labels(lines: list[str]) -> list[Label | None]:
    labels = [_opening_label(line) for line in lines]
    if sum(1 for label in labels if label and role_named_by(label.name)) >= 2:
        return labels
    # With no punctuation to go by, a line is a label if it names a role or keeps coming back.
    names = [_name_alone(line) for line in lines]
    uses = Counter(filter(None, names))
    speakers = {
        name
        for name, count in uses.items()
        if role_named_by(name) in {Role.AGENT, Role.CUSTOMER} or count > 1
    }
    if len(speakers) < 2:
        return labels
    return [
        Label(0, len(line), name, formal=False) if name and name in speakers else label
        for line, name, label in zip(lines, names, labels, strict=True)
    ]


def _add_line(turns: list[Turn], line: str, opening: Label | None) -> None:
    labels = [opening] if opening else []
    labels += _labels_within(line, opening.end if opening else 0)
    stops = [*(label.start for label in labels), len(line)]
    if not opening:
        turns[-1].lines.append(line[: stops[0]])
    for label, stop in zip(labels, stops[1:], strict=True):
        written = line[label.start : label.end]
        turns.append(Turn(label.name, written, label.formal, [line[label.end : stop]]))


def _is_event(line: str) -> bool:
    """Whether the line is the system's own, such as "Sam joined the chat"."""
    return _EVENT.fullmatch(line) is not None


def _name_alone(line: str) -> str | None:
    found = _NAME_ALONE.fullmatch(line) if len(line) <= 60 else None
    return found["name"] if found and _is_title_case(found["name"]) else None


def _opening_label(line: str) -> Label | None:
    if ":" not in line and "：" not in line and not line.lstrip().startswith(("<", "[")):
        return None
    for shape in _LINE_OPENINGS:
        if found := shape.match(line):
            # "It failed at 10:02" has the shape of a name and a time.
            is_prose = not _is_title_case(found["name"]) and " " in found["name"].split(" (")[0]
            return (
                None if is_prose and role_named_by(found["name"]) is Role.UNKNOWN else _label(found)
            )
    return None


def _labels_within(line: str, start: int) -> list[Label]:
    """The labels of further turns, where several were run together on one line."""
    if line.find(":", start) < 0:
        return []
    labels = [_label(found) for found in _WITHIN_LINE.finditer(line, start)]
    uses = Counter(label.name for label in labels)
    return [
        label
        for label in labels
        if _opens_a_turn(label, line[max(0, label.start - 12) : label.start], uses, len(labels))
    ]


def _opens_a_turn(label: Label, before: str, uses: Counter[str], on_line: int) -> bool:
    role = role_named_by(label.name)
    if role is None or re.search(r"\b(?:the|an?|y?our|my|to|from|with|told|asked) $", before):
        return False
    if label.formal or before.rstrip().endswith((".", "?", "!", "…", "|", "/", ":")):
        return True
    return role is Role.CUSTOMER or uses[label.name] > 1 or (role is Role.AGENT and on_line > 1)


def _is_title_case(name: str) -> bool:
    words = name.split("(")[0].split()
    return not (words[0][0].islower() or words[-1][0].islower() or name.endswith("."))


def _label(found: re.Match[str]) -> Label:
    parts = found.groupdict()
    return Label(*found.span(), parts["name"], bool(parts.get("time") or parts.get("later")))
