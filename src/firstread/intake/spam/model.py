"""Loading a desk's spam model, and the text handling that training and filtering share.

The model has a head for spam, and one for each watched value with enough examples. Each head's
threshold is in its bias, so a score above zero is a yes.
"""

import re

from firstread.desk.folder import DeskFolder
from firstread.readers.local.model import Model
from firstread.readers.local.training.cache import DeskCache, superseding
from firstread.util.files import ARRAY_FILE_ERRORS, digest_files
from firstread.util.progress import Progress

# ASCII only, or an address would take with it a whole line of a script that has no spaces.
_ADDRESS = re.compile(r"(?<![!-~])[!-~]*?(?:@\w|://|www\.|\.invalid\b)[!-~]*", re.ASCII)
_FEW_WORDS, _ENOUGH_WORDS = 8, 22
_MOST_PENALTY = 0.6


def without_addresses(text: str) -> str:
    """Remove links and addresses. Examples seldom have any, so a model would take them for spam."""
    return _ADDRESS.sub(" ", text)


def short_text_penalty(words: int) -> float:
    """Return what to subtract from a spam score, since one odd word can sway a short text."""
    lacking = (_ENOUGH_WORDS - words) / (_ENOUGH_WORDS - _FEW_WORDS)
    return _MOST_PENALTY * min(max(lacking, 0), 1)


def spam_fit(desk: DeskFolder) -> str:
    """Return what a learned spam model must have been trained from to serve this desk."""
    return DeskCache(desk).fit("spam", digest_files(desk.tables("junk")))


def open_spam_model(desk: DeskFolder, progress: Progress) -> Model | None:
    """Load the cached model, or train and cache one. Return None if the desk has no examples."""
    path = DeskCache(desk).model_path(spam_fit(desk))
    try:
        return Model.load(path)
    except ARRAY_FILE_ERRORS:
        from firstread.intake.spam.training import fit_spam_model

        model = fit_spam_model(desk, progress)
    if model:
        with superseding(path) as out:
            model.save(out)
    return model
