"""Loading FIRSTREAD_HOME/connectors.yaml, with errors that never quote a secret."""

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
from firstread.desk.validation import EXPECTED_TYPES, keys_at, schema_mistakes
from firstread.errors import DeskError
from firstread.failures.alerts import budget_for
from firstread.failures.budget import Budget
from firstread.settings import PREFIX, Settings, home

# Each is a module or a folder beside this file, with _ for -.
TYPES = ("imap", "zendesk", "zammad", "django-helpdesk", "webhook")

# A name is also part of a URL and of a failure's signal.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
# The channel of alerts has this name, so no connector may.
ALERTS_NAME = "alerts"

_VARIABLE = re.compile(rf"\$\{{{PREFIX}(\w+)\}}")
# Taken as written, these would be sent to a server as the password.
_MALFORMED_VARIABLE = re.compile(rf"\A\$\{{\w+\}}\Z|\$[{{( ]*{PREFIX}", re.IGNORECASE)

# A password that starts with * or ! is read as an alias or a tag, which the parser then quotes.
_PARSER_MESSAGE = re.compile(r"not valid YAML.*", re.DOTALL)
_YAML_ADVICE = (
    "not valid YAML; check the indentation, and put 'single quotes' round any value with symbols"
)


@dataclass(frozen=True)
class Configured:
    """One entry of connectors.yaml. Its connector and budget are made on first use."""

    name: str
    settings: ConnectorSettings = field(repr=False)

    @property
    def service(self) -> str:
        """The prefix of its failure signals."""
        return f"connector.{self.name}"

    @cached_property
    def account(self) -> str:
        """An id that changes with any setting. The hash is slow, since passwords can be weak."""
        written = repr(_with_secrets(self.settings)).encode()
        return hashlib.scrypt(written, salt=self.name.encode(), n=2**13, r=8, p=1, dklen=6).hex()

    @cached_property
    def budget(self) -> Budget:
        return budget_for(self.service, self.account, Settings())

    @cached_property
    def connector(self) -> Connector:
        return self.connect(self.budget)

    def connect(self, budget: Budget) -> Connector:
        connector: Connector = _module(self.settings.type).connect(self.settings, budget)
        return connector


def connectors_file() -> Path:
    return home() / "connectors.yaml"


def load_connectors() -> dict[str, Configured]:
    """Return the connectors by name, making no call. Raises DeskError with every mistake."""
    if not (path := connectors_file()).exists() and not path.is_symlink():
        return {}
    source = Source.read(path)
    if (document := _parse(source)) is None:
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


def _parse(source: Source) -> object:
    """Parse the YAML, and replace the parser's message, which may quote a secret."""
    try:
        return source.parse()
    except DeskError as error:
        (problem,) = error.problems
    advice = "this key is written twice" if "duplicate key" in problem.cause else _YAML_ADVICE
    raise DeskError([replace(problem, cause=_PARSER_MESSAGE.sub(advice, problem.cause))])


def _read(name: str, written: object, variables: Settings) -> Iterator[Configured | Mistake]:
    if not _NAME.fullmatch(name):
        yield Mistake((), "a connector's name is up to 40 letters, digits, - and _")
    if name == ALERTS_NAME:
        yield Mistake((), f"the name {name!r} is kept for the alerts; choose another")
    unfilled: list[Mistake] = []
    filled = _expand_variables(written, variables, unfilled)
    yield from unfilled
    if not isinstance(filled, dict):
        yield Mistake((), "expected a connector's name here, with its settings indented below")
    elif "type" not in filled:
        yield Mistake((), f"the key 'type' is missing; it is one of: {', '.join(TYPES)}")
    elif filled["type"] not in TYPES:
        yield Mistake(("type",), f"unknown type; {_suggestion(filled['type'], TYPES)}")
    else:
        model: type[ConnectorSettings] = _module(filled["type"]).Settings
        try:
            yield Configured(name, model.model_validate(filled))
        except ValidationError as error:
            explained = {mistake.place for mistake in unfilled}
            mistakes = schema_mistakes(error.errors(), lambda details: _cause(details, model))
            yield from (mistake for mistake in mistakes if mistake.place not in explained)


def _expand_variables(
    written: object, variables: Settings, mistakes: list[Mistake], place: Place = ()
) -> object:
    """Replace each ${FIRSTREAD_NAME}, after parsing so that no value can alter the structure."""
    if isinstance(written, dict):
        return {
            k: _expand_variables(v, variables, mistakes, (*place, k)) for k, v in written.items()
        }
    if isinstance(written, list):
        return [
            _expand_variables(v, variables, mistakes, (*place, i)) for i, v in enumerate(written)
        ]
    if not isinstance(written, str):
        return written

    def value_of(variable: re.Match[str]) -> str:
        if (value := variables.text(variable[1])) is None:
            cause = f"{PREFIX}{variable[1]} is not set in the environment or {home() / '.env'}"
            mistakes.append(Mistake(place, cause))
        return value or variable[0]

    if _MALFORMED_VARIABLE.search(_VARIABLE.sub("", written)):
        mistakes.append(Mistake(place, f"a variable is written ${{{PREFIX}NAME}}"))
    return _VARIABLE.sub(value_of, written)


def _cause(error: ErrorDetails, model: type[BaseModel]) -> str:
    """Describe a validation error without quoting the value."""
    key = next((step for step in reversed(error["loc"]) if isinstance(step, str)), "it")
    match error["type"]:
        case "extra_forbidden" | "invalid_key":
            return f"unknown key; {_suggestion(key, keys_at(error['loc'][:-1], model))}"
        case "missing":
            return f"the key {key!r} is missing"
        case "value_error":
            return str(error["ctx"]["error"])
        case _ if error["input"] in (None, ""):
            return f"{key} is empty"
        case "string_type":
            return f"{key} should hold text; put quotes round it"
        case kind if kind in EXPECTED_TYPES:
            return f"{key} should hold {EXPECTED_TYPES[kind]}"
        case kind if kind.startswith("url_"):
            return f"{key} should be a web address that starts with https://"
    return re.sub(r"^(Input|String|Value)", lambda _: key, error["msg"])


def _suggestion(written: object, known: Sequence[str]) -> str:
    if close := get_close_matches(str(written).lower(), known, n=1, cutoff=0.7):
        return f"did you mean {close[0]!r}?"
    return f"expected one of: {', '.join(known)}"


def _module(type: str) -> ModuleType:
    return import_module(f"{__package__}.{type.replace('-', '_')}")


def _with_secrets(value: object) -> object:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if isinstance(value, BaseModel | dict):
        return {key: _with_secrets(inner) for key, inner in dict(value).items()}
    if isinstance(value, list | tuple):
        return [_with_secrets(inner) for inner in value]
    return str(value)
