"""Exercises of lecture 03: k-means and restarts."""

import numpy as np

from clusterlab.exercises.answers import one_of, same_numbers_any_order, same_partition, same_values
from clusterlab.exercises.exercise import Exercise


def one_round_by_hand() -> Exercise:
    return Exercise(
        answer=[2.0, 9.0],
        same=same_numbers_any_order,
        mistakes=[
            ([2, 8], "Those are the medians. k-means moves each centre to the mean."),
            ([6, 27], "Those are the sums. Divide each by the number of values in its cluster."),
            ([1.5, 7.5], "Look at the value 3 again: it is 2 away from 1, and 3 away from 6."),
            ([1, 6], "Those are the starting centres. Assign the values, and then move them."),
        ],
        hint="Halfway between the centres is 3.5. Which values lie on each side of it?",
        solution="1, 2 and 3 are nearer to the centre at 1, and their mean is **2**. "
        "7, 8 and 12 are nearer to the centre at 6, and their mean is 27 / 3 = **9**.",
    )


def pairs_against_mean() -> Exercise:
    return Exercise(
        answer=84.0,
        mistakes=[
            (42, "That is the sum of squares about the mean. W counts each pair in both orders."),
            (252, "That is the sum over the ordered pairs. Now divide by the cluster's size."),
            (126, "You counted each pair once, and did not divide by the cluster's size."),
            (12, "You used plain distances. Square each one first."),
        ],
        hint="The three pairs differ by 3, 9 and 6. Square, count both orders, divide by 3.",
        solution=r"$W = 2\,(3^2 + 9^2 + 6^2) / 3 = 84$. The mean is 6, and the squares about it "
        r"sum to $16 + 1 + 25 = 42$, which is half of $W$.",
        lesson="It is twice the sum of squares about the mean, 42.",
    )


def assign(X: np.ndarray, centers: np.ndarray) -> np.ndarray:
    labels = []
    for row in X:
        squared_distances = ((centers - row) ** 2).sum(axis=1)
        labels.append(squared_distances.argmin())
    return np.array(labels)


def write_the_assign_step() -> Exercise:
    rng = np.random.default_rng(3)
    sizes = [(12, 3, 2), (40, 4, 3), (5, 2, 1)]
    return Exercise(
        answer=assign,
        same=same_values,
        cases=[
            (rng.normal(size=(n, p)).round(2), rng.normal(size=(k, p)).round(3))
            for n, k, p in sizes
        ],
        mistakes=[
            (
                lambda X, C: ((X[:, None] - C) ** 2).sum(axis=2).argmax(axis=1),
                "You chose the farthest centre. Use argmin.",
            ),
            (
                lambda X, C: ((X[:, None] - C) ** 2).sum(axis=2).min(axis=1),
                "You returned the smallest distance. argmin tells which centre has it.",
            ),
            (
                lambda X, C: np.abs(X[:, None] - C).sum(axis=2).argmin(axis=1),
                "You used Manhattan distance. Square the differences.",
            ),
            (
                lambda X, C: ((X[:, None] - C).sum(axis=2) ** 2).argmin(axis=1),
                "You added the differences and then squared. Square first, then add.",
            ),
            (lambda X, C: assign(X, C) + 1, "Clusters are numbered from 0, not from 1."),
        ],
        hint="For one row, `(centers - row) ** 2` has a line for each centre. "
        "Add along `axis=1`, then ask `argmin` for the place of the smallest.",
        solution="For each row, find its squared distance to every centre and take the nearest.",
    )


def enough_restarts() -> Exercise:
    return Exercise(
        answer=1 - 0.8**10,
        mistakes=[
            (0.8**10, "That is the chance that all ten fail. Subtract it from 1."),
            (2, "Chances of events that can happen together do not add. Start from failing."),
            (1, "Restarts make the best result likely, but never certain."),
            (1 - 0.2**10, "One start fails with chance 0.8, not 0.2."),
        ],
        hint="What is the chance that one start fails? And that all ten fail?",
        solution=r"All ten fail with chance $0.8^{10} = 0.107$, so at least one succeeds with "
        r"chance $1 - 0.107 = 0.893$.",
    )


def where_it_ends() -> Exercise:
    return Exercise(
        answer=[0, 1, 2, 2, 2, 2],
        same=same_partition,
        mistakes=[
            (
                [0, 0, 1, 1, 2, 2],
                "That is the best partition, but can k-means reach it from this start? "
                "Check whether any value is nearer to another centre than to its own.",
            )
        ],
        hint="Assign the values, move the centres to the means, and see if anything changes.",
        solution="The clusters are {0}, {2} and {10, 12, 20, 22}, with means 0, 2 and 16. "
        "The value 10 is 6 away from 16 but 8 away from 2, so nothing changes: "
        "`[0, 1, 2, 2, 2, 2]`. The sum of squares is 104, while three pairs would give 6.",
        lesson="This is a local optimum: its sum of squares is 104, and three pairs would give 6.",
    )


def which_statement() -> Exercise:
    return Exercise(
        answer="c",
        same=one_of("a", "b", "c", "d"),
        mistakes=[
            ("a", "A run can stop at a local optimum, as the bad start on iris did."),
            ("b", "Restarts make the best result likely, not certain."),
            ("d", "A low objective means tight, round clusters. The crabs were not like that."),
        ],
        hint="Three of the statements were contradicted by an experiment in this lecture.",
        solution="**c**. Moving and assigning can each only lower the objective or keep it.",
    )


EXERCISES = [
    one_round_by_hand,
    pairs_against_mean,
    write_the_assign_step,
    enough_restarts,
    where_it_ends,
    which_statement,
]
