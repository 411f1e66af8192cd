"""The operator's connectors, from FIRSTREAD_HOME/connectors.yaml."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic_core import ErrorDetails

from firstread.connectors.base import Connector
from firstread.connectors.settings import ConnectorSettings
from firstread.desk.source import Mistake, Place, Source
from firstread.desk.validation import EXPECTED, keys_at, schema_mistakes
from firstread.errors import DeskError
from firstread.failures.alerts import budget_for
from firstread.failures.budget import Budget
from firstread.settings import PREFIX, Settings, home

# A password that starts with * or ! is read as an alias or a tag, which the parser then quotes.
_PARSERS_WORDS = re.compile(r"not valid YAML.*", re.DOTALL)
_USUAL_CURE = (
    "not valid YAML; check the indentation, and put 'single quotes' round any value with symbols"
)


def parse_discreetly(source: Source) -> object:
    try:
        return source.parse()
    except DeskError as error:
        (problem,) = error.problems
    cure = "this key is written twice" if "duplicate key" in problem.cause else _USUAL_CURE
    raise DeskError([replace(problem, cause=_PARSERS_WORDS.sub(cure, problem.cause))])


def settings_mistakes(error: ValidationError, model: type[BaseModel]) -> list[Mistake]:
    return schema_mistakes(error.errors(), lambda details: _cause(details, model))


def suggestion(written: object, known: Sequence[str]) -> str:
    if close := get_close_matches(str(written).lower(), known, n=1, cutoff=0.7):
        return f"did you mean {close[0]!r}?"
    return f"expected one of: {', '.join(known)}"


def _cause(error: ErrorDetails, model: type[BaseModel]) -> str:
    key = next((step for step in reversed(error["loc"]) if isinstance(step, str)), "it")
    match error["type"]:
        case "extra_forbidden" | "invalid_key":
            return f"unknown key; {suggestion(key, keys_at(error['loc'][:-1], model))}"
        case "missing":
            return f"the key {key!r} is missing"
        case "value_error":
            return str(error["ctx"]["error"])
        case _ if error["input"] in (None, ""):
            return f"{key} is empty"
        case "string_type":
            return f"{key} should hold text; put quotes round it"
        case kind if kind in EXPECTED:
            return f"{key} should hold {EXPECTED[kind]}"
        case kind if kind.startswith("url_"):
            return f"{key} should be a web address that starts with https://"
    return re.sub(r"^(Input|String|Value)", lambda _: key, error["msg"])


_VARIABLE = re.compile(rf"\$\{{{PREFIX}(\w+)\}}")
# Taken as written, these would be sent to a server as the password.
_NEAR_MISS = re.compile(rf"\A\$\{{\w+\}}\Z|\$[{{( ]*{PREFIX}", re.IGNORECASE)


def fill_in(
    written: object, variables: Settings, mistakes: list[Mistake], place: Place = ()
) -> object:
    """Comes after parsing, so no character in a secret can change the file's structure."""
    if isinstance(written, dict):
        return {k: fill_in(v, variables, mistakes, (*place, k)) for k, v in written.items()}
    if isinstance(written, list):
        return [fill_in(v, variables, mistakes, (*place, i)) for i, v in enumerate(written)]
    if not isinstance(written, str):
        return written

    def value_of(variable: re.Match[str]) -> str:
        if (value := variables.text(variable[1])) is None:
            cause = f"{PREFIX}{variable[1]} is not set in the environment or {home() / '.env'}"
            mistakes.append(Mistake(place, cause))
        return value or variable[0]

    if _NEAR_MISS.search(_VARIABLE.sub("", written)):
        mistakes.append(Mistake(place, f"a variable is written ${{{PREFIX}NAME}}"))
    return _VARIABLE.sub(value_of, written)


# Each is a folder beside this file, with _ for -.
TYPES = ("imap", "zendesk", "zammad", "django-helpdesk", "webhook")

# A name is also part of a URL and of a failure's signal.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")


@dataclass(frozen=True)
class Configured:
    name: str
    settings: ConnectorSettings = field(repr=False)

    @property
    def service(self) -> str:
        """The start of its failures' signals."""
        return f"connector.{self.name}"

    @cached_property
    def account(self) -> str:
        """Changes when the operator mends a setting. A slow hash, since passwords can be weak."""
        written = repr(_revealed(self.settings)).encode()
        return hashlib.scrypt(written, salt=self.name.encode(), n=2**13, r=8, p=1, dklen=6).hex()

    @cached_property
    def budget(self) -> Budget:
        return budget_for(self.service, self.account, Settings())

    @cached_property
    def connector(self) -> Connector:
        return self.connect(self.budget)

    def connect(self, budget: Budget) -> Connector:
        connector: Connector = _folder(self.settings.type).connect(self.settings, budget)
        return connector


def connectors_file() -> Path:
    return home() / "connectors.yaml"


def load_connectors() -> dict[str, Configured]:
    """Makes no call. Raises DeskError, with every mistake in the file."""
    if not (path := connectors_file()).exists() and not path.is_symlink():
        return {}
    source = Source.read(path)
    if (document := parse_discreetly(source)) is None:
        return {}
    if not isinstance(document, dict):
        cause = "expected each connector's name and a colon, with its settings indented below"
        raise DeskError(source.locate([Mistake((), cause)]))
    variables = Settings()
    connectors, mistakes = {}, []
    for name, written in document.items():
        for found in _read(str(name), written, variables):
            if isinstance(found, Configured):
                connectors[found.name] = found
            else:
                mistakes.append(Mistake((name, *found.place), found.cause))
    if mistakes:
        raise DeskError(source.locate(mistakes))
    return connectors


def _read(name: str, written: object, variables: Settings) -> Iterator[Configured | Mistake]:
    if not _NAME.fullmatch(name):
        yield Mistake((), "a connector's name is up to 40 letters, digits, - and _")
    unfilled: list[Mistake] = []
    filled = fill_in(written, variables, unfilled)
    yield from unfilled
    if not isinstance(filled, dict):
        yield Mistake((), "expected a connector's name here, with its settings indented below")
    elif "type" not in filled:
        yield Mistake((), f"the key 'type' is missing; it is one of: {', '.join(TYPES)}")
    elif filled["type"] not in TYPES:
        yield Mistake(("type",), f"unknown type; {suggestion(filled['type'], TYPES)}")
    else:
        model: type[ConnectorSettings] = _folder(filled["type"]).Settings
        try:
            yield Configured(name, model.model_validate(filled))
        except ValidationError as error:
            explained = {mistake.place for mistake in unfilled}
            yield from (m for m in settings_mistakes(error, model) if m.place not in explained)


def _folder(type: str) -> ModuleType:
    return import_module(f"{__package__}.{type.replace('-', '_')}")


def _revealed(value: object) -> object:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if isinstance(value, BaseModel | dict):
        return {key: _revealed(inner) for key, inner in dict(value).items()}
    if isinstance(value, list | tuple):
        return [_revealed(inner) for inner in value]
    return str(value)
