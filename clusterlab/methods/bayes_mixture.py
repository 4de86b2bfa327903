"""The Bayesian mixture: several Gibbs chains, relabelled, checked and summarised."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from clusterlab.data.arguments import Seed, as_count, as_generator
from clusterlab.data.memory import require_memory
from clusterlab.data.table import Table, as_column, as_new_rows
from clusterlab.errors import warn
from clusterlab.methods.chain_summary import Summary, mcmc_summary, with_precision
from clusterlab.methods.gibbs import gamma_above, run_sweeps
from clusterlab.methods.gibbs_starts import dispersed_start, memberships
from clusterlab.methods.metropolis import as_run_length
from clusterlab.methods.mixture_prior import (
    SCALE_SHAPE,
    VARIANCE_SHAPE,
    Prior,
    as_prior,
    prior_for,
    smallest_gap,
)
from clusterlab.methods.result import Result, listed
from clusterlab.progress import progress

Draws: TypeAlias = dict[str, np.ndarray]
_NAMES = ("weight", "mean", "variance")
_WORK_PER_BLOCK = 4_000_000  # Compiled code cannot be interrupted, so it returns this often.
_VALUES_PER_BATCH = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class BayesMixture(Result):
    """`draws` and `raw_draws` hold "weight", "mean" and "variance", each as (chain, draw, k)."""

    draws: Draws
    raw_draws: Draws
    prior: Prior
    data: Table

    @property
    def k(self) -> int:
        return len(self.prior.means)

    @cached_property
    def membership(self) -> np.ndarray:
        """P(label of row i is k | all data), as (n, k)."""
        return self.predict_membership(self.data)

    @property
    def labels(self) -> np.ndarray:
        return self.membership.argmax(axis=1)

    @property
    def converged(self) -> bool:
        return self._summary.converged

    def summary(self) -> Summary:
        return Summary(self._summary.copy())

    def predict_membership(self, x: Any) -> np.ndarray:
        """For each value, the average over all draws of its membership probabilities."""
        rows = as_new_rows([x] if np.isscalar(x) else x, self.data.names, 1)
        values, which = np.unique(rows, return_inverse=True)
        pooled = self.pooled()
        total, batch = np.zeros((self.k, len(values))), -(-_VALUES_PER_BATCH // len(values))
        for first in progress(range(0, pooled.shape[1], batch), "Averaging over the draws"):
            total += memberships(values, *pooled[:, first : first + batch])[0].sum(axis=0)
        return total.T[which.ravel()] / pooled.shape[1]

    def posterior_predictive(self, sets: int = 20, rng: Seed = 0) -> np.ndarray:
        """Simulated data sets of the observed size, (sets, n), each from one posterior draw."""
        rng, n = as_generator(rng), len(self.data.values)
        return _simulate(rng.choice(self.pooled(), _as_sets(sets, n), axis=1), n, rng)

    def pooled(self) -> np.ndarray:
        """The draws of all chains together, as (weight / mean / variance, draw, k)."""
        return np.stack([self.draws[name].reshape(-1, self.k) for name in _NAMES])

    @cached_property
    def _summary(self) -> Summary:
        # The weight of a lone component is 1 by definition, not by a failure to move.
        return mcmc_summary({name: self.draws[name] for name in _NAMES[self.k == 1 :]})

    def _describe(self) -> tuple[str, dict[str, str]]:
        chains, draws, _ = self.draws["mean"].shape
        facts = {
            f"{name}s (posterior mean)": listed(with_precision(d.mean(), d.std()) for d in values.T)
            for name, values in zip(_NAMES, self.pooled(), strict=True)
        }
        title = f"Bayesian mixture, K = {self.k}, {chains} x {draws:,} draws"
        return title, facts | {"verdict": self._summary.advice}


def bayes_mixture(
    x: Any,
    k: int,
    prior: Prior | None = None,
    chains: int = 4,
    draws: int = 2000,
    warmup: int = 500,
    rng: Seed = 0,
) -> BayesMixture:
    """Draw from the posterior of a mixture of k normal distributions, on one measurement.

    The default prior scales with the data; `mixture_prior` makes another. Each chain keeps
    `draws` sweeps after dropping `warmup`. A warning tells when they cannot be trusted.
    """
    table = as_column(x)
    values = np.sort(table.values[:, 0])  # Faster, and the order of the rows cannot matter.
    prior, chains = prior_for(values, k, prior), as_count(chains, "chains")
    draws, warmup = as_run_length(chains, draws, warmup, 9 * len(prior.means))
    runs = [
        _run_chain(values, prior, chain, warmup, draws, own_rng)
        for chain, own_rng in enumerate(as_generator(rng).spawn(chains))
    ]
    raw = dict(zip(_NAMES, np.stack(runs, axis=1), strict=True))
    fit = BayesMixture(relabel(raw), raw, prior, table.take_rows(np.arange(len(values))))
    if _has_collapsed(values, raw["variance"]):
        warn(
            "A component has shrunk onto one repeated value, so its variance means nothing. "
            "Use a smaller k, or measurements that are rounded less."
        )
    elif not fit.converged:
        warn(f"{fit.summary().advice} If that does not help, k may be too large for these data.")
    return fit


def relabel(raw: Draws) -> Draws:
    """Number the components of each draw by rising mean.

    Two neighbours whose means cross, while one is always much wider, go narrow first instead.
    """
    draws = _reordered(raw, raw["mean"].argsort(axis=2))
    k = raw["mean"].shape[2]
    for j in range(k - 1):
        gap, log_ratio = (
            one[..., j + 1] - one[..., j] for one in (draws["mean"], np.log(draws["variance"]))
        )
        if not _clear_of_zero(gap) and _clear_of_zero(log_ratio):
            swapped = np.r_[:j, j + 1, j, j + 2 : k]
            draws = _reordered(draws, np.where(log_ratio[..., None] < 0, swapped, np.arange(k)))
    return draws


def prior_predictive(prior: Prior, n: int, sets: int = 20, rng: Seed = 0) -> np.ndarray:
    """Data sets that the prior expects, (sets, n), each from one draw of the parameters."""
    rng, n = as_generator(rng), as_count(n, "n")
    return _simulate(prior_draws(as_prior(prior), _as_sets(sets, n), rng), n, rng)


def prior_draws(prior: Prior, size: int, rng: Generator) -> np.ndarray:
    """Parameters from the prior, as (weight / mean / variance, draw, k)."""
    k = len(prior.means)
    if prior.max_variance < np.inf:
        variance = prior.max_variance * (1 - rng.random((size, k)))
    else:
        low = prior.least_scale * prior.scale_rate
        scale = [[gamma_above(SCALE_SHAPE, low, rng) / prior.scale_rate] for _ in range(size)]
        variance = scale / rng.standard_gamma(VARIANCE_SHAPE, (size, k))
    mean = rng.normal(prior.means, np.sqrt(prior.mean_variance), (size, k))
    return np.stack([rng.dirichlet(np.ones(k), size), mean, variance])


def _run_chain(
    x: np.ndarray, prior: Prior, chain: int, warmup: int, draws: int, rng: Generator
) -> np.ndarray:
    state = dispersed_start(x, prior, chain, rng)
    size = -(-_WORK_PER_BLOCK // ((len(x) + 30) * len(prior.means)))
    kept = np.empty((3, draws, len(prior.means)))
    for first in progress(range(-warmup, draws, size), f"Running chain {chain}"):
        block = run_sweeps(x, prior, state, min(size, draws - first), rng)[:, max(0, -first) :]
        kept[:, max(0, first) :][:, : block.shape[1]] = block
    return kept


def _has_collapsed(x: np.ndarray, variance: np.ndarray) -> bool:
    narrowest = np.median(variance.min(axis=2), axis=1).min()
    return bool((np.diff(x) == 0).any() and narrowest < (smallest_gap(x) / 4) ** 2)


def _reordered(draws: Draws, order: np.ndarray) -> Draws:
    return {name: np.take_along_axis(values, order, axis=2) for name, values in draws.items()}


def _clear_of_zero(differences: np.ndarray) -> bool:
    low, middle = np.quantile(np.abs(differences), [0.01, 0.5])
    return bool(low > middle / 4)


def _as_sets(sets: Any, n: int) -> int:
    sets = as_count(sets, "sets")
    require_memory(16 * sets * n, f"Simulating {sets:,} sets of {n:,} values", "Ask for fewer.")
    return sets


def _simulate(parameters: np.ndarray, n: int, rng: Generator) -> np.ndarray:
    sets = []
    for weight, mean, variance in parameters.transpose(1, 0, 2):
        labels = rng.choice(len(weight), n, p=weight)
        sets.append(rng.normal(mean[labels], np.sqrt(variance[labels])))
    return np.array(sets)
