"""Exercises of lecture 10: MCMC and its diagnostics."""

from collections.abc import Callable

import numpy as np

from clusterlab.exercises.answers import one_of, same_numbers, same_values
from clusterlab.exercises.exercise import Exercise


def chance_to_accept() -> Exercise:
    return Exercise(
        answer=float(np.exp(-1.5)),
        mistakes=[
            (1, "The proposal has the lower density: -11.5 is less than -10."),
            (np.exp(1.5), "That is old / new. A chance cannot be above 1: use new / old."),
            (10 / 11.5, "These are logarithms. Subtract them, and then take exp."),
            (1.15, "These are logarithms. Subtract them, and then take exp."),
            (-1.5, "That is the logarithm of the ratio. Now take exp."),
            (0, "A move downhill is not always rejected. Its chance is new / old."),
        ],
        hint="The ratio new / old is exp(log new - log old).",
        solution=r"$\min(1, e^{-11.5 - (-10)}) = e^{-1.5} = 0.223$.",
    )


def four_draws_by_hand() -> Exercise:
    return Exercise(
        answer=[0.5, 0.5, 0.75, 0.75],
        same=same_numbers,
        mistakes=[
            ([0.5, 0.25, 0.75, 0.5], "Those are the proposals. Two of them are rejected."),
            ([0.75, 0.75, 0.75, 0.75], "The first move goes downhill, but 0.40 is below 8/9."),
            ([0.5, 0.5, 0.75, 0.5], "Look at the last draw: 0.95 is above 8/9."),
        ],
        hint="The chances are 8/9, 3/8, 1 and 8/9. Accept when u is below the chance.",
        solution="0.40 < 8/9: move to 0.5. 0.60 > 3/8: record 0.5 again. The move to 0.75 goes "
        "uphill: accept. 0.95 > 8/9: record 0.75 again. The draws are `[0.5, 0.5, 0.75, 0.75]`.",
        lesson="A rejection still gives a draw: the old value, once more.",
    )


def next_draw(log_density: "Callable", x: float, proposal: float, u: float) -> float:
    chance = min(1, np.exp(log_density(proposal) - log_density(x)))
    return proposal if u < chance else x


def write_one_step() -> Exercise:
    def log_bell(x: float) -> float:
        return -(x**2) / 2 - 1

    moves = [(0.5, 1.5, 0.2), (0.5, 1.5, 0.45), (2.0, 0.3, 0.99), (-1.0, 3.0, 0.6), (2, 0, 0.25)]
    return Exercise(
        answer=next_draw,
        same=same_values,
        cases=[(log_bell, *move) for move in moves],
        mistakes=[
            (lambda f, x, new, u: new, "You accept every proposal. Compare u with the chance."),
            (
                lambda f, x, new, u: new if f(new) > f(x) else x,
                "You only ever go uphill. A move downhill is accepted when u is below new / old.",
            ),
            (
                lambda f, x, new, u: new if u < f(new) / f(x) else x,
                "You divided the logarithms. Subtract them, and then take exp.",
            ),
            (
                lambda f, x, new, u: new if u < np.exp(f(x) - f(new)) else x,
                "Your ratio is old / new. Turn it over.",
            ),
            (
                lambda f, x, new, u: x if u < np.exp(f(new) - f(x)) else new,
                "You accept when u is above the chance. Accept when it is below.",
            ),
        ],
        hint="`np.exp(log_density(proposal) - log_density(x))` is new / old.",
        solution="Find the chance, compare it with `u`, and return the old value on a rejection.",
    )


def monte_carlo_error() -> Exercise:
    return Exercise(
        answer=0.1,
        mistakes=[
            (0.02, "You used all 10,000 draws. They are correlated, so use the ESS."),
            (0.005, "Divide by the square root of the ESS."),
            (2, "That is the posterior sd. The mean of many draws varies less than one draw."),
        ],
        hint="It is the usual standard error of a mean, with the ESS as the sample size.",
        solution=r"$2 / \sqrt{400} = 0.1$. To halve it, you need four times as many draws.",
    )


def name_the_cure() -> Exercise:
    return Exercise(
        answer="c",
        same=one_of("a", "b", "c", "d"),
        mistakes=[
            ("a", "The late draws look no better than the early ones."),
            ("b", "Steps that are too small are nearly all accepted. Here the lines are flat."),
            ("d", "Look at the flat stretches: the chains hold very few different values."),
        ],
        hint="What has happened when a chain records the same value many times?",
        solution="**c**. Flat stretches are runs of rejections: the proposals land too far away.",
    )


def which_statement() -> Exercise:
    return Exercise(
        answer="d",
        same=one_of("a", "b", "c", "d"),
        mistakes=[
            ("a", "Chains that all miss the same hump agree with each other, as in section 7."),
            ("c", "Tiny steps are nearly always accepted, and go almost nowhere."),
            ("b", "The repeats are needed. They give likely values their extra weight."),
        ],
        hint="Which quantity cancels in the ratio new / old?",
        solution="**d**. A constant factor is in both the new and the old density, so it cancels.",
    )


EXERCISES = [
    chance_to_accept,
    four_draws_by_hand,
    write_one_step,
    monte_carlo_error,
    name_the_cure,
    which_statement,
]
