"""Unit vectors, and their nearest neighbours."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

_ROWS_AT_ONCE = 500


def nearest(vectors: NDArray[np.floating], count: int) -> csr_array:
    """Return, in each row, the cosines of a unit vector with itself and its nearest others."""
    size, reach = len(vectors), min(count + 1, len(vectors))
    found, cosines = [], []
    for start in range(0, size, _ROWS_AT_ONCE):
        block = vectors[start : start + _ROWS_AT_ONCE] @ vectors.T
        found.append(np.argpartition(-block, reach - 1)[:, :reach].copy())
        cosines.append(np.take_along_axis(block, found[-1], axis=1).clip(0))
    places = np.arange(size).repeat(reach), np.concatenate(found).ravel()
    return csr_array((np.concatenate(cosines).ravel(), places), (size, size))


def normalize(vectors: NDArray[np.floating]) -> NDArray[np.floating]:
    scaled: NDArray[np.floating] = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(
        1e-9
    )
    return scaled
