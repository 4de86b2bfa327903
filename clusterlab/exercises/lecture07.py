"""Exercises of lecture 07: mixtures and EM."""

import numpy as np

from clusterlab.exercises.answers import one_of, same_values
from clusterlab.exercises.exercise import Exercise


def mixture_density() -> Exercise:
    return Exercise(
        answer=0.8 * 0.02 + 0.2 * 0.12,
        mistakes=[
            (0.14, "You added the two densities as they are. Multiply each by its weight first."),
            (0.07, "That is the plain average. The groups are not equally common."),
            (0.1, "The weights are swapped: 0.8 belongs to the young fish."),
        ],
        hint="Multiply each group's density by its weight, and add.",
        solution=r"$0.8 \times 0.02 + 0.2 \times 0.12 = 0.016 + 0.024 = 0.04$.",
    )


def membership_by_hand() -> Exercise:
    return Exercise(
        answer=0.4,
        mistakes=[
            (1 / 7, "You compared the densities alone. Young fish are four times as common."),
            (0.016, "That is weight times density. Divide it by the mixture density."),
            (0.6, "That is the probability that the fish is old."),
            (0.8, "That is the probability before you measure the fish."),
        ],
        hint="What share of the mixture density in exercise 7.1 comes from the young group?",
        solution=r"By Bayes' rule, $0.016 / 0.04 = 0.4$.",
        lesson="The length fits an old fish six times better, but young fish are more common.",
    )


def weighted_mean() -> Exercise:
    return Exercise(
        answer=22.8,
        mistakes=[
            (11.4, "You divided by the 4 fish. Divide by the sum of the probabilities."),
            (45.6, "That is the weighted sum. Divide it by the sum of the probabilities."),
            (22, "You rounded the probabilities to 0 or 1, as k-means would. Keep the fractions."),
            (26.5, "That is the mean of all four. Weight each length by its probability."),
        ],
        hint="The group holds 1 + 0.6 + 0.4 + 0 = 2 fish in all.",
        solution=r"$(1 \times 20 + 0.6 \times 24 + 0.4 \times 28 + 0 \times 34) / 2 = 22.8$ cm.",
    )


def memberships(
    x: np.ndarray, weights: np.ndarray, means: np.ndarray, sds: np.ndarray
) -> np.ndarray:
    z = (x[:, None] - means) / sds  # A row for each fish, a column for each component.
    joint = weights * np.exp(-(z**2) / 2) / (sds * np.sqrt(2 * np.pi))
    return joint / joint.sum(axis=1, keepdims=True)


def write_the_e_step() -> Exercise:
    def joint(x: np.ndarray, w: np.ndarray, m: np.ndarray, s: np.ndarray) -> np.ndarray:
        return w * np.exp(-(((x[:, None] - m) / s) ** 2) / 2) / (s * np.sqrt(2 * np.pi))

    cases = [
        ([18.0, 23, 27], [0.7, 0.3], [19.0, 28], [2.0, 3]),
        ([21.0, 25, 30, 34, 41], [0.5, 0.3, 0.2], [20.0, 30, 40], [2.0, 3, 4]),
    ]
    return Exercise(
        answer=memberships,
        same=same_values,
        cases=[tuple(map(np.array, case)) for case in cases],
        mistakes=[
            (joint, "That is weight times density. Divide each row by its sum."),
            (lambda x, w, m, s: memberships(x, w * 0 + 1, m, s), "You left out the weights."),
            (
                lambda x, w, m, s: memberships(x, w * s, m, s),
                "The normal density has sigma under its constant. You left it out.",
            ),
            (
                lambda x, w, m, s: memberships(x, w, m, s / np.sqrt(2)),
                "The exponent has 2 sigma squared under it. You left out the 2.",
            ),
            (
                lambda *case: joint(*case) / joint(*case).sum(axis=0),
                "Your columns sum to 1. Each row must: add along axis=1.",
            ),
            (
                lambda *case: memberships(*case).T,
                "Give a row for each fish and a column for each component.",
            ),
        ],
        hint="For one fish, `weights * norm.pdf(fish, means, sds)` has a number for each "
        "component. Divide those numbers by their sum.",
        solution="Multiply weight by density for each fish and component, then scale each row.",
    )


def which_statement() -> Exercise:
    return Exercise(
        answer="b",
        same=one_of("a", "b", "c", "d"),
        mistakes=[
            ("a", "EM stops at a local optimum, which need not be the best one."),
            ("c", "Two curves that lie close together add up to a single hump."),
            ("d", "V stands for variable variance. Model E has equal variances."),
        ],
        hint="Think of what happened to the 45 cm fish.",
        solution="**b**. A component can shrink onto one row, whose density then grows without "
        "limit. Such a fit is degenerate, and we discard it.",
    )


def find_the_bug() -> Exercise:
    return Exercise(
        answer=3,
        mistakes=[
            (1, "Line 1 is right: it counts the fish in the group, fractions included."),
            (2, "Line 2 is right: a weight is a share of all n fish."),
            (4, "Line 4 is right: it is a weighted mean of the squared differences."),
        ],
        hint="Suppose that all fish are 20 cm long, and that r is 0.5 for each. What comes out?",
        solution="Line **3** must divide by `size`, not by `n`. A weighted mean divides by the "
        "sum of its weights.",
    )


EXERCISES = [
    mixture_density,
    membership_by_hand,
    weighted_mean,
    write_the_e_step,
    which_statement,
    find_the_bug,
]
