"""The operator's settings: the environment first, then FIRSTREAD_HOME/.env."""

import logging
import math
import os
import re
from collections.abc import Sequence
from difflib import get_close_matches
from io import StringIO
from pathlib import Path

from platformdirs import user_data_path

from firstread.errors import InputError
from firstread.util.encoding import read_text

PREFIX = "FIRSTREAD_"

# How cmd and PowerShell set a variable. The parser knows `export` already.
_SHELL_WORD = re.compile(r"^[ \t]*(set +|\$env:)", re.IGNORECASE | re.MULTILINE)
# `docker --env-file` leaves straight quotes on a value, and a word processor makes curly ones.
_WRAPPING = " \t\r\n\u00a0\"'“”‘’"
_log = logging.getLogger("firstread.settings")


def home() -> Path:
    """Return the folder that holds settings, trained models and other state."""
    chosen = os.environ.get("FIRSTREAD_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("firstread", appauthor=False)


class Settings:
    """A snapshot of the settings. Names are given without the FIRSTREAD_ prefix."""

    def __init__(self) -> None:
        self._values = _from_file() | {k: v for k, v in os.environ.items() if k.startswith(PREFIX)}

    def text(self, name: str) -> str | None:
        """Return a setting without surrounding quotes, or None if it is unset or blank."""
        return (self._values.get(PREFIX + name) or "").strip(_WRAPPING) or None

    def number(self, name: str, default: float, least: float = 0) -> float:
        """Return a numeric setting. Raises InputError unless it is finite and at least `least`."""
        try:
            number = float(self.text(name) or default)
        except ValueError:
            number = math.nan
        if not least <= number < math.inf:
            raise InputError(f"{PREFIX}{name} should be a number, {least:g} or more")
        return number

    def warn_of_misspellings(self, names: Sequence[str]) -> None:
        """Log a warning for each setting that is close to one of `names`, but is not one."""
        for written in sorted({name.removeprefix(PREFIX) for name in self._values} - {*names}):
            for meant in get_close_matches(written, names, n=1, cutoff=0.8):
                _log.warning("%s is no setting; did you mean %s?", PREFIX + written, PREFIX + meant)


def _from_file() -> dict[str, str]:
    """Read FIRSTREAD_HOME/.env.

    The working folder's .env is never read: a downloaded project could use it to steal the API key.
    """
    if not (path := home() / ".env").is_file():
        return {}
    from dotenv.parser import parse_stream

    try:
        text = _SHELL_WORD.sub("", read_text(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    values = {}
    for binding in parse_stream(StringIO(text)):
        written, line = binding.original
        if binding.key and binding.value is not None:
            values[binding.key.upper()] = binding.value
        elif PREFIX in written and (binding.error or binding.key):
            # The line is not quoted, since it may hold a key.
            line += written[: written.index(PREFIX)].count("\n")
            raise InputError(f"{path}:{line}: a setting is written NAME=value")
    return values
