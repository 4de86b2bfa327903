"""The smallest eigenvalues of a graph's Laplacian, repeated ones included."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh, splu

from clusterlab.data.memory import require_memory

_DENSE_NODES = 150
_WAY_OUT = "Use a sample, a smaller k, or cl.kmeans."

Operator = Callable[[np.ndarray], np.ndarray]


class Spectrum(NamedTuple):
    """Rising eigenvalues, their eigenvectors as columns, and whether the next value is equal."""

    values: np.ndarray
    vectors: np.ndarray
    tied: bool


def spectrum(W: sparse.csr_array, pieces: np.ndarray, laplacian: str, count: int) -> Spectrum:
    """The start of the spectrum. `pieces` numbers the connected component of each node."""
    n, zeros, degrees = len(pieces), min(pieces.max() + 1, count), W.sum(axis=1)
    require_memory(80 * n * count, f"Finding {count} eigenvectors for {n:,} rows", _WAY_OUT)
    root = np.ones(n) if laplacian == "plain" else np.sqrt(np.where(degrees > 0, degrees, 1))
    # Each piece has the eigenvalue 0, with a vector that is known exactly.
    vectors = (pieces[:, None] == np.arange(zeros)) * root[:, None]
    vectors /= np.linalg.norm(vectors, axis=0)
    values, tied = np.zeros(zeros), pieces.max() >= count
    if zeros < count:
        L = sparse.diags_array(degrees, format="csr") - W
        L.data /= np.repeat(root, np.diff(L.indptr)) * root[L.indices]
        unit = L.diagonal().max()
        L.data /= unit  # Now every eigenvalue lies between 0 and 2.
        more = _above_zero(L, pieces, vectors, count - zeros)
        values, vectors = np.r_[values, more.values * unit], np.hstack([vectors, more.vectors])
        tied = more.tied
    # The random-walk Laplacian is the symmetric one in rescaled coordinates.
    return Spectrum(
        values, vectors / root[:, None] if laplacian == "random-walk" else vectors, tied
    )


def _above_zero(L: sparse.csr_array, pieces: np.ndarray, known: np.ndarray, count: int) -> Spectrum:
    (n, zeros), vectors = known.shape, None
    if n > max(_DENSE_NODES, 8 * (count + zeros)):
        with suppress(ArpackError):  # A nearly complete graph has eigenvalues too close to find.
            vectors = _sparse_eigenvectors(L, pieces, known, count)
    if vectors is None:
        require_memory(40 * n**2, f"The whole spectrum of {n:,} rows", _WAY_OUT)
        lifted = L.toarray() + 3 * known @ known.T  # The known vectors now come last.
        vectors = np.linalg.eigh(lifted)[1][:, : min(count + 1, n - zeros)]
    values = (vectors * (L @ vectors)).sum(axis=0).clip(min=0)
    values, vectors = np.sort(values), vectors[:, values.argsort()[:count]]
    tied = len(values) > count and values[count] <= values[count - 1] * (1 + 1e-6)
    first_clear = (np.abs(vectors) > 0.1 * np.abs(vectors).max(axis=0)).argmax(axis=0)
    return Spectrum(values[:count], vectors * np.sign(vectors[first_clear, range(count)]), tied)


def _sparse_eigenvectors(
    L: sparse.csr_array, pieces: np.ndarray, known: np.ndarray, count: int
) -> np.ndarray:
    # A long, thin graph has crowded eigenvalues but cheap factors. A short, wide one, as from
    # many columns, is the opposite. The layers of a breadth-first search tell them apart.
    starts = np.unique(pieces, return_index=True)[1]
    layers = dijkstra(abs(L), indices=starts, unweighted=True, min_only=True).astype(int)
    depth = layers.max() + 1
    widths = np.bincount(pieces * depth + layers).astype(float)
    wide = (widths**3).sum() > 15 * depth**2 * L.nnz
    if wide or L.nnz > 0.2 * len(pieces) ** 2:
        # Weights of very different sizes can crowd the eigenvalues of a wide graph too.
        with suppress(ArpackError):
            return _largest_eigenvectors(lambda x: 3 * x - L @ x, known, count, 1e-8, 20)
    n = len(pieces)
    require_memory(12 * (widths**2).sum(), f"The Laplacian of {n:,} rows", _WAY_OUT)
    shifted = (L + 1e-10 * sparse.eye_array(n, format="csr")).T
    options = {"SymmetricMode": True}
    factors = splu(shifted, "MMD_AT_PLUS_A", 0, relax=2, panel_size=2, options=options)
    return _largest_eigenvectors(lambda x: factors.solve(x, "T"), known, count, 1e-6, 6)


def _largest_eigenvectors(
    apply: Operator, known: np.ndarray, count: int, tol: float, spare: int
) -> np.ndarray:
    """`count` or more top eigenvectors of a positive operator, orthogonal to `known`."""
    n, rng = len(known), np.random.default_rng(0)

    def search(
        found: np.ndarray, count: int, tol: float, spare: int
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = np.ascontiguousarray(found.T)

        def unseen(x: np.ndarray) -> np.ndarray:
            return x - (rows @ x) @ rows

        operator = LinearOperator((n, n), lambda x: unseen(apply(unseen(x))), dtype=float)
        options = {"which": "LA", "ncv": 2 * count + spare, "tol": tol, "maxiter": 30 * spare}
        return eigsh(operator, count, v0=unseen(rng.normal(size=n)), **options)

    values, vectors = search(known, count, tol, spare)
    # One search can miss copies of a repeated eigenvalue, so look again at what is left:
    # roughly at first, and exactly if that comes close to the values that we have.
    rough = tol**0.4
    while True:
        found, bar = np.hstack([known, vectors]), np.sort(values)[-count]
        if search(found, 1, rough, spare)[0][0] < bar * (1 - rough):
            return vectors
        value, vector = search(found, 1, tol, 30)
        values, vectors = np.r_[values, value], np.hstack([vectors, vector])
        if value[0] <= bar * (1 + tol):
            return vectors
