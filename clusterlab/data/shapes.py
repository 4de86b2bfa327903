"""Simulated points on a plane, in shapes that tell clustering methods apart."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from clusterlab.data.arguments import Seed, as_choice, as_count, as_generator, as_real

MOST_POINTS = 10_000_000

# A shape gets the group of each point, its place from 0 to 1 along the group, and a generator.
Shape = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def _circle(turns: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])


def _rings(group: np.ndarray, along: np.ndarray, _: np.random.Generator) -> np.ndarray:
    return _circle(along) * np.array([[0.4], [1.0]])[group]


def _moons(group: np.ndarray, along: np.ndarray, _: np.random.Generator) -> np.ndarray:
    return _circle((along + group) / 2) + np.outer(group, [1.0, 0.4])


def _blobs(group: np.ndarray, _: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return _circle(group / 3) + rng.normal(0, 0.2, (len(group), 2))


def _stretched(group: np.ndarray, _: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    lengthwise = rng.normal(0, 0.7, len(group))
    return np.outer(lengthwise, [0.8, 0.6]) + np.outer(group - 1, [-0.36, 0.48])


def _unequal(group: np.ndarray, _: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    centers = np.array([[-0.6, 0], [1.2, 0.4], [1.2, -0.4]])
    return centers[group] + rng.normal(0, np.array([[0.45], [0.1], [0.05]])[group], (len(group), 2))


def _uniform(group: np.ndarray, _: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.uniform(-1, 1, (len(group), 2))


# Each shape, and the relative sizes of its groups.
SHAPES: dict[str, tuple[Shape, list[int]]] = {
    "rings": (_rings, [1, 2]),
    "moons": (_moons, [1, 1]),
    "blobs": (_blobs, [1, 1, 1]),
    "stretched": (_stretched, [1, 1, 1]),
    "unequal": (_unequal, [7, 2, 1]),
    "uniform": (_uniform, [1]),
}


def simulate(shape: str, n: int = 300, noise: float = 0.05, rng: Seed = 0) -> pd.DataFrame:
    """Simulated points: columns x, y, and the true group, counted from 0.

    `shape` is "rings", "moons", "blobs", "stretched", "unequal" or "uniform". Each is 2 to 4
    units wide. `noise` is the standard deviation of a normal error added to x and to y.
    """
    draw, shares = SHAPES[as_choice(shape, "shape", SHAPES)]
    n, rng = as_count(n, "n", len(shares), MOST_POINTS), as_generator(rng)
    noise = as_real(noise, "noise", 0, 1e100)
    ends = np.round(np.cumsum(shares) / sum(shares) * (n - len(shares))).astype(int)
    sizes = 1 + np.diff(ends, prepend=0)
    group = np.repeat(np.arange(len(sizes)), sizes)
    # Even steps along a curve, so that chance opens no gap that would be a real division.
    along = np.concatenate([np.arange(size) / size for size in sizes])
    x, y = (draw(group, along, rng) + rng.normal(0, noise, (n, 2))).T
    return pd.DataFrame({"x": x, "y": y, "group": group})
