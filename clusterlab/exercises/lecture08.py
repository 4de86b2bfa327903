"""Exercises of lecture 08: choosing mixtures with BIC."""

import numpy as np

from clusterlab.exercises.answers import one_of, same_values, within
from clusterlab.exercises.exercise import Exercise
from clusterlab.methods.covariances import MODELS, in_words


def bic_by_hand() -> Exercise:
    log_n = float(np.log(100))
    return Exercise(
        answer=-500 - 5 * log_n,
        mistakes=[
            (500 + 5 * log_n, "That is scikit-learn's sign. Ours is 2 ln L - m ln n."),
            (-500 - 6 * log_n, "The two weights sum to 1, so only one of them is free."),
            (-500 - 4 * log_n, "Count again: model V has two means, two variances and a weight."),
            (-510, "Use the natural logarithm: ln 100 = 4.605."),
            (-250 - 5 * log_n, "Double the log-likelihood first."),
        ],
        same=within(0.1),
        hint="First count the free parameters: weights, means and variances.",
        solution=r"One free weight, two means and two variances make $m = 5$. So BIC "
        r"$= 2 \times (-250) - 5 \times 4.605 = -523.03$.",
    )


def name_the_model() -> Exercise:
    return Exercise(
        answer="EEV",
        same=one_of(*MODELS),
        mistakes=[
            (model, f"{model} means {in_words(model)}.") for model in MODELS if model != "EEV"
        ],
        hint="The letters stand for volume, shape and orientation, in that order.",
        solution="Equal volume, equal shape and variable orientation: **EEV**.",
    )


def count_parameters() -> Exercise:
    return Exercise(
        answer=17,
        mistakes=[
            (18, "The three weights sum to 1, so only two of them are free."),
            (20, "A covariance matrix is symmetric: a 2 by 2 one has 3 free numbers, not 4."),
            (11, "That is EEE. In VVV each component has its own covariance matrix."),
            (15, "Remember the weights."),
            (14, "That is VVI. In VVV each component also has a covariance between the columns."),
        ],
        hint="Each component has two means, two variances and one covariance. Then the weights.",
        solution=r"2 free weights, $3 \times 2$ means and $3 \times 3$ numbers for the covariance "
        "matrices make **17**.",
    )


def best_k(logliks: np.ndarray, n: int) -> int:
    k = np.arange(1, len(logliks) + 1)
    bic = 2 * logliks - (3 * k - 1) * np.log(n)
    return k[bic.argmax()]


def write_the_choice() -> Exercise:
    cases = [
        ([-3541.4, -3294.8, -3274.0, -3272.8, -3270.0], 1000),
        ([-200.0, -191.0, -185.5, -184.0], 100),
        ([-80.0, -78.0, -77.5], 40),
    ]
    return Exercise(
        answer=best_k,
        same=same_values,
        cases=[(np.array(logliks), n) for logliks, n in cases],
        mistakes=[
            (lambda L, n: best_k(L, n) - 1, "argmax counts from 0, but the first entry is K = 1."),
            (lambda L, n: L.argmax() + 1, "That is the largest likelihood. Subtract the penalty."),
            (lambda L, n: best_k(L / 2, n), "Double the log-likelihood before you subtract."),
            (
                lambda L, n: best_k(L * np.log(10), n),
                "Your penalty is too small. Use m = 3K - 1 and the natural logarithm, np.log.",
            ),
            (
                lambda L, n: (2 * L - 3 * np.arange(len(L)) * np.log(n)).argmin() + 1,
                "You chose the smallest BIC. With our sign, larger is better.",
            ),
        ],
        hint="`k = np.arange(1, len(logliks) + 1)` lists the values of K. Compute all their BICs "
        "at once, and use `argmax`.",
        solution="Compute the BIC of every K, and return the K that has the largest.",
    )


def read_the_other_sign() -> Exercise:
    return Exercise(
        answer=2,
        mistakes=[
            (1, "scikit-learn reports the negative of our BIC, so its smallest value is best."),
            (3, "K = 3 is close, but another value is smaller still."),
        ],
        hint="Which sign does scikit-learn use?",
        solution="scikit-learn's BIC is smaller for better models, so **K = 2** wins.",
        lesson="K = 3 is only 1.5 behind, so a report should mention both.",
    )


def which_conclusion() -> Exercise:
    return Exercise(
        answer="d",
        same=one_of("a", "b", "c", "d"),
        mistakes=[
            ("a", "The hard sample had three age groups, and BIC chose two."),
            ("b", "A skewed group can need two components, and two groups can share one."),
            ("c", "More components always allow a higher likelihood, whether real or not."),
        ],
        hint="Recall the repeated simulation of the hard sample.",
        solution="**d**. BIC reports how many components the data can support. Groups that "
        "overlap strongly may be there and stay unseen.",
    )


EXERCISES = [
    bic_by_hand,
    name_the_model,
    count_parameters,
    write_the_choice,
    read_the_other_sign,
    which_conclusion,
]
