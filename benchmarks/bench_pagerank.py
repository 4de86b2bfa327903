"""PageRank on a million links.

Each library is given the graph in its own form, built beforehand. The last row starts both from
an edge table. NetworkX, many times slower than igraph, is timed on the first graph only.
"""

from collections.abc import Iterator
from typing import Any

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

import clusterlab as cl
from benchmarks.timing import Row, compare

LINKS = 1_000_000


def shapes(rng: np.random.Generator, m: int) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    n = m // 10
    source = rng.integers(n, size=m)
    yield "random", source, rng.integers(n, size=m)
    yield "hubs and dangling pages", *(2 * n * rng.random((2, m)) ** [[2], [4]]).astype(int)
    yield "citations, no cycles", source + 1, (source * rng.random(m) ** 0.5).astype(int)
    at_home = source // 100 * 100 + rng.integers(100, size=m)
    leaves = (rng.random(m) < 0.05) & (source > n // 10)
    yield "sites, some closed", source, np.where(leaves, rng.integers(n, size=m), at_home)
    grid = np.arange(int((m / 3.6) ** 0.5) ** 2).reshape(int((m / 3.6) ** 0.5), -1)
    streets = np.hstack([[g[:-1].ravel(), g[1:].ravel()] for g in (grid, grid.T)])
    streets = np.hstack([streets, streets[::-1]])
    yield "street grid", *streets[:, rng.random(streets.shape[1]) < 0.9]


def rows(rng: np.random.Generator) -> Iterator[Row]:
    for name, source, target in shapes(rng, LINKS):
        n = max(source.max(), target.max()) + 1
        matrix = sparse.csr_array((np.ones(len(source)), (source, target)), (n, n))
        yield matrix_row(name, matrix, igraph.Graph(n, np.c_[source, target], directed=True))
    edges = pd.DataFrame(rng.integers(LINKS // 10, size=(LINKS, 2)), columns=["source", "target"])
    edges["weight"] = rng.exponential(size=LINKS)
    yield compare(
        "PageRank, a million weighted links from an edge table",
        lambda: cl.pagerank(edges).scores,
        {"igraph": lambda: igraph.Graph.DataFrame(edges).pagerank(weights="weight")},
        2,
        lambda ours, theirs: np.abs(ours - theirs).sum() < 1e-9,
    )


def matrix_row(name: str, matrix: sparse.csr_array, graph: igraph.Graph) -> Row:
    peers = {"igraph": graph.pagerank}
    if name == "random":
        same = nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph)
        tol = 1e-10 / len(same)  # NetworkX multiplies its tolerance by the number of pages.
        peers["NetworkX"] = lambda: list(nx.pagerank(same, tol=tol, max_iter=1000).values())
    follow = matrix.multiply(1 / np.maximum(matrix.sum(axis=1), 1)[:, None])
    exact = np.ones(matrix.shape[0])
    for _ in range(250):
        exact = 1 + 0.85 * (exact @ follow)

    def error(scores: Any) -> float:
        return np.abs(scores - exact / exact.sum()).sum()

    return compare(
        f"PageRank, a million links, {name}",
        lambda: cl.pagerank(matrix).scores,
        peers,
        2,
        lambda ours, theirs: error(ours) <= max(error(theirs), 1e-10) and error(theirs) < 1e-8,
    )
