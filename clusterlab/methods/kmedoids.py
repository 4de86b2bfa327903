"""k-medoids: centres that are rows of the data, improved by swaps."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import njit

from clusterlab.data.arguments import Seed, as_count, as_generator, too_few_points
from clusterlab.data.table import Table
from clusterlab.errors import InputError
from clusterlab.methods.distances import Metric, as_input, distances_from
from clusterlab.methods.result import Result, listed, number_by_first_row
from clusterlab.progress import progress

MOST_ROWS = 200_000
_BATCH_CELLS = 250_000
Rows: TypeAlias = Callable[[slice], np.ndarray]


class Swap(NamedTuple):
    medoids: np.ndarray
    labels: np.ndarray
    cost: float


def swap_steps(distances: Rows, batches: list[slice], medoids: np.ndarray) -> Iterator[Swap]:
    """Swap a medoid for another row while that lowers the cost. Up to 500 rows are one batch."""
    to_medoids = np.vstack([distances(slice(row, row + 1)) for row in medoids])
    candidates, rows = cycle(batches), np.arange(to_medoids.shape[1])
    while True:
        labels, nearest, second = two_nearest(to_medoids)  # 1. Each row joins its nearest medoid.
        yield Swap(medoids.copy(), labels, nearest.sum())
        for _ in progress(batches, "Trying swaps"):
            D = distances(batch := next(candidates))
            change = swap_changes(D, labels, nearest, second, len(medoids))  # 2. Try each swap.
            new, old = np.unravel_index(change.argmin(), change.shape)
            if change[new, old] < -1e-12 * nearest.sum():
                medoids[old], to_medoids[old] = rows[batch][new], D[new]  # 3. Make the best one.
                break
        else:
            return  # 4. Stop when no swap lowers the cost.


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def swap_changes(
    D: np.ndarray, labels: np.ndarray, nearest: np.ndarray, second: np.ndarray, k: int
) -> np.ndarray:
    """The change in cost if candidate c replaces medoid m (Schubert and Rousseeuw, 2021)."""
    change, loss = np.zeros((len(D), k)), np.empty(len(labels))
    for c in range(len(D)):
        gain, row = 0.0, change[c]
        for i in range(len(labels)):
            gain += min(D[c, i] - nearest[i], 0.0)  # Whichever medoid leaves.
            loss[i] = min(max(D[c, i], nearest[i]), second[i]) - nearest[i]  # If its own leaves.
        for i in range(len(labels)):
            row[np.uint64(labels[i])] += loss[i]
        for m in range(k):
            row[m] += gain
    return change


@njit(cache=True)
def two_nearest(to_medoids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    k, n = to_medoids.shape
    labels, nearest, second = np.zeros(n, np.int64), np.full(n, np.inf), np.full(n, np.inf)
    for m in range(k):
        for i in range(n):
            d, so_far = to_medoids[m, i], nearest[i]
            labels[i] = m if d < so_far else labels[i]
            second[i], nearest[i] = min(second[i], max(d, so_far)), min(d, so_far)
    return labels, nearest, second


def build(distances: Rows, batch: slice, k: int) -> np.ndarray:
    """Add, one at a time, the candidate that lowers the cost most."""
    D = distances(batch)
    rows, nearest = np.arange(D.shape[1])[batch], np.full(D.shape[1], np.inf)
    medoids = np.empty(min(k, len(nearest)), np.int64)
    for m in range(k):
        if not nearest.any():
            raise too_few_points(k, m)
        row = rows[np.minimum(D, nearest).sum(axis=1).argmin()]
        medoids[m] = row = row if nearest[row] > 0 else nearest.argmax()
        nearest = np.minimum(nearest, distances(slice(row, row + 1))[0])
    return medoids


@dataclass(frozen=True, repr=False, eq=False)
class KMedoids(Result):
    """`medoids` are row numbers. `centers` holds those rows, or None for given distances."""

    labels: np.ndarray
    medoids: np.ndarray
    cost: float
    centers: np.ndarray | None
    names: tuple[str, ...]

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels)

    def _describe(self) -> tuple[str, dict[str, str]]:
        return f"k-medoids, K = {len(self.medoids)}", {
            "medoids": listed(self.names),
            "cluster sizes": listed(self.sizes),
            "total distance": f"{self.cost:.6g}",
        }


def kmedoids(
    X: Any,
    k: int,
    metric: Metric = "euclidean",
    init: Any = None,
    restarts: int | None = None,
    rng: Seed = 0,
) -> KMedoids:
    """Choose the k rows with the smallest total distance from all rows to the nearest of them.

    `metric` is as for `distances`, or "precomputed". `init` may give starting row numbers.
    Otherwise the first start is greedy and the rest random: 20 in all for up to 250 rows,
    falling to 1 from 800 rows.
    """
    table = as_input(X, metric)
    n, k = len(table.values), as_count(k, "k")
    distances, batches = _batched(table, metric)
    starts = [build(distances, batches[0], k)]
    if init is not None:
        starts = [_as_rows(init, k, n)]
    else:
        restarts = min(20, max(1, 1_250_000 // n**2)) if restarts is None else restarts
        rng, restarts = as_generator(rng), as_count(restarts, "restarts", most=10_000)
        starts += [rng.choice(n, k, replace=False) for _ in range(restarts - 1)]

    best = None
    for medoids in progress(starts, f"Trying {len(starts)} starts"):
        (last,) = deque(swap_steps(distances, batches, medoids), maxlen=1)
        if best is None or last.cost < best.cost * (1 - 1e-12):
            best = last
    assert best is not None
    best.labels[best.medoids] = range(k)  # Given distances may be 0 between different rows.
    labels, order = number_by_first_row(best.labels, k)
    medoids = best.medoids[order]
    names = (
        table.take_rows(medoids).row_names if table.named_rows else map("row {}".format, medoids)
    )
    centers = None if metric == "precomputed" else table.values[medoids]
    return KMedoids(labels, medoids, float(best.cost), centers, tuple(names))


def _batched(table: Table, metric: Metric) -> tuple[Rows, list[slice]]:
    """Distances on demand, so that memory stays small, and evenly spread batches of rows."""
    n = len(table.values)
    if n > MOST_ROWS:
        raise InputError(
            f"k-medoids compares all pairs of rows, and takes up to {MOST_ROWS:,} rows, not {n:,}. "
            "Use a sample, or cl.kmedians."
        )
    distances = distances_from(table, metric)
    count = min(-(-n * n // _BATCH_CELLS), -(-n // 16))
    if count == 1:
        distances = distances(slice(None)).__getitem__
    return distances, [slice(first, None, count) for first in range(count)]


def _as_rows(init: Any, k: int, n: int) -> np.ndarray:
    rows = [as_count(row, "Each row number in init", 0, n - 1) for row in np.ravel(init).tolist()]
    if len(rows) != k or len(set(rows)) != k:
        raise InputError(f"init must hold {k} different row numbers, but it is {rows}.")
    return np.array(rows)
