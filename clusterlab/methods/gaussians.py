"""The loops over rows behind EM: normal log densities, Bayes' rule and weighted moments.

`columns` is the table transposed (p by n) and memberships are K by n, so that every inner loop
runs along the rows. Rows are centred on each mean first: nothing cancels when groups lie far apart.
Columns are taken four at a time, which is why some arrays have three spare places.
"""

import numpy as np
from numba import njit

kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})

_BLOCK = 256  # Rows at a time, to stay in the processor's cache.
_NEGLIGIBLE = -200.0  # Smaller log shares count as zero; subnormal numbers are very slow.
_FLAT = 1e-13  # A direction with this share of a column's variance is lost in rounding error.


@kernel
def cholesky(matrix: np.ndarray, lower: np.ndarray) -> float:
    """Fill `lower` with the Cholesky factor. Gives the log determinant, or -inf if singular."""
    log_det = 0.0
    for j in range(len(matrix)):
        begin = 0
        while begin < j and matrix[j, begin] == 0:  # Makes a diagonal matrix cheap.
            lower[j, begin] = 0.0
            begin += 1
        for i in range(begin, j + 1):
            rest = matrix[j, i]
            for h in range(begin, i):
                rest -= lower[j, h] * lower[i, h]
            if i < j:
                lower[j, i] = rest / lower[i, i]
            elif rest > _FLAT * abs(matrix[j, j]):
                lower[j, j] = np.sqrt(rest)
                log_det += np.log(rest)
            else:
                return -np.inf
    return log_det


@kernel
def log_shares(
    columns: np.ndarray, weights: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """log(weight * density) less each row's largest, and those largest (NaN if singular)."""
    (p, n), K = columns.shape, len(weights)
    shares, largest = np.empty((K, n)), np.empty(n)
    lower, constants, scales = np.zeros((K, p, p)), np.empty(K), np.empty((K, p))
    slopes, z, rest = np.zeros((K, p, p + 3)), np.zeros((p + 3, _BLOCK)), np.empty(_BLOCK)
    for k in range(K):
        log_det = cholesky(covariances[k], lower[k])
        constants[k] = np.log(weights[k]) - (log_det + p * np.log(2 * np.pi)) / 2
        if not np.isfinite(constants[k]):
            shares[:], largest[:] = 0.0, np.nan
            return shares, largest
        for j in range(p):
            scales[k, j] = 1 / lower[k, j, j]
            for h in range(j):
                slopes[k, j, h] = lower[k, j, h]
    for first in range(0, n, _BLOCK):
        m, top = min(_BLOCK, n - first), largest[first:]
        top[:m] = -np.inf
        for k in range(K):
            out = shares[k, first:]
            out[:m] = constants[k]
            for j in range(p):  # Solve lower @ z = x - mean; then z @ z is the squared distance.
                x, mean, scale = columns[j, first:], means[k, j], scales[k, j]
                for i in range(m):
                    rest[i] = x[i] - mean
                for h in range(0, j, 4):
                    a, b = slopes[k, j, h], slopes[k, j, h + 1]
                    c, d = slopes[k, j, h + 2], slopes[k, j, h + 3]
                    if abs(a) + abs(b) + abs(c) + abs(d) > 0:
                        for i in range(m):
                            rest[i] -= (
                                a * z[h, i] + b * z[h + 1, i] + c * z[h + 2, i] + d * z[h + 3, i]
                            )
                for i in range(m):
                    score = rest[i] * scale
                    z[j, i] = score
                    out[i] -= score * score / 2
            for i in range(m):
                top[i] = max(top[i], out[i])
        for k in range(K):
            out = shares[k, first:]
            for i in range(m):
                out[i] = max(out[i] - top[i], _NEGLIGIBLE)
    return shares, largest


def log_density(
    rows: np.ndarray, weights: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> np.ndarray:
    shares, largest = log_shares(np.ascontiguousarray(rows.T), weights, means, covariances)
    return largest + np.log(np.exp(shares).sum(axis=0))


@kernel
def normalize(shares: np.ndarray, largest: np.ndarray) -> float:
    """Scale each row's shares to sum to 1, in place, and give the log-likelihood."""
    (K, n), loglik, zero = shares.shape, 0.0, 2 * np.exp(_NEGLIGIBLE)
    totals = np.zeros(n)
    for k in range(K):
        for i in range(n):
            totals[i] += shares[k, i]
    for first in range(0, n, 64):  # Totals lie between 1 and K, so 64 can share a logarithm.
        product, some = 1.0, totals[first : first + 64]
        for i in range(len(some)):
            product *= some[i]
        loglik += np.log(product)
    for i in range(n):
        loglik += largest[i]
        totals[i] = 1 / totals[i]
    for k in range(K):
        for i in range(n):
            shares[k, i] = shares[k, i] * totals[i] if shares[k, i] > zero else 0.0
    return loglik


@kernel
def moments(
    columns: np.ndarray, r: np.ndarray, diagonal: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each component's size, mean and sums of squares and products, with rows weighted by r."""
    (p, n), K = columns.shape, len(r)
    sizes, means, scatter = np.zeros(K), np.zeros((K, p)), np.zeros((K, p, p))
    sums, z, weighted = np.zeros((K, p, p + 3)), np.zeros((p + 3, _BLOCK)), np.empty(_BLOCK)
    for first in range(0, n, _BLOCK):
        m = min(_BLOCK, n - first)
        for k in range(K):
            share, size = r[k, first:], 0.0
            for i in range(m):
                size += share[i]
            sizes[k] += size
            for j in range(p):
                x, origin, total = columns[j, first:], columns[j, 0], 0.0
                for i in range(m):
                    total += share[i] * (x[i] - origin)
                means[k, j] += total
    for k in range(K):
        for j in range(p):
            means[k, j] = columns[j, 0] + means[k, j] / sizes[k]
    for first in range(0, n, _BLOCK):
        m = min(_BLOCK, n - first)
        for k in range(K):
            share = r[k, first:]
            for j in range(p):
                x, mean, total = columns[j, first:], means[k, j], 0.0
                for i in range(m):
                    offset = x[i] - mean
                    z[j, i], weighted[i] = offset, share[i] * offset
                    total += share[i] * offset * offset
                scatter[k, j, j] += total
                for h in range(0, 0 if diagonal else j, 4):
                    a = b = c = d = 0.0
                    for i in range(m):
                        a, b = a + weighted[i] * z[h, i], b + weighted[i] * z[h + 1, i]
                        c, d = c + weighted[i] * z[h + 2, i], d + weighted[i] * z[h + 3, i]
                    sums[k, j, h] += a
                    sums[k, j, h + 1] += b
                    sums[k, j, h + 2] += c
                    sums[k, j, h + 3] += d
    for k in range(K):
        for j in range(p):
            for h in range(j):
                scatter[k, j, h] = scatter[k, h, j] = sums[k, j, h]
    return sizes, means, scatter
