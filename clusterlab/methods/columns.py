"""Means, ranges and axes of a table's columns. NumPy is slow at these on long, narrow tables."""

import numpy as np
from numba import njit


def centered(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """X minus its column means, and those means."""
    Z, means = centered_by_group(X, np.zeros(len(X), np.int64), 1)
    return Z, means[0] + X[0]


def centered_by_group(X: np.ndarray, groups: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row minus the mean of its group, and those means minus the first row of X."""
    Z = np.empty(X.shape)  # NumPy's large arrays take fewer page faults than Numba's.
    return Z, _center(np.ascontiguousarray(X), groups.astype(np.int64, copy=False), k, Z)


@njit(cache=True, nogil=True)
def _center(X: np.ndarray, groups: np.ndarray, k: int, Z: np.ndarray) -> np.ndarray:
    """Subtracting a row of the group first keeps a constant column at exactly 0."""
    n, p = X.shape
    first, sizes, shifts = np.zeros((k, p)), np.zeros(k), np.zeros((k, p))
    for i in range(n):
        g = np.uint64(groups[i])
        for j in range(p if sizes[g] == 0 else 0):
            first[g, j] = X[i, j]
        for j in range(p):
            shifts[g, j] += X[i, j] - first[g, j]
        sizes[g] += 1
    means = np.empty((k, p))
    for c in range(k):
        for j in range(p):
            shifts[c, j] /= sizes[c]
            means[c, j] = (first[c, j] - X[0, j]) + shifts[c, j]
    for i in range(n):
        g = np.uint64(groups[i])
        for j in range(p):
            Z[i, j] = (X[i, j] - first[g, j]) - shifts[g, j]
    return means


@njit(cache=True, nogil=True)
def ranges(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest value of each column."""
    low, high = np.full(X.shape[1], np.inf), np.full(X.shape[1], -np.inf)
    for i in range(len(X)):
        for j in range(X.shape[1]):
            low[j], high[j] = min(low[j], X[i, j]), max(high[j], X[i, j])
    return low, high


def lengths_of(Z: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->j", Z, Z))


def svd(Z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The singular values of Z, largest first, and the right singular vectors as rows."""
    if len(Z) > max(500, 2 * Z.shape[1]):
        # Much faster, but it squares the ratio of the axes. Within this one, ten digits remain.
        squares, vectors = np.linalg.eigh(Z.T @ Z)
        if squares[0] > max(1e-6 * squares[-1], 1e-280):
            return np.sqrt(squares[::-1]), vectors.T[::-1]
    return np.linalg.svd(Z, full_matrices=False)[1:]
