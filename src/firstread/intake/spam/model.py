"""Loading a desk's spam model, and the text handling that training and filtering share.

The model has a head for spam, one for a sentence that a person wrote, one for a sentence that
passes on a scam, and one for each watched value with enough examples. Each head's threshold is in
its bias, so a score above zero is a yes.
"""

from firstread.desk.folder import DeskFolder
from firstread.desk.unlabelled import UNLABELLED
from firstread.parts.lines import split_lines
from firstread.readers.local.model import Model
from firstread.readers.local.training.cache import DeskCache, superseding
from firstread.util.files import ARRAY_FILE_ERRORS, digest_files
from firstread.util.progress import Progress
from firstread.util.text import split_sentences, split_words

PERSON, REPORT = "/person", "/report"
# Change it when learned spam models should be trained again.
_FORMAT = 2
_OPENING_SENTENCES, _CLOSING_SENTENCES = 3, 2
FEWEST_WORDS = 4


def typed_lines(text: str) -> list[str]:
    """Return the lines as they were before wrapping. Half a sentence can look like anything."""
    return [" ".join(text[line.start : line.end].split()) for line in split_lines(text)]


def edges_of(text: str) -> list[str]:
    """Return the first and last sentences, where a person writes around what they pass on."""
    every = (sentence for line in typed_lines(text) for sentence in split_sentences(line))
    sentences = [each for each in every if len(split_words(each)) >= FEWEST_WORDS]
    return list(dict.fromkeys(sentences[:_OPENING_SENTENCES] + sentences[-_CLOSING_SENTENCES:]))


def spam_fit(desk: DeskFolder) -> str:
    """Return what a learned spam model must have been trained from to serve this desk."""
    tables = [*desk.tables("junk"), *desk.tables(UNLABELLED)]
    return DeskCache(desk).fit("spam", _FORMAT, digest_files(tables))


def open_spam_model(desk: DeskFolder, progress: Progress) -> Model | None:
    """Load the cached model, or train and cache one. None if the desk is read by keywords."""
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
