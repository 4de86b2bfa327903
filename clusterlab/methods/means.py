"""The two halves of a k-means round, cluster means and nearest centres, made fast.

Both remember the previous round and revisit only the rows that can have changed. Distances
come from differences, never from expanding the square, so a shift of the data costs no digits.
"""

import numpy as np
from numba import njit

from clusterlab.methods.threads import over_rows

_BLOCK = 160  # Not a power of two, which would make the block's rows collide in the cache.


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


@njit(cache=True, nogil=True, fastmath={"contract"})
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
    loss, farthest, runner_up = np.zeros(k), 0.0, 0.0
    for c in range(k):
        for j in range(p):
            loss[c] += (centers[c, j] - previous[c, j]) ** 2
        loss[c] = np.sqrt(loss[c])
        farthest, runner_up = max(farthest, loss[c]), max(runner_up, min(farthest, loss[c]))
    for c in range(k):  # A lead shrinks by at most the own centre's move plus another's.
        loss[c] += runner_up if loss[c] == farthest else farthest
    rows, nearest = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.int64)
    block = np.empty((p, _BLOCK))
    best, second, d2, e2 = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    i, one = np.uint64(start), np.uint64(1)  # Unsigned indices skip the test for negative ones.
    while i < stop:
        m = np.uint64(0)
        while i < np.uint64(stop) and m < np.uint64(_BLOCK):
            left = lead[i] - loss[np.uint32(labels[i])]
            lead[i], rows[m] = left, i
            m += np.uint64(left <= 0)
            i += one
        # Coordinates go in rows, so that the inner loops treat many points at once.
        for b in range(m):
            best[b] = second[b] = np.inf
            for j in range(p):
                block[j, b] = X[rows[b], j]
        for c in range(0, k, 2):  # Two centres share each read of the block.
            v, w = centers[c], centers[min(c + 1, k - 1)]
            for b in range(m):
                d2[b], e2[b] = 0.0, 0.0 if c + 1 < k else np.inf
            for quad in range(p // 4):
                j = 4 * quad
                x0, x1, x2, x3 = block[j], block[j + 1], block[j + 2], block[j + 3]
                v0, v1, v2, v3 = v[j], v[j + 1], v[j + 2], v[j + 3]
                w0, w1, w2, w3 = w[j], w[j + 1], w[j + 2], w[j + 3]
                for b in range(m):
                    y0, y1, y2, y3 = x0[b], x1[b], x2[b], x3[b]
                    d2[b] = (
                        d2[b] + (y0 - v0) ** 2 + (y1 - v1) ** 2 + (y2 - v2) ** 2 + (y3 - v3) ** 2
                    )
                    e2[b] = (
                        e2[b] + (y0 - w0) ** 2 + (y1 - w1) ** 2 + (y2 - w2) ** 2 + (y3 - w3) ** 2
                    )
            for j in range(p - p % 4, p):
                x0, v0, w0 = block[j], v[j], w[j]
                for b in range(m):
                    y0 = x0[b]
                    d2[b] += (y0 - v0) ** 2
                    e2[b] += (y0 - w0) ** 2
            for b in range(m):
                low, high, so_far = min(d2[b], e2[b]), max(d2[b], e2[b]), best[b]
                nearest[b] = c + int(e2[b] < d2[b]) if low < so_far else nearest[b]
                second[b] = min(second[b], high, max(so_far, low))
                best[b] = min(so_far, low)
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
    """Move the rows that changed cluster between the sums; give the first empty cluster or -1."""
    for i in range(0 if len(old) else len(X)):
        _add(sums, sizes, new[i], X, i, 1)
    changed = np.empty(_BLOCK, np.uint32)
    for first in range(0, len(old), _BLOCK):
        before, after = old[first : first + _BLOCK], new[first : first + _BLOCK]
        differences, count = 0, 0
        for b in range(len(before)):  # Late rounds change few rows, so test a block at a time.
            differences |= before[b] ^ after[b]
        for b in range(len(before) if differences else 0):  # No branch to mispredict.
            changed[np.uint64(count)] = b
            count += before[b] != after[b]
        for b in changed[:count]:
            _add(sums, sizes, after[b], X, first + b, 1)
            _add(sums, sizes, before[b], X, first + b, -1)
    empty = -1
    for c in range(len(means) - 1, -1, -1):
        empty = c if sizes[c] == 0 else empty
        for j in range(X.shape[1]):
            means[c, j] = (sums[0, c, j] + sums[1, c, j]) / max(sizes[c], 1)
    return empty


@njit(inline="always")
def _add(
    sums: np.ndarray, sizes: np.ndarray, cluster: int, X: np.ndarray, i: int, sign: int
) -> None:
    """`sums[1]` collects the rounding errors of `sums[0]` (Knuth's two-sum), so that an outlier
    passing through a cluster leaves no trace, and equal partitions get equal means."""
    c, row = np.uint32(cluster), np.uint64(i)
    sizes[c] += sign
    for j in range(X.shape[1]):
        before, x = sums[0, c, j], sign * X[row, j]
        after = before + x
        added = after - before
        sums[0, c, j] = after
        sums[1, c, j] += (before - (after - added)) + (x - added)


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _squared_distances(X: np.ndarray, labels: np.ndarray, centers: np.ndarray) -> np.ndarray:
    d2 = np.empty(len(X))
    for i in range(len(X)):
        c, total = np.uint32(labels[i]), 0.0
        for j in range(X.shape[1]):
            total += (X[i, j] - centers[c, j]) ** 2
        d2[i] = total
    return d2
