"""The themes of a desk that is being set up: adding, renaming, merging and dropping them."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from firstread.errors import InputError
from firstread.server.db.locks import write_transaction
from firstread.server.setup.models import Setup, SetupTheme, SetupTicket
from firstread.starter.labels import MOST_LABELS, clean_label, commonest_spellings, spelling_key


def themes_for(labels: Sequence[str]) -> dict[str, SetupTheme]:
    """Return the theme of each label in a table, adding those that are new."""
    try:
        cleaned = {label: clean_label(label) for label in set(labels)}
        spellings = commonest_spellings(cleaned[label] for label in labels)
        themes = add(dict.fromkeys(sorted(spellings.values(), key=str.casefold), ""))
    except InputError as error:
        raise InputError(f"that column does not hold teams or topics: {error}") from None
    return {label: themes[spelling_key(name)] for label, name in cleaned.items()}


@write_transaction()
def add(named: Mapping[str, str]) -> dict[str, SetupTheme]:
    """Add the themes that are new, with their descriptions, and return all by their keys."""
    themes = {spelling_key(theme.name): theme for theme in SetupTheme.objects.all()}
    if (count := len({*themes, *map(spelling_key, named)})) > MOST_LABELS:
        raise InputError(f"a desk may have {MOST_LABELS} themes, and that would make {count:,}")
    setup = Setup.objects.get()
    for name, description in named.items():
        theme = themes.setdefault(spelling_key(name), SetupTheme(setup=setup, name=name))
        if not theme.pk or (description and not theme.description):
            theme.description = description
            theme.save()
            _suggest_afresh()
    return themes


@write_transaction()
def rename(written: Mapping[int, tuple[str, str]]) -> None:
    """Give themes, by their numbers, a name and a description."""
    for number, (name, description) in written.items():
        other = SetupTheme.objects.filter(pk=number).exclude(name=name, description=description)
        if other.update(name=name, description=description):
            _suggest_afresh()


def check_distinct() -> None:
    """Raise InputError if two themes have one name."""
    seen = set()
    for name in SetupTheme.objects.values_list("name", flat=True):
        if spelling_key(name) in seen:
            raise InputError(f"two themes are named {name}; tick both and merge them")
        seen.add(spelling_key(name))


@write_transaction()
def merge(numbers: Collection[int]) -> SetupTheme:
    """Give the first of these themes the others' tickets, and return it."""
    if len(ticked := list(SetupTheme.objects.filter(pk__in=numbers))) < 2:
        raise InputError("tick two themes or more to merge them")
    kept, *others = ticked
    SetupTicket.objects.filter(theme__in=others).update(theme=kept)
    SetupTicket.objects.filter(guess__in=others).update(guess=kept)
    drop(each.pk for each in others)
    return kept


@write_transaction()
def drop(numbers: Iterable[int]) -> int:
    """Delete themes, and return how many. Their tickets are unlabelled again."""
    themes = SetupTheme.objects.filter(pk__in=list(numbers))
    if not (count := themes.count()):
        raise InputError("tick the themes to drop")
    SetupTicket.objects.filter(theme__in=themes).update(came_labelled=False, answered_at=None)
    SetupTicket.objects.filter(guess__in=themes).update(guessed_by="")
    themes.delete()
    _suggest_afresh()
    return count


def _suggest_afresh() -> None:
    """What was suggested, and the estimate, came from the themes as they were."""
    SetupTicket.objects.filter(theme=None, answered_at=None).update(turn=None, is_random=False)
    Setup.changed(measured=0, right=0)
