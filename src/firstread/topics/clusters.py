"""Clustering texts, bisecting a group, and testing whether its two sides really differ."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from firstread.readers.local.word_model import Floats
from firstread.topics.terms import Terms, cosine_matrix, count_terms, idf
from firstread.util.vectors import nearest, normalize

_ALIKE_IN_WORDS = 0.22
_ALIKE_IN_EMBEDDING = 0.47
# A word that only one text has is a name or a detail, so it counts for less.
_WEIGHT_OF_A_LONE_WORD = 0.5
_NEIGHBOURS = 6

Mask = NDArray[np.bool_]

_SAME = 0.99
_LEAST_WITHIN = 0.25
_CONTRAST = 2
_LEAST_RIGHT = 0.7
_SHUFFLES = 10_000
_SHUFFLES_AT_ONCE = 500


def by_words(texts: Sequence[Terms], routed: Sequence[Terms]) -> list[list[int]]:
    """Cluster texts by their terms, and return each cluster's indexes.

    IDF comes from the `routed` texts, since a new topic's words are common among `texts`.
    """
    usual = count_terms(routed)
    weights = {
        term: idf(usual, len(routed), term) * (1 if count > 1 else _WEIGHT_OF_A_LONE_WORD)
        for term, count in count_terms(texts).items()
    }
    return _average_linkage(cosine_matrix(texts, weights), _ALIKE_IN_WORDS)


def by_embedding(vectors: Floats, count: int | None = None) -> list[list[int]]:
    """Cluster vectors, after averaging each with its mutual neighbours to even out phrasing.

    Each cluster is one narrow topic or, with `count`, there are that many broad ones.
    """
    links = nearest(vectors, _NEIGHBOURS)
    smoothed = normalize(links.minimum(links.T) @ vectors)
    if count:
        return _members(fcluster(linkage(smoothed, "ward"), count, "maxclust"))
    return _average_linkage(smoothed @ smoothed.T, _ALIKE_IN_EMBEDDING)


def _average_linkage(similarity: Floats, least: float) -> list[list[int]]:
    if len(similarity) < 2:
        return [[place] for place in range(len(similarity))]
    tree = linkage((1 - squareform(similarity, checks=False)).clip(0), "average")
    return _members(fcluster(tree, 1 - least, "distance"))


def _members(clusters: NDArray[np.integer]) -> list[list[int]]:
    groups = defaultdict(list)
    for place, group in enumerate(clusters.tolist()):
        groups[group].append(place)
    return list(groups.values())


def bisect(similarity: Floats) -> tuple[Mask, Mask] | None:
    """Cut the rows in two along their first principal component. Empty rows are left out."""
    present = similarity.diagonal() > 0
    own = similarity[np.ix_(present, present)]
    if len(own) < 2 or own.min() > _SAME:
        return None
    centred = own - own.mean(axis=0) - own.mean(axis=1)[:, None] + own.mean()
    places = np.linalg.eigh(centred).eigenvectors[:, -1]
    ordered, sizes = np.sort(places), np.arange(1, len(own))
    # The cut that leaves least variance within the sides; the places sum to zero.
    cut = (ordered.cumsum()[:-1] ** 2 / (sizes * sizes[::-1])).argmax()
    first = np.zeros(len(similarity), bool)
    first[present] = places <= ordered[cut]
    return first, present & ~first


def separates(similarity: Floats, first: Mask, second: Mask, made_the_cut: bool = False) -> bool:
    """Return whether most tickets of each side are closer to their own side than to the other.

    The difference must pass a permutation test, unless it is large and has no exception.
    """
    present = similarity.diagonal() > 0
    sides = first & present, second & present
    sizes = [int(side.sum()) for side in sides]
    if min(sizes) < 2 or 2 * sizes[0] < first.sum() or 2 * sizes[1] < second.sum():
        return False
    cosines = [_centroid_cosines(similarity, side) for side in sides]
    margin = (cosines[0] - cosines[1]).round(4)
    right = int((margin[sides[0]] > 0).sum()), int((margin[sides[1]] < 0).sum())
    share = min(right[0] / sizes[0], right[1] / sizes[1])
    if share < _LEAST_RIGHT:
        return False
    flawless = sum(right) == (first | second).sum() and is_well_separated(similarity, *sides)
    return bool(made_the_cut or flawless or _passes_permutation_test(similarity, *sides))


def _passes_permutation_test(similarity: Floats, first: Mask, second: Mask) -> bool:
    """Return whether the sides differ more than in almost every shuffle of the same tickets."""
    both = first | second
    own, signs = similarity[np.ix_(both, both)], (first[both] - first[both].mean()).astype("f4")
    observed, shuffler, ties = signs @ own @ signs, np.random.default_rng(0), 0
    for _ in range(_SHUFFLES // _SHUFFLES_AT_ONCE):
        shuffled = shuffler.permuted(np.tile(signs, (_SHUFFLES_AT_ONCE, 1)), axis=1)
        ties += int((((shuffled @ own) * shuffled).sum(axis=1) >= observed * 0.9999).sum())
        if ties > 1:
            return False
    return True


def _centroid_cosines(similarity: Floats, side: Mask) -> Floats:
    """Return each row's cosine with the side's centroid, computed without the row itself."""
    sums = similarity[:, side].sum(axis=1)
    lengths = sums[side].sum() - side * (2 * sums - 1)
    cosines: Floats = (sums - side) / np.sqrt(lengths.clip(1e-9))
    return cosines


def is_well_separated(
    similarity: Floats, first: Mask, second: Mask, contrast: float = _CONTRAST
) -> bool:
    """Return whether each side is cohesive, not counting copies, and unlike the other."""
    across = similarity[np.ix_(first, second)].mean()
    for side in (first, second):
        pairs = similarity[np.ix_(side, side)]
        differing = pairs[pairs < _SAME]
        # Where most are copies, the odd one out says nothing of the rest.
        within = differing.mean() if 2 * differing.size > pairs.size else pairs.mean()
        if within < max(_LEAST_WITHIN, contrast * across):
            return False
    return True


def mean_within(similarity: Floats, side: Mask) -> float:
    return float(similarity[np.ix_(side, side)].mean())
