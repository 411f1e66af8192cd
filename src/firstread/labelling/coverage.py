"""The order in which to label tickets, so that each label settles the most doubt."""

import heapq
from collections.abc import Collection, Iterator

import numpy as np

from firstread.readers.local.training.self_training import margins_of
from firstread.readers.local.word_model import Floats
from firstread.util.vectors import nearest

_REACH = 20


def by_coverage(vectors: Floats, scores: Floats, done: Collection[int]) -> Iterator[int]:
    """Yield rows, each the one closest to most doubtful tickets that no earlier row is close to.

    This is greedy facility location. A gain can only fall, so few need working out again.
    """
    graph = nearest(vectors, _REACH)
    near, cosines = (each.reshape(len(vectors), -1) for each in (graph.indices, graph.data))
    doubt = (-margins_of(scores)).argsort().argsort() + 1
    covered = np.zeros(len(vectors))

    def cover(row: int) -> None:
        covered[near[row]] = np.maximum(covered[near[row]], cosines[row])

    def gain(row: int) -> float:
        return float(doubt[near[row]] @ (cosines[row] - covered[near[row]]).clip(0))

    for row in done:
        cover(row)
    queue = sorted((-gain(row), row) for row in range(len(vectors)) if row not in done)
    while queue:
        row = heapq.heappop(queue)[1]
        if queue and (entry := (-gain(row), row)) > queue[0]:
            heapq.heappush(queue, entry)
        else:
            cover(row)
            yield row
