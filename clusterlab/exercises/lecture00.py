"""The practice exercises of notebook 00."""

import numpy as np

from clusterlab.data.datasets import load
from clusterlab.exercises.answers import same_values
from clusterlab.exercises.exercise import Exercise


def count_the_rows() -> Exercise:
    n, p = load("faithful").shape
    return Exercise(
        answer=n,
        mistakes=[
            (p, "That is p, the number of columns. n counts the rows."),
            (n - 1, "That is the number of the last row. Python counts from 0."),
            (n * p, "That is the number of cells. n counts the rows."),
        ],
        hint="Run `geyser.shape` in a new cell. It gives (rows, columns).",
        solution=f"`len(geyser)` is **{n}**.",
    )


def column_means(X: np.ndarray) -> np.ndarray:
    return X.mean(axis=0)


def write_column_means() -> Exercise:
    rng = np.random.default_rng(0)
    return Exercise(
        answer=column_means,
        same=same_values,
        cases=[(rng.integers(10, size=shape).astype(float),) for shape in [(3, 2), (5, 3)]],
        mistakes=[
            (lambda X: X.mean(axis=1), "Those are the means of the rows. Try the other axis."),
            (lambda X: X.mean(), "That is the mean of all cells. Tell `mean` which axis to use."),
            (lambda X: X.sum(axis=0), "Those are sums. Divide by the number of rows."),
        ],
        hint="`axis=0` works down the rows, and leaves one number for each column.",
        solution="Average along axis 0.",
    )


EXERCISES = [count_the_rows, write_column_means]
