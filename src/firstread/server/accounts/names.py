"""The names of people and tokens, which the audit log knows them by."""

import re
import unicodedata

from firstread.errors import InputError

SHELL = "command line"


_OURS = ("firstread", SHELL)


# No colon, which marks a token in the audit log.
_NAME = re.compile(r"\w[\w .@+'’-]{0,63}")


def checked_name(written: str) -> str:
    name = _tidy(written)
    # \w leaves out the vowel signs of Indic scripts.
    letters = "".join("a" if unicodedata.category(each)[0] == "M" else each for each in name)
    if not _NAME.fullmatch(letters):
        raise InputError(
            "A name has 1 to 64 letters, digits, spaces or .@+'-_ and starts with no sign."
        )
    if folded(name) in _OURS:
        raise InputError(f"The audit log keeps the name {name} for firstread's own entries.")
    return name


def folded(name: str) -> str:
    return _tidy(name).casefold()


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split())
