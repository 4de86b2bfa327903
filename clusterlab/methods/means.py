"""The two halves of a k-means round, cluster means and nearest centres, made fast.

Both remember the previous round and revisit only the rows that can have changed. Distances
come from differences, never from expanding the square, so a shift of the data costs no digits.
"""

import numpy as np
from numba import njit

from clusterlab.methods.threads import over_rows

_BLOCK = 128


class Means:
    """The geometry of k-means: squared Euclidean distance, with means as centres."""

    manhattan = False

    def __init__(self, X: np.ndarray, k: int) -> None:
        self.X = X
        self._sizes = np.zeros(k, np.int64)
        self._sums = np.zeros((2, k, X.shape[1]))
        self._means = self._previous_centers = self._sums[0]
        self._counted = self._nearest = np.zeros(0, np.int32)
        self._lead = np.zeros(len(X))
        self._first_empty = -1

    def nearest(self, centers: np.ndarray) -> np.ndarray:
        """The number of each row's nearest centre."""
        X, known = self.X, len(self._nearest) > 0
        labels = self._nearest.copy() if known else np.zeros(len(X), np.int32)
        arguments = X, centers, self._previous_centers, self._lead, labels
        over_rows(_assign, len(X), X.size * len(centers), *arguments)
        self._nearest, self._previous_centers = labels, centers
        return labels

    def centers(self, labels: np.ndarray) -> np.ndarray:
        """The mean of each cluster."""
        self.empty_cluster(labels)
        return self._means

    def empty_cluster(self, labels: np.ndarray) -> int | None:
        if labels is not self._counted:
            self._means = np.empty(self._means.shape)
            self._first_empty = _recount(
                self.X, self._counted, labels, self._sums, self._sizes, self._means
            )
            self._counted = labels
        return None if self._first_empty < 0 else self._first_empty

    def costs(self, labels: np.ndarray, centers: np.ndarray) -> np.ndarray:
        """The squared distance of each row from its cluster's centre."""
        return _squared_distances(self.X, labels, centers)


@njit(cache=True, nogil=True)
def _assign(
    X: np.ndarray,
    centers: np.ndarray,
    previous: np.ndarray,
    lead: np.ndarray,
    labels: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """`lead[i]` is a lower bound on how much nearer row i is to its centre than to any other.

    While it stays positive the label cannot change (after Hamerly, 2010).
    """
    k, p = centers.shape
    shift, farthest = np.zeros(k), 0.0
    for c in range(k):
        for j in range(p):
            shift[c] += (centers[c, j] - previous[c, j]) ** 2
        shift[c] = np.sqrt(shift[c])
        farthest = max(farthest, shift[c])
    rows, nearest = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.int64)
    block = np.empty((p, _BLOCK))
    best, second, d2 = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    i, one = np.uint64(start), np.uint64(1)  # Unsigned indices skip the test for negative ones.
    while i < stop:
        m = 0
        while i < stop and m < _BLOCK:
            lead[i] -= shift[np.uint32(labels[i])] + farthest
            rows[m] = i
            m += int(lead[i] <= 0)
            i += one
        # Coordinates go in rows, so that the inner loops treat many points at once.
        for b in range(m):
            best[b] = second[b] = np.inf
            for j in range(p):
                block[j, b] = X[rows[b], j]
        for c in range(k):
            for b in range(m):
                d2[b] = 0.0
            for quad in range(p // 4):
                u, v = block[4 * quad : 4 * quad + 4], centers[c, 4 * quad : 4 * quad + 4]
                v0, v1, v2, v3 = v[0], v[1], v[2], v[3]
                for b in range(m):
                    low = (u[0, b] - v0) ** 2 + (u[1, b] - v1) ** 2
                    d2[b] += low + ((u[2, b] - v2) ** 2 + (u[3, b] - v3) ** 2)
            for j in range(p - p % 4, p):
                column, v0 = block[j], centers[c, j]
                for b in range(m):
                    d2[b] += (column[b] - v0) ** 2
            for b in range(m):
                d, so_far = d2[b], best[b]
                nearest[b] = c if d < so_far else nearest[b]
                second[b] = min(second[b], max(so_far, d))
                best[b] = min(so_far, d)
        for b in range(m):
            d2[b] = np.sqrt(second[b]) * (1 - 1e-9) - np.sqrt(best[b])  # A margin for rounding.
        for b in range(m):
            labels[rows[b]], lead[rows[b]] = nearest[b], d2[b]


@njit(cache=True, nogil=True)
def _recount(
    X: np.ndarray,
    old: np.ndarray,
    new: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    means: np.ndarray,
) -> int:
    """Move the rows that changed cluster between the sums; give the first empty cluster or -1.

    `sums[1]` collects the rounding errors of `sums[0]` (Knuth's two-sum), so that an outlier
    passing through a cluster leaves no trace, and equal partitions get equal means.
    """
    k, p = means.shape
    for i in range(len(X)):
        if len(old) and old[i] == new[i]:
            continue
        for side in range(2 if len(old) else 1):
            c, sign = (np.uint32(old[i]), -1) if side else (np.uint32(new[i]), 1)
            sizes[c] += sign
            for j in range(p):
                before, x = sums[0, c, j], sign * X[i, j]
                after = before + x
                added = after - before
                sums[0, c, j] = after
                sums[1, c, j] += (before - (after - added)) + (x - added)
    empty = -1
    for one in range(k - 1, -1, -1):
        empty = one if sizes[one] == 0 else empty
        for j in range(p):
            means[one, j] = (sums[0, one, j] + sums[1, one, j]) / max(sizes[one], 1)
    return empty


@njit(cache=True, nogil=True)
def _squared_distances(X: np.ndarray, labels: np.ndarray, centers: np.ndarray) -> np.ndarray:
    d2 = np.empty(len(X))
    for i in range(len(X)):
        c, total = np.uint32(labels[i]), 0.0
        for j in range(X.shape[1]):
            total += (X[i, j] - centers[c, j]) ** 2
        d2[i] = total
    return d2
