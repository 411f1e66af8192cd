"""The unlabelled tickets of a desk that are most worth labelling."""

from firstread.desk.examples import read_examples, relabelled
from firstread.desk.folder import DeskFolder
from firstread.desk.unlabelled import UNLABELLED, read_unlabelled
from firstread.errors import InputError, format_value
from firstread.labelling.pool import Pool
from firstread.readers.local.training.examples import MOST_BESIDE_UNLABELLED
from firstread.topics.terms import sample_of
from firstread.util.progress import Progress

COLUMNS = "id", "text", "label"


def suggestions_for(desk: DeskFolder, count: int, progress: Progress) -> list[dict[str, str]]:
    """Return rows with a best guess for a label, which can be saved as examples once corrected."""
    spec, examples = desk.spec, relabelled(desk.spec, read_examples(desk))
    if not desk.tables(UNLABELLED):
        raise InputError(
            f"the {spec.name} desk has no unlabelled tickets; start one with `init --tickets`,"
            f" or save a table of them in its folder as {UNLABELLED}.csv"
        )
    if not (tickets := read_unlabelled(desk, examples)):
        return []
    known = sample_of(examples, MOST_BESIDE_UNLABELLED)
    texts = [each.text for each in tickets] + [each.text for each in known]
    pool = Pool(texts, None, progress, desk=desk)
    offered = spec.offered(spec.main_fact)
    themes = {
        format_value(v): spec.main.values[v].description for v in spec.main.values if v in offered
    }
    labels = {
        row: format_value(example.facts[spec.main_fact])
        for row, example in enumerate(known, len(tickets))
    }
    return [
        dict(zip(COLUMNS, (*tickets[each.row], each.likeliest[0]), strict=True))
        for each in pool.suggest(themes, labels, count)
    ]
