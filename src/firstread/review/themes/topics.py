"""Finding new topics among the unclassified tickets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import mean
from typing import NamedTuple

import numpy as np
from scipy.special import gammainc

from firstread.desk.examples import read_examples, relabelled
from firstread.desk.folder import DeskFolder
from firstread.language.detection import languages_of
from firstread.reading import Value
from firstread.review.themes import signals
from firstread.review.themes.embeddings import TopicSpace, top_mean, topic_space_of
from firstread.review.tickets import PastTicket
from firstread.topics import clusters
from firstread.topics.terms import Terms, count_terms, sample_of, terms_of
from firstread.util.files import digest_files

_SHARE_OF_A_THEME = 0.03
_LEAST_EXAMPLES = 3
_PRIOR_EXAMPLES = 100
# Most unclassified tickets are vague, so clear examples say less about their words.
_WEIGHT_OF_CLEAR = 0.05

MOST_WORDINGS = 5_000
VAGUE = "they say too little"
FAMILIAR = "they are like tickets that the desk already knows"
CHANCE = "so few alike could be chance in a pile of this size"
COPIES = "they are copies of a text or two"
FOREIGN = "they are in a language that the desk has no examples in"
ONE_CUSTOMER = "they are all from one customer"
_FEWEST_REPORTED = 3
_FEWEST_WORDINGS = 3
_ROUTED_SAMPLE = 800
_LEAST_TERMS = 1.5
_LEAST_SHARE_REFUSED = 0.2
_COMMON_SHARE = 0.01
_NOTABLE_SHARE = 0.05
_NEARLY_ALL = 0.8
_TERMS_BEYOND_DOUBT = 3
_BY_CHANCE = 5e-4
_MOST_GROUPS_OF_COPIES = 2
_STRAY_MARGIN = 0.2
_FAMILIAR_MARGIN = 0.05


class ExampleVocabulary:
    """The terms that the desk's examples and phrases already use."""

    def __init__(self, desk: DeskFolder) -> None:
        spec = desk.spec
        self.examples = read_examples(desk)
        by_theme: dict[Value, list[Terms]] = defaultdict(list)
        for written, now in zip(self.examples, relabelled(spec, self.examples), strict=True):
            theme = now.facts[spec.main_fact]
            # A retired theme's topic may come back, and is then new.
            if theme != spec.main.unknown or theme == written.facts[spec.main_fact]:
                by_theme[theme].append(terms_of(now.text))
        vague = by_theme.get(spec.main.unknown, [])
        self._vague, self._vague_counts = len(vague), count_terms(vague)
        self.wordings = {terms for texts in by_theme.values() for terms in texts}
        self.known_terms: set[str] = set()
        """The terms that are usual in some theme, or in the tickets that say too little."""
        self._counts: Counter[str] = Counter()
        for texts in by_theme.values():
            counts, least = count_terms(texts), _SHARE_OF_A_THEME * len(texts)
            self.known_terms |= {t for t, n in counts.items() if n >= max(least, _LEAST_EXAMPLES)}
            self._counts += counts
        for theme, value in spec.main.values.items():
            if spec.read_as(theme) != spec.main.unknown:
                # A longer phrase's words may mean anything apart, unless the review chose them.
                phrases = (p for p in value.phrases if value.added or " " not in p)
                self.known_terms.update(*map(terms_of, phrases))

    def share(self, term: str) -> float:
        """Return the smoothed share of ordinary unclassified tickets expected to have this term."""
        having = self._vague_counts[term] + _WEIGHT_OF_CLEAR * self._counts[term]
        return (having + 1) / (
            self._vague + _WEIGHT_OF_CLEAR * len(self.examples) + _PRIOR_EXAMPLES
        )

    def is_foreign(self, texts: Sequence[str]) -> bool:
        """Return whether the texts are in a language that the examples lack, and so look alike."""
        terms = [term for text in texts for term in terms_of(text)]
        if not self.examples or 2 * sum(term in self._counts for term in terms) > len(terms):
            return False
        theirs = set(languages_of([" ".join(texts)]))
        return bool(theirs and self._languages) and theirs.isdisjoint(self._languages)

    @cached_property
    def _languages(self) -> tuple[str, ...]:
        return languages_of([example.text for example in self.examples])


