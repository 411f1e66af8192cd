"""Groups of alike texts, by average linkage, so that their number need not be known."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from firstread.readers.local.word_model import Floats
from firstread.review.themes.signals import Terms, count_terms, likeness_of, rarity

_ALIKE_IN_WORDS = 0.22
_ALIKE_IN_MEANING = 0.47
# A word that no other text of the pile has is a name or a detail, and should keep few apart.
_WEIGHT_OF_A_LONE_WORD = 0.5
_NEIGHBOURS = 6
_ROWS_AT_ONCE = 500


def by_words(texts: Sequence[Terms], routed: Sequence[Terms]) -> list[list[int]]:
    """A word counts by its rarity among `routed`: a new topic's words are common in the pile."""
    usual = count_terms(routed)
    weights = {
        term: rarity(usual, len(routed), term) * (1 if count > 1 else _WEIGHT_OF_A_LONE_WORD)
        for term, count in count_terms(texts).items()
    }
    return _linked(likeness_of(texts, weights), _ALIKE_IN_WORDS)


def by_meaning(vectors: Floats) -> list[list[int]]:
    """Each text is first drawn towards its mutual neighbours, which evens out phrasing."""
    count = len(vectors)
    reach = min(_NEIGHBOURS + 1, count)
    nearest = np.concatenate(
        [
            np.argpartition(-vectors[row : row + _ROWS_AT_ONCE] @ vectors.T, reach - 1)[
                :, :reach
            ].copy()
            for row in range(0, count, _ROWS_AT_ONCE)
        ]
    )
    cosines = np.einsum("td,tnd->tn", vectors, vectors[nearest]).clip(0)
    rows = np.arange(count).repeat(reach)
    links = csr_array((cosines.ravel(), (rows, nearest.ravel())), (count, count))
    drawn = unit(links.minimum(links.T) @ vectors)
    return _linked(drawn @ drawn.T, _ALIKE_IN_MEANING)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
    return scaled


def _linked(likeness: Floats, least: float) -> list[list[int]]:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(likeness) < 2:
        return [[place] for place in range(len(likeness))]
    tree = linkage((1 - squareform(likeness, checks=False)).clip(0), "average")
    groups = defaultdict(list)
    for place, group in enumerate(fcluster(tree, 1 - least, "distance").tolist()):
        groups[group].append(place)
    return list(groups.values())


Mask = NDArray[np.bool_]

_SAME = 0.99
_LEAST_WITHIN = 0.25
_CONTRAST = 2
_LEAST_RIGHT = 0.7
_SHUFFLES = 10_000
_SHUFFLES_AT_ONCE = 500


def bisect(likeness: Floats) -> tuple[Mask, Mask] | None:
    """Along the direction in which the rows differ most. An empty row is on neither side."""
    present = likeness.diagonal() > 0
    own = likeness[np.ix_(present, present)]
    if len(own) < 2 or own.min() > _SAME:
        return None
    centred = own - own.mean(axis=0) - own.mean(axis=1)[:, None] + own.mean()
    places = np.linalg.eigh(centred).eigenvectors[:, -1]
    ordered, sizes = np.sort(places), np.arange(1, len(own))
    # The cut that leaves least variance within the sides; the places sum to zero.
    cut = (ordered.cumsum()[:-1] ** 2 / (sizes * sizes[::-1])).argmax()
    first = np.zeros(len(likeness), bool)
    first[present] = places <= ordered[cut]
    return first, present & ~first


def sees(likeness: Floats, first: Mask, second: Mask, drew_it: bool = False) -> bool:
    """Whether, on both sides, most tickets are most like the others of their own side.

    It must be beyond chance, unless the contrast is stark and has no exception.
    """
    present = likeness.diagonal() > 0
    sides = first & present, second & present
    sizes = [int(side.sum()) for side in sides]
    if min(sizes) < 2 or 2 * sizes[0] < first.sum() or 2 * sizes[1] < second.sum():
        return False
    pulls = [_pull(likeness, side) for side in sides]
    lead = (pulls[0] - pulls[1]).round(4)
    right = int((lead[sides[0]] > 0).sum()), int((lead[sides[1]] < 0).sum())
    share = min(right[0] / sizes[0], right[1] / sizes[1])
    if share < _LEAST_RIGHT:
        return False
    flawless = sum(right) == (first | second).sum() and is_stark(likeness, *sides)
    return bool(drew_it or flawless or _beats_chance(likeness, *sides))


def _beats_chance(likeness: Floats, first: Mask, second: Mask) -> bool:
    """Whether the sides differ more than in almost every shuffle of the same tickets."""
    both = first | second
    own, signs = likeness[np.ix_(both, both)], (first[both] - first[both].mean()).astype("f4")
    observed, shuffler, ties = signs @ own @ signs, np.random.default_rng(0), 0
    for _ in range(_SHUFFLES // _SHUFFLES_AT_ONCE):
        shuffled = shuffler.permuted(np.tile(signs, (_SHUFFLES_AT_ONCE, 1)), axis=1)
        ties += int((((shuffled @ own) * shuffled).sum(axis=1) >= observed * 0.9999).sum())
        if ties > 1:
            return False
    return True


def _pull(likeness: Floats, side: Mask) -> Floats:
    """Each row's cosine with the centre of the side, which is taken without the row itself."""
    sums = likeness[:, side].sum(axis=1)
    lengths = sums[side].sum() - side * (2 * sums - 1)
    pull: Floats = (sums - side) / np.sqrt(lengths.clip(1e-9))
    return pull


def is_stark(likeness: Floats, first: Mask, second: Mask, contrast: float = _CONTRAST) -> bool:
    """Each side hangs together, by more than the copies in it, and is unlike the other."""
    across = likeness[np.ix_(first, second)].mean()
    for side in (first, second):
        pairs = likeness[np.ix_(side, side)]
        differing = pairs[pairs < _SAME]
        # Where most are copies, the odd one out says nothing of the rest.
        within = differing.mean() if 2 * differing.size > pairs.size else pairs.mean()
        if within < max(_LEAST_WITHIN, contrast * across):
            return False
    return True


def mean_within(likeness: Floats, side: Mask) -> float:
    return float(likeness[np.ix_(side, side)].mean())
