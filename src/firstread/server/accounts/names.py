"""The names of people and tokens. The command line imports this without Django."""

import re
import unicodedata

from firstread.errors import InputError

# The audit log's actor for a command.
COMMAND_LINE = "command line"
_RESERVED = ("firstread", COMMAND_LINE)
# No colon, which marks a token in the audit log.
_NAME = re.compile(r"\w[\w .@+'’-]{0,63}")


def clean_name(typed: str) -> str:
    """Return the name as it is stored, or raise InputError if it is not allowed."""
    name = _normalize(typed)
    # \w leaves out the vowel signs of Indic scripts.
    letters = "".join("a" if unicodedata.category(each)[0] == "M" else each for each in name)
    if not _NAME.fullmatch(letters):
        raise InputError(
            "A name has 1 to 64 letters, digits, spaces or .@+'-_ and starts with no sign."
        )
    if name_key(name) in _RESERVED:
        raise InputError(f"The audit log keeps the name {name} for firstread's own entries.")
    return name


def name_key(name: str) -> str:
    """Return the form in which names are compared, ignoring case and spacing."""
    return _normalize(name).casefold()


def _normalize(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split())
