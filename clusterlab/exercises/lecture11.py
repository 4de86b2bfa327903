"""Exercises of lecture 11: the Bayesian mixture."""

import numpy as np

from clusterlab.exercises.answers import one_of, same_numbers, same_values
from clusterlab.exercises.exercise import Exercise


def variance_or_precision() -> Exercise:
    return Exercise(
        answer=0.04,
        mistakes=[
            (25, "That is the variance. JAGS wants 1 divided by it."),
            (5, "That is the standard deviation, which NumPy and R would want."),
            (0.2, "That is 1 / sd. The precision is 1 / variance."),
        ],
        hint="Square the standard deviation to get the variance. The precision is its inverse.",
        solution="The variance is 25, so the precision is 1 / 25 = **0.04**.",
    )


def one_membership() -> Exercise:
    return Exercise(
        answer=0.4,
        mistakes=[
            (0.25, "That is the weight alone. The narrow component has the higher density."),
            (2 / 3, "You left out the weights. Multiply each density by its weight."),
            (4 / 7, "The constant of a normal density holds the sd, not the variance."),
            (0.6, "That is the probability of the second component."),
        ],
        hint="The value is two sd from each mean, so the exponential parts cancel. "
        "What is left of each term is weight / sd.",
        solution=r"Both terms hold $e^{-2}/\sqrt{2\pi}$. That leaves $0.25/5 = 0.05$ and "
        r"$0.75/10 = 0.075$, so the probability is $0.05 / 0.125 = 0.4$.",
    )


def weight_update() -> Exercise:
    return Exercise(
        answer=[3, 7],
        same=same_numbers,
        mistakes=[
            ([2, 6], "Those are the counts. The uniform prior adds 1 to each."),
            ([7, 3], "p is the weight of the first component, so its count comes first."),
            ([3, 9], "The second number counts the rows of the second component, not all rows."),
        ],
        hint="Count the labels of each component, and look at step 2.",
        solution="The counts are 2 and 6, so p is drawn from Beta(**3**, **7**), with mean 0.3.",
    )


def mean_update(values: np.ndarray, variance: float, m: float, s2: float) -> tuple[float, float]:
    precision = 1 / s2 + len(values) / variance
    center = (m / s2 + np.sum(values) / variance) / precision
    return center, 1 / precision


def write_the_mean_update() -> Exercise:
    return Exercise(
        answer=mean_update,
        same=same_values,
        cases=[
            (np.array([116.0, 124.0, 150.0]), 100, 120, 100),
            (np.array([3.0, 8.0]), 4, 1, 9),
            (np.array([]), 50, 190, 100),
        ],
        mistakes=[
            (
                lambda x, v, m, s2: (mean_update(x, v, m, s2)[0], 1 / s2 + len(x) / v),
                "Your second number is the precision. Return 1 divided by it.",
            ),
            (
                lambda x, v, m, s2: np.power(mean_update(x, v, m, s2), [1, 0.5]),
                "Your second number is the standard deviation. Return the variance.",
            ),
            (
                lambda x, v, m, s2: mean_update(x, v**2, m, s2**2),
                "variance and s2 are variances already. Do not square them.",
            ),
            (
                lambda x, v, m, s2: mean_update(x, v, m, s2) if len(x) else (np.nan, s2),
                "An empty component has no mean. Use the sum of the values, which is then 0.",
            ),
        ],
        hint="Start with `precision = 1 / s2 + len(values) / variance`.",
        solution="Add the precisions, and weigh the prior mean and the data by them. "
        "With no values, the prior comes back unchanged.",
    )


def relabel_by_hand() -> Exercise:
    return Exercise(
        answer=0.3,
        mistakes=[
            (0.49, "That averages the raw draws. In two of them, the low group comes second."),
            (0.7, "That is the weight of the group with the higher mean."),
            (0.29, "Use all four draws: where the order is swapped, take 1 - p."),
        ],
        hint="Where the first mean is the higher one, the low group has weight 1 - p.",
        solution="The low group's weights are 0.28, 0.30, 1 - 0.66 and 1 - 0.72. "
        "Their mean is **0.30**.",
        lesson="The weights must be swapped together with the means.",
    )


def which_statement() -> Exercise:
    return Exercise(
        answer="d",
        same=one_of("a", "b", "c", "d"),
        mistakes=[
            ("a", "That is hard assignment, as in k-means. Gibbs draws the label at random."),
            ("b", "The capped variance had a fine R-hat. R-hat checks the sampler, not the model."),
            ("c", "Where the prior is 0, the posterior is 0 for any amount of data."),
        ],
        hint="Think about what section 7 showed, and how section 6 found the memberships.",
        solution="**d**. Averaging over the draws carries our doubt about the parameters into "
        "the membership probability.",
    )


EXERCISES = [
    variance_or_precision,
    one_membership,
    weight_update,
    write_the_mean_update,
    relabel_by_hand,
    which_statement,
]