_cache: dict[tuple[str, str], ExampleVocabulary] = {}


def vocabulary_of(desk: DeskFolder) -> ExampleVocabulary:
    """Return the desk's vocabulary. The last one is cached, as building it is slow."""
    key = digest_files(desk.tables("examples")), desk.spec.model_dump_json(include={"facts"})
    if (vocabulary := _cache.get(key)) is None:
        _cache.clear()
        vocabulary = _cache[key] = ExampleVocabulary(desk)
    return vocabulary


class Wording(NamedTuple):
    """Tickets with the same terms, which count as one piece of evidence."""

    terms: Terms
    tickets: list[PastTicket]


@dataclass(frozen=True)
class Group:
    """A cluster of unclassified tickets."""

    wordings: list[Wording]
    rejection: str | None = None
    """Why it is not a new topic, although it is large enough."""

    @cached_property
    def tickets(self) -> list[PastTicket]:
        return [ticket for wording in self.wordings for ticket in wording.tickets]


class TopicFinder:
    """Clusters unclassified tickets, and rejects the clusters that are not new topics."""

    def __init__(
        self, desk: DeskFolder, tickets: Sequence[PastTicket], routed: Sequence[PastTicket]
    ) -> None:
        self._desk, self._tickets, self._routed = desk, tickets, routed
        self._floor = desk.spec.review.floors.new_theme

    def groups(self) -> list[Group]:
        """Return the clusters that are large enough to report, largest first."""
        if len(self._tickets) < (least := min(_FEWEST_REPORTED, self._floor)):
            return []
        groups = self._by_embedding(self.space) if self.space else self._by_words()
        found = [group for group in groups if len(group.tickets) >= least]
        copies = [g for g in found if g.rejection in (None, COPIES) and self._is_copies(g)]
        # Where many texts come again and again, that one of them does is no evidence.
        if len(copies) > _MOST_GROUPS_OF_COPIES:
            doubted = set(map(id, copies))
            found = [replace(g, rejection=COPIES) if id(g) in doubted else g for g in found]
        return sorted(found, key=lambda group: -len(group.tickets))

    @cached_property
    def space(self) -> TopicSpace | None:
        """Where texts are compared by meaning, on a desk that has an encoder."""
        has_encoder = self._desk.spec.reader.encoder
        return topic_space_of(self._desk, self._vocabulary.examples) if has_encoder else None

    def _by_words(self) -> Iterator[Group]:
        wordings = self._wordings(lambda ticket: terms_of(ticket.text))
        for places in clusters.by_words([each.terms for each in wordings], self._routed_terms):
            yield self._checked(Group([wordings[place] for place in places]), len(wordings))

    def _by_embedding(self, space: TopicSpace) -> Iterator[Group]:
        if not (wordings := self._wordings(signals.words)):
            return
        vectors = space.embed([wording.tickets[0].text for wording in wordings])
        similarity_to_examples = space.similarity_to_examples(vectors)
        for members in map(np.array, clusters.by_embedding(vectors)):
            if len(members) < max(self._floor, _FEWEST_WORDINGS):
                yield self._checked(Group([wordings[place] for place in members]), len(wordings))
                continue
            cosines = vectors[members] @ vectors[members].T
            np.fill_diagonal(cosines, 0)
            margin = top_mean(cosines) - similarity_to_examples[members]
            # A ticket that is far closer to the examples than to the group only strayed into it.
            if (kept := margin > -_STRAY_MARGIN).any():
                group = Group([wordings[place] for place in members[kept]])
                yield self._checked(group, len(wordings), float(margin[kept].mean()))

    def _wordings(self, key: Callable[[PastTicket], Terms]) -> Sequence[Wording]:
        alike = defaultdict(list)
        for ticket in self._tickets:
            alike[key(ticket)].append(ticket)
        every = (Wording(terms_of(tickets[0].text), tickets) for tickets in alike.values())
        return sample_of([wording for wording in every if wording.terms], MOST_WORDINGS)

    def _checked(self, group: Group, total: int, margin: float | None = None) -> Group:
        """Return the group, with a `rejection` if it is not a new topic.

        `margin` is how much closer its embeddings are to each other than to the examples.
        """
        if len(group.tickets) < self._floor:
            return group
        if mean(len(wording.terms) for wording in group.wordings) < _LEAST_TERMS:
            return replace(group, rejection=VAGUE)
        different = len({ticket.text for ticket in group.tickets})
        if different < self._floor and len(group.tickets) < _NOTABLE_SHARE * len(self._tickets):
            return replace(group, rejection=COPIES)
        if self._is_one_customer(group):
            return replace(group, rejection=ONE_CUSTOMER)
        if margin is None:
            why = self._rejection_by_words(group, total)
        else:
            why = FAMILIAR if margin < -_FAMILIAR_MARGIN else None
        texts = [wording.tickets[0].text for wording in group.wordings[:20]]
        return replace(
            group, rejection=why or (FOREIGN if self._vocabulary.is_foreign(texts) else None)
        )

    def _rejection_by_words(self, group: Group, total: int) -> str | None:
        """Return why the group is rejected, unless it has new words more often than by chance."""
        wordings, size = [each.terms for each in group.wordings], len(group.tickets)
        counts = count_terms(wordings)
        core = [term for term, count in counts.items() if 2 * count >= len(wordings)]
        # The month's own tickets come first, since they may spare reading the examples.
        alike = sum(
            3 * len(terms.intersection(core)) > 2 * len(core) for terms in self._routed_terms
        )
        if self._mostly_routed(size, alike):
            return FAMILIAR
        common = _COMMON_SHARE * len(self._routed_terms)
        own = [
            term
            for term in core
            if not (
                (seen := self._routed_counts[term]) > common and self._mostly_routed(size, seen)
            )
            and term not in self._vocabulary.known_terms
        ]
        if not own or 2 * sum(terms in self._vocabulary.wordings for terms in wordings) > len(
            wordings
        ):
            return FAMILIAR
        if len(wordings) < self._floor and len(own) < max(2, len(core) / 2):
            return COPIES if self._is_copies(group) else FAMILIAR
        nearly_all = [term for term in own if counts[term] >= _NEARLY_ALL * len(wordings)]
        much_of_each = max(_TERMS_BEYOND_DOUBT, mean(map(len, wordings)) / 3)
        if self._is_copies(group) or len(nearly_all) >= much_of_each:
            return None
        # Poisson's tail for the two most surprising words, since small clusters arise by chance.
        probabilities = sorted(
            gammainc(counts[term], self._vocabulary.share(term) * total) for term in own
        )
        return None if total * np.prod(probabilities[:2]) < _BY_CHANCE else CHANCE

    def _mostly_routed(self, refused: int, in_sample: int) -> bool:
        routed = in_sample * len(self._routed) / max(1, len(self._routed_terms))
        return refused < _LEAST_SHARE_REFUSED * (refused + routed)

    def _is_one_customer(self, group: Group) -> bool:
        first, *others = {ticket.case.record.customer_id for ticket in group.tickets}
        routed = (ticket.case.record.customer_id for ticket in self._routed)
        return bool(first) and not others and any(customer != first for customer in routed)

    def _is_copies(self, group: Group) -> bool:
        return len(group.wordings) < _FEWEST_WORDINGS and len(group.tickets) >= self._floor

    @cached_property
    def _vocabulary(self) -> ExampleVocabulary:
        return vocabulary_of(self._desk)

    @cached_property
    def _routed_terms(self) -> list[Terms]:
        return [terms_of(ticket.text) for ticket in sample_of(self._routed, _ROUTED_SAMPLE)]

    @cached_property
    def _routed_counts(self) -> dict[str, int]:
        return count_terms(self._routed_terms)
