"""Exercises of lecture 06: spectral clustering."""

import numpy as np

from clusterlab.exercises.answers import one_of, same_numbers, same_partition, same_values
from clusterlab.exercises.exercise import Exercise


def a_row_of_the_laplacian() -> Exercise:
    return Exercise(
        answer=[-2, 5, -3, 0],
        same=same_numbers,
        mistakes=[
            ([2, 0, 3, 0], "That is B's row of W. The Laplacian is D - W."),
            ([2, 5, 3, 0], "The degree is right, but the weights are subtracted."),
            ([-2, 2, -3, 0], "The degree adds up the weights. It does not count the edges."),
            ([2, -5, 3, 0], "That is W - D. Turn the signs around."),
            ([-2, 0, -3, 0], "Put B's degree on the diagonal, so that the row sums to 0."),
        ],
        hint="B's own place holds its degree. Each other place holds minus a weight.",
        solution="B has edges of weight 2 (to A) and 3 (to C), so its degree is 5. It has no "
        "edge to D. The row is `[-2, 5, -3, 0]`.",
        lesson="Like every row of a plain Laplacian, it sums to 0.",
    )


def roughness() -> Exercise:
    return Exercise(
        answer=12,
        mistakes=[
            (24, "You counted the edge in both directions. Count each edge once."),
            (4, "That is the squared difference. Multiply it by the edge's weight."),
            (6, "Square the difference before you multiply by the weight."),
            (3, "That is the weight of the cut edge. Its ends differ by 2, not by 1."),
        ],
        hint="An edge whose two ends have the same value adds nothing.",
        solution=r"Only B–C joins different values: $3 \times (1 - (-1))^2 = 12$.",
    )


def symmetric_laplacian(W: np.ndarray) -> np.ndarray:
    degrees = W.sum(axis=1)
    L = np.diag(degrees) - W
    return L / np.sqrt(np.outer(degrees, degrees))


def write_the_laplacian() -> Exercise:
    halves = [np.triu(np.random.default_rng(n).integers(1, 6, (n, n)), 1) for n in (3, 4, 6)]

    def plain(W: np.ndarray) -> np.ndarray:
        return np.diag(W.sum(axis=1)) - W

    return Exercise(
        answer=symmetric_laplacian,
        same=same_values,
        cases=[((half + half.T).astype(float),) for half in halves],
        mistakes=[
            (plain, "That is the plain Laplacian. Now divide by the roots of the degrees."),
            (
                lambda W: plain(W) / W.sum(axis=1, keepdims=True),
                "That is the random-walk Laplacian. Use the degrees of both i and j.",
            ),
            (
                lambda W: plain(W) / W.sum(axis=1),
                "You used only the degree of j. np.outer pairs each i with each j.",
            ),
            (
                lambda W: plain(W) / np.outer(W.sum(axis=1), W.sum(axis=1)),
                "Take the square root of the product of the degrees.",
            ),
            (lambda W: -symmetric_laplacian(W), "The signs are reversed: use D - W, not W - D."),
        ],
        hint="`W.sum(axis=1)` gives the degrees, and `np.diag` puts them on a diagonal. "
        "`np.outer(a, a)` is the table of all products `a[i] * a[j]`.",
        solution="Build $D - W$, then divide each entry by the root of its two degrees.",
    )


def read_the_spectrum() -> Exercise:
    return Exercise(
        answer=[2, 3],
        same=same_numbers,
        mistakes=[
            ([3, 3], "0.002 is small but not 0: a weak bridge still joins two of the groups."),
            ([2, 4], "K counts the eigenvalues before the gap. 0.15 comes after it."),
            ([2, 2], "The third eigenvalue is tiny too. Divide 0.15 by 0.002."),
            ([2, 6], "0.24 to 0.45 is the largest difference. Compare ratios instead."),
        ],
        hint="Count the exact zeros. Then divide each of the other values by the one before it.",
        solution="Two zeros mean **2** pieces. The jump from 0.002 to 0.15 is a factor of 75, and "
        "three eigenvalues come before it, so **K = 3**. One piece holds two weakly joined groups.",
    )


def cut_by_an_eigenvector() -> Exercise:
    return Exercise(
        answer=[0, 1, 0, 1, 1, 0],
        same=same_partition,
        mistakes=[
            ([0, 0, 0, 1, 1, 1], "Row order means nothing. Group rows with similar entries."),
            ([0, 0, 1, 0, 1, 0], "You grouped by size and dropped the sign. The sign matters."),
        ],
        hint="Mark the six entries on a number line. Where is the wide space?",
        solution="Rows 0, 2 and 5 have positive entries, and rows 1, 3 and 4 negative ones: "
        "`[0, 1, 0, 1, 1, 0]`. Reversing every sign would give the same groups.",
    )


def find_the_bug() -> Exercise:
    return Exercise(
        answer="c",
        same=one_of("a", "b", "c", "d"),
        mistakes=[
            ("a", "This line is right: close rows get large weights."),
            ("b", "This line is right: it is the plain Laplacian."),
            ("d", "This line is right: each row of U stands for one row of the data."),
        ],
        hint="An eigenvalue is the roughness of its eigenvector. Do we want rough or smooth?",
        solution="**c**. Take the K *smallest* eigenvalues. The largest belong to the roughest "
        "vectors, which give neighbours opposite values.",
    )


EXERCISES = [
    a_row_of_the_laplacian,
    roughness,
    write_the_laplacian,
    read_the_spectrum,
    cut_by_an_eigenvector,
    find_the_bug,
]
