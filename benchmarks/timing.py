"""Time our call and its peers' in turns, on the same work."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    our_seconds: float
    peer_seconds: float
    target: float | None
    equally_good: bool
    peak_megabytes: float | None = None


def compare(
    work: str,
    ours: Callable[[], Any],
    peers: dict[str, Callable[[], Any]],
    target: float | None,
    equally_good: Callable[[Any, Any], bool],
    seconds: float = 1.5,
) -> Row:
    """Best times of at least 3 turns, against the fastest peer, after a turn to warm up."""
    calls = {"ours": ours} | peers
    results = {name: call() for name, call in calls.items()}
    best, turns, deadline = dict.fromkeys(calls, np.inf), 0, time.perf_counter() + seconds
    while turns < 3 or time.perf_counter() < deadline:
        for name, call in calls.items():
            best[name] = min(best[name], best_time(call))
        turns += 1
    fastest = min(peers, key=best.__getitem__)
    agrees = all(equally_good(results["ours"], results[name]) for name in peers)
    return Row(work, fastest, best["ours"], best[fastest], target, agrees, peak_megabytes(ours))


def best_time(call: Callable[[], Any]) -> float:
    """Quick calls repeat for 50 ms, which outlasts the spinning of a peer's idle threads."""
    times: list[float] = []
    while sum(times) < 0.05:
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def peak_megabytes(call: Callable[[], Any]) -> float:
    """The most that Python, NumPy and Numba held at once during the call, beyond its input."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def blobs(rng: np.random.Generator, n: int, p: int, k: int, apart: float = 6.0) -> np.ndarray:
    """k round groups of spread 1, whose centres lie about `apart` from each other."""
    centers = rng.normal(size=(k, p)) * apart / np.sqrt(2 * p)
    return centers[rng.integers(k, size=n)] + rng.normal(size=(n, p))
