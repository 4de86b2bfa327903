"""Each method with its defaults, at a large usual size and at ten times that.

python -m benchmarks.growth [METHOD ...]
"""

import secrets
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import clusterlab as cl
from benchmarks.timing import best_time, blobs, duration, peak_megabytes

LINEAR, PAIRS, CUBIC = 10, 100, 1000


def groups(X: np.ndarray, column: int = 0) -> np.ndarray:
    return (X[:, column] * 100).astype(int) % 5


def web(X: np.ndarray) -> np.ndarray:
    """Each row is a link, and each page has ten."""
    return cl.pagerank(pd.DataFrame(X[:, :2].argsort(axis=0) // 10, columns=["from", "to"])).scores


# The call, the usual number of rows, and the growth that the job needs.
METHODS: dict[str, tuple[Callable[[np.ndarray], Any], int, int]] = {
    "standardize": (cl.standardize, 100_000, LINEAR),
    "pca": (cl.pca, 100_000, LINEAR),
    "lda": (lambda X: cl.lda(X, groups(X)).predict(X), 50_000, LINEAR),
    "mds": (lambda X: cl.mds(cl.distances(X)), 200, CUBIC),
    "adjusted_rand": (lambda X: cl.adjusted_rand(groups(X), groups(X, 1)), 100_000, LINEAR),
    "kmeans": (lambda X: cl.kmeans(X, 5), 50_000, LINEAR),
    "kmedians": (lambda X: cl.kmedians(X, 5), 10_000, LINEAR),
    "kmedoids": (lambda X: cl.kmedoids(X, 5), 3_000, PAIRS),
    "silhouette": (lambda X: cl.silhouette(X, groups(X)), 5_000, PAIRS),
    "elbow": (cl.elbow, 10_000, LINEAR),
    "gap": (cl.gap, 500, LINEAR),
    "hierarchical": (lambda X: cl.hierarchical(X, "average").cut(5), 2_000, PAIRS),
    "spectral": (lambda X: repr(cl.spectral(X, 5)), 5_000, LINEAR),
    "mixture": (lambda X: cl.mixture(X, 5), 10_000, LINEAR),
    "select_mixture": (cl.select_mixture, 5_000, LINEAR),
    "MarkovChain.fit": (lambda X: cl.MarkovChain.fit(groups(X)).stationary(), 100_000, LINEAR),
    "pagerank": (web, 300_000, LINEAR),
    "ess": (lambda X: cl.ess(X.T), 20_000, LINEAR),
    "bayes_mixture": (lambda X: cl.bayes_mixture(X[:, 0], 2, draws=500), 2_000, LINEAR),
    "compare": (cl.compare, 10_000, LINEAR),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", cl.ClusterlabWarning)
    print(f"Seed {(seed := secrets.randbelow(10**6))}\n")
    print("| Method | Rows | Time | With 10x the rows | Growth | The job's | Peak MB, both |")
    print("|---" * 7 + "|")
    for name in sys.argv[1:] or METHODS:
        method, n, needed = METHODS[name]
        X = blobs(np.random.default_rng(seed), 10 * n, 4, 5)
        calls = partial(method, X[:n]), partial(method, X)
        calls[0]()
        small, large = map(best_time, calls)
        peaks = ", ".join(f"{peak_megabytes(call):.1f}" for call in calls)
        cells = [name, f"{n:,}", duration(small), duration(large), f"{large / small:.0f}x"]
        print(f"| {' | '.join(cells)} | {needed}x | {peaks} |", flush=True)
