"""Spectral clustering on a nearest-neighbour graph."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.cluster import SpectralClustering

import clusterlab as cl
from benchmarks.timing import Row, compare

NEIGHBORS = 10
# Rows and columns of touching blobs, whose graph is in one piece.
BLOBS = [(500, 2), (500, 10), (5_000, 2), (5_000, 3), (5_000, 10), (5_000, 50)]
BLOBS += [(50_000, 2), (50_000, 4), (50_000, 10)]


def rows(rng: np.random.Generator) -> Iterator[Row]:
    for shape, n in [("rings", 500), ("moons", 5_000), ("rings", 50_000)]:
        points = cl.simulate(shape, n, rng=rng)
        yield spectral_row(shape, points[["x", "y"]].to_numpy(), points.group.to_numpy())
    for n, p in BLOBS:
        groups = rng.integers(4, size=n)
        centers = np.zeros((4, p))
        centers[:, :2] = [[0, 0], [5, 0], [0, 5], [5, 5]]
        X = centers[groups] + rng.normal(size=(n, p))
        yield spectral_row("blobs", X, groups)
        if (n, p) in [(50_000, 2), (50_000, 10)]:
            yield spectral_row("blobs", X, groups, with_gap=True)


def spectral_row(shape: str, X: np.ndarray, groups: np.ndarray, with_gap: bool = False) -> Row:
    k = groups.max() + 1
    # The default solver factorises the Laplacian, which is hopelessly slow on a large, wide table.
    solver = "lobpcg" if X.shape[1] > 3 and len(X) > 10_000 else "arpack"

    def ours() -> np.ndarray:
        fit = cl.spectral(X, k, neighbors=NEIGHBORS)
        if with_gap:  # Ten eigenvalues, which is more work than the peer does.
            repr(fit)
        return fit.labels

    def peer() -> np.ndarray:
        # scikit-learn counts a row as its own neighbour.
        options = {"affinity": "nearest_neighbors", "n_neighbors": NEIGHBORS + 1}
        with warnings.catch_warnings(action="ignore"):
            model = SpectralClustering(k, eigen_solver=solver, random_state=0, **options)
            return model.fit_predict(X)

    return compare(
        f"spectral, {shape}, {len(X):,} x {X.shape[1]}, K = {k}" + ", and the gap" * with_gap,
        ours,
        {f"scikit-learn ({solver})": peer},
        None if with_gap else 2,
        lambda ours, theirs: (
            cl.adjusted_rand(groups, ours) >= cl.adjusted_rand(groups, theirs) - 0.03
        ),
    )
