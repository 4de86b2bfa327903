"""Distances between rows, and the check for a table of given distances."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numba import njit

from clusterlab.data.memory import require_memory
from clusterlab.data.square import columns_like_rows
from clusterlab.data.table import Table, as_table
from clusterlab.errors import InputError
from clusterlab.methods.threads import over_rows

Metric: TypeAlias = str | Callable[[np.ndarray, np.ndarray], float]

_STRIP = 256
# The formulas of `fill_distances`.
EUCLIDEAN, MANHATTAN, HALF_SQUARED = range(3)
FORMULAS = {
    "euclidean": EUCLIDEAN,
    "manhattan": MANHATTAN,
    "cityblock": MANHATTAN,
    "correlation": HALF_SQUARED,
}


def distances(X: Any, metric: Metric = "euclidean") -> Any:
    """The square table of distances between rows; a DataFrame if X is one.

    `metric` is "euclidean", "manhattan", "correlation" (1 - r), another of SciPy's names,
    or a function of two rows.
    """
    table = as_input(X, metric)
    D = distance_matrix(table, metric)
    return D if table.index is None else pd.DataFrame(D, table.index, table.index, copy=False)


def as_input(X: Any, metric: Metric) -> Table:
    """Check X as distances if `metric` is "precomputed", and as data otherwise."""
    if not (isinstance(metric, str) or callable(metric)):
        raise InputError(
            "metric must be a name, such as 'euclidean', or a function of two rows. "
            "Distances are between the rows of one table: stack two with np.vstack."
        )
    return as_distances(X) if metric == "precomputed" else as_table(X)


def as_distances(D: Any) -> Table:
    """Check a square table of distances."""
    table = as_table(D, square_ok=True)
    table = columns_like_rows(table) if table.named_rows else table
    D, (n, p) = table.values, table.values.shape
    if n != p:
        raise InputError(
            f"A table of distances must be square, but this has {n} rows and {p} columns. For "
            "measurements use cl.distances(X); for SciPy's condensed form use squareform."
        )
    noise = 1e-6 * D.max()
    i, j = _first_flaw(D, noise)
    if i < 0:
        return table if D.min() >= 0 else replace(table, values=D.clip(min=0))
    place = f"The distance in {table.name_row(i)}, {table.name_column(j)} is {D[i, j]:g}"
    if D[i, j] < 0:
        raise InputError(f"{place}. Distances cannot be negative: correct it.")
    if i == j:
        raise InputError(
            f"{place}, but an object is at distance 0 from itself. "
            "If these are similarities, convert them first, for example with 1 - r."
        )
    raise InputError(
        f"{place}, but the way back is {D[j, i]:g}. Correct one, or average them: (D + D.T) / 2."
    )


def distance_matrix(table: Table, metric: Metric) -> np.ndarray:
    """All distances for a table that `as_input` has checked."""
    if metric == "precomputed":
        return table.values
    n = len(table.values)
    require_memory(
        8 * n**2, f"The table of distances between {n:,} rows", "Use a sample, or cl.kmeans."
    )
    if not (isinstance(metric, str) and metric in FORMULAS):
        return _by_scipy(table, metric, slice(None))
    points, formula = as_points(table, metric)
    D = np.empty((n, n))
    over_rows(_fill_strips, -(-n // _STRIP), n * points.size / 2, points, formula, D)
    return D


def distances_from(
    table: Table, metric: Metric, to: Any = slice(None)
) -> Callable[[slice | np.ndarray], np.ndarray]:
    """A function that gives some rows of the distance table, for work in bounded memory.

    `to` picks or reorders the table's columns.
    """
    if metric == "precomputed":
        return lambda rows: np.ascontiguousarray(table.values[rows][:, to])
    if not (isinstance(metric, str) and metric in FORMULAS):
        return lambda rows: np.ascontiguousarray(_by_scipy(table, metric, rows)[:, to])
    points, formula = as_points(table, metric)
    columns = np.ascontiguousarray(points[to].T)

    def block(rows: slice | np.ndarray) -> np.ndarray:
        some = np.ascontiguousarray(points[rows])
        out = np.empty((len(some), columns.shape[1]))
        over_rows(_fill_rows, len(some), len(some) * columns.size, some, columns, formula, out)
        return out

    return block


def as_points(table: Table, metric: str) -> tuple[np.ndarray, int]:
    """Rows and a formula for `fill_distances`, for Euclidean, Manhattan or correlation distance."""
    X = table.values
    if metric == "correlation":
        if X.shape[1] < 3:
            raise InputError(
                "Correlation distance compares the shapes of rows, and needs at least 3 columns. "
                "Use metric='euclidean'."
            )
        X = X - X[:, :1]
        if (flat := ~X.any(axis=1)).any():
            raise InputError(
                f"Correlation is undefined for {table.name_row(int(flat.argmax()))}, because it is "
                "constant. Drop that row, or use metric='euclidean'."
            )
        # For centred rows of length 1, half the squared distance is 1 - r.
        X -= X.mean(axis=1, keepdims=True)
        X /= np.abs(X).max(axis=1, keepdims=True)
        X /= np.linalg.norm(X, axis=1, keepdims=True)
    return X, FORMULAS[metric]


@njit(cache=True, nogil=True)
def fill_distances(point: np.ndarray, columns: np.ndarray, formula: int, out: np.ndarray) -> None:
    """Distances from a point to the first len(out) points, whose coordinates lie in rows."""
    for first in range(0, len(out), 1024):  # Pieces that stay in the fastest cache.
        piece = out[first : first + 1024]
        paired = 0 if formula == MANHATTAN else len(point) // 2 * 2
        if not paired:
            piece[:] = 0.0
        for j in range(0, paired, 2):  # Two coordinates at a time halve the passes.
            x, xs = point[j], columns[j, first : first + 1024]
            y, ys = point[j + 1], columns[j + 1, first : first + 1024]
            for i in range(len(piece)):
                piece[i] = (piece[i] if j else 0.0) + (xs[i] - x) ** 2 + (ys[i] - y) ** 2
        for j in range(paired, len(point)):
            x, column = point[j], columns[j, first : first + 1024]
            if formula == MANHATTAN:
                for i in range(len(piece)):
                    piece[i] += abs(column[i] - x)
            else:
                for i in range(len(piece)):
                    piece[i] += (column[i] - x) ** 2
        if formula == EUCLIDEAN:
            for i in range(len(piece)):
                piece[i] = np.sqrt(piece[i])
        elif formula == HALF_SQUARED:
            for i in range(len(piece)):
                piece[i] *= 0.5


@njit(cache=True, nogil=True)
def _fill_rows(
    points: np.ndarray, columns: np.ndarray, formula: int, out: np.ndarray, start: int, stop: int
) -> None:
    for i in range(start, stop):
        fill_distances(points[i], columns, formula, out[i])


@njit(cache=True, nogil=True)
def _fill_strips(points: np.ndarray, formula: int, D: np.ndarray, start: int, stop: int) -> None:
    """Each distance is computed once, in strips of columns that stay in the cache, and mirrored."""
    strips = -(-len(D) // _STRIP)
    for turn in range(start, stop):
        # Short and long strips alternate, so that every thread gets the same work.
        first = _STRIP * (strips - 1 - turn // 2 if turn % 2 else turn // 2)
        columns = points[first : first + _STRIP].T.copy()
        last = first + columns.shape[1]
        for i in range(last):
            fill_distances(points[i], columns, formula, D[i, first:last])
        for top in range(0, first, 16):
            for j in range(first, last):
                for i in range(top, top + 16):
                    D[j, i] = D[i, j]


@njit(cache=True)
def _first_flaw(D: np.ndarray, noise: float) -> tuple[int, int]:
    for first in range(0, len(D), 64):  # Strips, so that reading D[j, i] stays in the cache.
        for j in range(first, len(D)):
            for i in range(first, min(first + 64, j + 1)):
                if D[i, j] < -noise or abs(D[i, j] - (D[j, i] if i != j else 0.0)) > noise:
                    return i, j
    return -1, -1


def _by_scipy(table: Table, metric: Metric, rows: slice | np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist

    X = table.values
    try:
        # Left alone, SciPy would estimate these from each block instead of from the data.
        scale = {}
        if metric == "seuclidean":
            scale = {"V": X.var(axis=0, ddof=1)}
        elif metric == "mahalanobis":
            scale = {"VI": np.linalg.inv(np.atleast_2d(np.cov(X.T)))}
        D = cdist(X[rows], X, metric, **scale)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"Cannot use metric={metric!r} ({error}). Choose 'euclidean', 'manhattan', "
            "'correlation', 'precomputed', another of SciPy's names, or a function of two rows."
        ) from error
    own = np.arange(len(X))[rows]
    D[range(len(D)), own] = 0
    if (bad := ~(np.isfinite(D) & (D >= -1e-12))).any():
        i, j = np.argwhere(bad)[0]
        raise InputError(
            f"The distance between {table.name_row(own[i])} and {table.name_row(j)} is "
            f"{D[i, j]:g}. Drop one of them, or choose another metric."
        )
    return D.clip(min=0, out=D)
