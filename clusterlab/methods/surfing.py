"""The power steps of PageRank, and three ways to reach their limit sooner."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numba import njit
from scipy import sparse
from scipy.sparse import csgraph, linalg

from clusterlab.errors import InputError
from clusterlab.progress import progress

TOLERANCE = 1e-10
_STRIDE, _REMEMBERED, _MOST_ROUNDS = 4, 4, 100


def power_steps(
    follow: sparse.csr_array, damping: float, jump: np.ndarray, scores: np.ndarray
) -> Iterator[np.ndarray]:
    """Where the surfer is after 0, 1, 2, ... clicks. Row i of `follow` shares out i's links."""
    while True:
        yield scores
        scores = damping * (scores @ follow)  # 1. Pass the share d of each score along the links.
        scores += (1 - scores.sum()) * jump  # 2. Whatever was not passed on jumps.


def extrapolated(follow: sparse.csr_array, damping: float, jump: np.ndarray) -> np.ndarray | None:
    """Take a few power steps, leap to where the last rounds point (Anderson's method), repeat.

    The error is at most a round's change over 1 - d^steps. Each page is judged by its own
    size, so a larger web gets no looser a test. Gives None if the scores do not settle.
    """
    n, start = len(jump), jump
    allowed = TOLERANCE * (1 - damping**_STRIDE) / 2
    if allowed < 1e-15:  # Rounding alone could pass the test.
        return None
    ends, changes = np.empty((2, _REMEMBERED, n))
    products = np.empty((_REMEMBERED, _REMEMBERED))
    for done in progress(range(_MOST_ROUNDS), "PageRank"):
        slot, m = done % _REMEMBERED, min(done + 1, _REMEMBERED)
        end = ends[slot] = next(islice(power_steps(follow, damping, jump, start), _STRIDE, None))
        change = np.subtract(end, start, out=changes[slot])
        if (np.abs(change) <= allowed * (end + 1 / n)).all():
            return np.maximum(end, 0)
        products[slot, :m] = products[:m, slot] = changes[:m] @ change
        # The mix of rounds, with weights that sum to 1, whose changes cancel best.
        sizes = np.sqrt(products.diagonal()[:m])
        cosines = products[:m, :m] / np.outer(sizes, sizes) + 1e-12 * np.eye(m)
        mix = np.linalg.solve(cosines, 1 / sizes) / sizes
        start = mix / mix.sum() @ ends[:m]
    return None


def without_cycles(follow: sparse.csr_array, damping: float, jump: np.ndarray) -> np.ndarray | None:
    """One pass is exact when no path returns, as with citations. Otherwise gives None."""
    visits = jump.copy()
    finished = _pass_on(follow.indptr, follow.indices, follow.data, damping, visits)
    return visits / visits.sum() if finished == len(jump) else None


@njit(cache=True)
def _pass_on(
    starts: np.ndarray, targets: np.ndarray, shares: np.ndarray, damping: float, visits: np.ndarray
) -> int:
    """Let each page pass its visits on once it has received them all. Counts those that did."""
    waiting = np.zeros(len(visits), np.int32)
    for target in targets:
        waiting[target] += 1
    ready, count = np.empty(len(visits), np.int32), 0
    for page in range(len(visits)):
        if waiting[page] == 0:
            ready[count] = page
            count += 1
    done = 0
    while done < count:
        page = ready[done]
        for link in range(starts[page], starts[page + 1]):
            target = targets[link]
            visits[target] += damping * shares[link] * visits[page]
            waiting[target] -= 1
            if waiting[target] == 0:
                ready[count] = target
                count += 1
        done += 1
    return done


def as_equations(follow: sparse.csr_array, damping: float, jump: np.ndarray) -> np.ndarray:
    """Power steps crawl when damping is near 1, so solve x (I - d follow) = jump instead."""
    # A sweep each way, with linked pages side by side, carries a score along a whole path.
    order = csgraph.reverse_cuthill_mckee(follow + follow.T, symmetric_mode=True)
    A, jump = sparse.eye_array(len(jump)) - damping * follow[order][:, order].T, jump[order]
    down, up = (
        linalg.splu(half(A, format="csc"), "NATURAL", diag_pivot_thresh=0, relax=1, panel_size=1)
        for half in (sparse.tril, sparse.triu)
    )
    diagonal = A.diagonal()
    sweeps = linalg.LinearOperator(A.shape, lambda r: up.solve(diagonal * down.solve(r)))
    x = np.zeros(len(jump))
    for _ in progress(range(20), "PageRank"):
        x += linalg.gcrotmk(A, jump - A @ x, M=sweeps, rtol=1e-8, maxiter=20, m=15, k=10)[0]
        if np.abs(jump - A @ x).sum() <= max(TOLERANCE * (1 - damping), 1e-14) * x.sum():
            return np.maximum(x / x.sum(), 0)[np.argsort(order)]
    raise InputError(f"Damping {damping} is too near 1 for these links. Choose a lower one.")
