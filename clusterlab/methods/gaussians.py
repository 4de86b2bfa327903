"""The loops over rows behind EM: normal log densities, Bayes' rule and weighted moments.

`columns` is the table transposed (p by n) and memberships are K by n, so that every inner loop
runs along the rows. Rows are centred on each component first: nothing cancels when groups lie far
apart. Columns are taken four at a time, which is why some arrays have three spare places.
Most arrays are made outside the kernels, since each way of making one has to be compiled too.
"""

import numpy as np
from numba import njit

kernel = njit(
    cache=True,
    nogil=True,
    error_model="numpy",
    fastmath={"reassoc", "contract", "nsz"},
    no_cfunc_wrapper=True,
)

# Rows at a time, to stay in the processor's cache.
_BLOCK, _LONG_BLOCK = 256, 1024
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


def log_shares(
    columns: np.ndarray, weights: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """log(weight * density) less each row's largest, and those largest (NaN if singular)."""
    (p, n), K = columns.shape, len(weights)
    shares, largest = np.empty((K, n)), np.empty(n)
    if _is_diagonal(covariances):
        sound = _diagonal_logs(columns, weights, means, covariances, shares)
    else:
        lower, z = np.zeros((p, p + 3)), np.zeros((p + 3, _BLOCK))
        sound = _tilted_logs(columns, weights, means, covariances, lower, z, shares)
    if not sound:
        return np.zeros((K, n)), np.full(n, np.nan)
    _subtract_largest(shares, largest)
    return shares, largest


def log_density(
    rows: np.ndarray, weights: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> np.ndarray:
    shares, largest = log_shares(np.ascontiguousarray(rows.T), weights, means, covariances)
    return largest + np.log(np.exp(shares).sum(axis=0))


@kernel
def _is_diagonal(covariances: np.ndarray) -> bool:
    (K, p, _), entries, others = covariances.shape, covariances.ravel(), 0
    for i in range(len(entries)):
        others += entries[i] != 0
    for k in range(K):
        for j in range(p):
            others -= covariances[k, j, j] != 0
    return others == 0


@kernel
def _diagonal_logs(
    columns: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    logs: np.ndarray,
) -> bool:
    (p, n), K = columns.shape, len(weights)
    peaks, scales = np.empty(K), np.empty((K, p + 3))
    for k in range(K):
        peaks[k] = np.log(weights[k])
        for j in range(p):
            peaks[k] -= np.log(2 * np.pi * covariances[k, j, j]) / 2
            scales[k, j] = 0.5 / covariances[k, j, j]
        scales[k, p] = scales[k, p + 1] = scales[k, p + 2] = 0.0
        if not np.isfinite(peaks[k]):
            return False
    for first in range(0, n, _LONG_BLOCK):
        rows = range(np.uint64(first), np.uint64(min(n, first + _LONG_BLOCK)))
        for a in range(0, p, 4):
            b, c, d = min(a + 1, p - 1), min(a + 2, p - 1), min(a + 3, p - 1)
            for k in range(K):
                ma, mb, mc, md = means[k, a], means[k, b], means[k, c], means[k, d]
                sa, sb, sc, sd = scales[k, a], scales[k, a + 1], scales[k, a + 2], scales[k, a + 3]
                peak = peaks[k]
                for i in rows:
                    za, zb = columns[a, i] - ma, columns[b, i] - mb
                    zc, zd = columns[c, i] - mc, columns[d, i] - md
                    before = logs[k, i] if a else peak
                    logs[k, i] = before - sa * za * za - sb * zb * zb - sc * zc * zc - sd * zd * zd
    return True


@kernel
def _tilted_logs(
    columns: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    lower: np.ndarray,
    z: np.ndarray,
    logs: np.ndarray,
) -> bool:
    """Solve lower @ z = x - mean; then z @ z is the squared distance."""
    (p, n), rest = columns.shape, np.empty(_BLOCK)
    for k in range(len(weights)):
        peak = np.log(weights[k]) - (cholesky(covariances[k], lower) + p * np.log(2 * np.pi)) / 2
        if not np.isfinite(peak):
            return False
        for first in range(0, n, _BLOCK):
            m, out = min(_BLOCK, n - first), logs[k, first:]
            for j in range(p):
                x, mean, scale = columns[j, first:], means[k, j], 1 / lower[j, j]
                for i in range(m):
                    rest[i] = x[i] - mean
                for h in range(0, j, 4):
                    a, b = lower[j, h], lower[j, h + 1] * (h + 1 < j)
                    c, d = lower[j, h + 2] * (h + 2 < j), lower[j, h + 3] * (h + 3 < j)
                    for i in range(m):
                        rest[i] -= a * z[h, i] + b * z[h + 1, i] + c * z[h + 2, i] + d * z[h + 3, i]
                for i in range(m):
                    z[j, i] = score = rest[i] * scale
                    out[i] = (out[i] if j else peak) - score * score / 2
    return True


@kernel
def _subtract_largest(logs: np.ndarray, largest: np.ndarray) -> None:
    K, n = logs.shape
    for first in range(0, n, _BLOCK):
        rows = range(np.uint64(first), np.uint64(min(n, first + _BLOCK)))
        for k in range(K):
            for i in rows:
                largest[i] = max(largest[i], logs[k, i]) if k else logs[k, i]
        for k in range(K):
            for i in rows:
                logs[k, i] = max(logs[k, i] - largest[i], _NEGLIGIBLE)


@kernel
def normalize(shares: np.ndarray, largest: np.ndarray) -> float:
    """Scale each row's shares to sum to 1, in place, and give the log-likelihood."""
    (K, n), loglik, zero = shares.shape, 0.0, 2 * np.exp(_NEGLIGIBLE)
    totals = np.empty(_BLOCK)
    for first in range(0, n, _BLOCK):
        m, top = min(_BLOCK, n - first), largest[first:]
        for k in range(K):
            share = shares[k, first:]
            for i in range(m):
                totals[i] = totals[i] + share[i] if k else share[i]
        for begin in range(0, m, 64):  # Totals lie between 1 and K, so 64 can share a logarithm.
            product, some = 1.0, totals[begin:]
            for i in range(min(64, m - begin)):
                product *= some[i]
            loglik += np.log(product)
        for i in range(m):
            loglik += top[i]
            totals[i] = 1 / totals[i]
        for k in range(K):
            share = shares[k, first:]
            for i in range(m):
                share[i] = share[i] * totals[i] if share[i] > zero else 0.0
    return loglik


def moments(
    columns: np.ndarray, r: np.ndarray, diagonal: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each component's size, mean and sums of squares and products, with rows weighted by r."""
    p, K = len(columns), len(r)
    sizes, means, scatter = np.empty(K), np.empty((K, p)), np.zeros((K, p, p))
    _means_and_squares(columns, r, sizes, means, scatter)
    if not diagonal:
        _products(columns, r, means, np.zeros((p + 3, _BLOCK)), np.zeros((K, p, p + 3)), scatter)
    return sizes, means, scatter


@kernel
def _means_and_squares(
    columns: np.ndarray, r: np.ndarray, sizes: np.ndarray, means: np.ndarray, scatter: np.ndarray
) -> None:
    """Measure from a row of each component, and again from the mean if that row is far from it."""
    (p, n), K = columns.shape, len(r)
    sums, squares = np.empty((K, p + 3)), np.empty((K, p + 3))
    for k in range(K):
        size, member = 0.0, 0
        for i in range(n):
            size += r[k, i]
        while member < n - 1 and r[k, member] * n < size:
            member += 1
        sizes[k] = size
        for j in range(p):
            means[k, j] = columns[j, member]
    for _ in range(3):
        for k in range(K):
            for j in range(p + 3):
                sums[k, j] = squares[k, j] = 0.0
        for first in range(0, n, _LONG_BLOCK):
            rows = range(np.uint64(first), np.uint64(min(n, first + _LONG_BLOCK)))
            for a in range(0, p, 4):
                b, c, d = min(a + 1, p - 1), min(a + 2, p - 1), min(a + 3, p - 1)
                for k in range(K):
                    ma, mb, mc, md = means[k, a], means[k, b], means[k, c], means[k, d]
                    sa = sb = sc = sd = qa = qb = qc = qd = 0.0
                    for i in rows:
                        za, zb = columns[a, i] - ma, columns[b, i] - mb
                        zc, zd = columns[c, i] - mc, columns[d, i] - md
                        wa, wb, wc, wd = r[k, i] * za, r[k, i] * zb, r[k, i] * zc, r[k, i] * zd
                        sa, sb, sc, sd = sa + wa, sb + wb, sc + wc, sd + wd
                        qa, qb, qc, qd = qa + wa * za, qb + wb * zb, qc + wc * zc, qd + wd * zd
                    _add_four(sums, k, a, sa, sb, sc, sd)
                    _add_four(squares, k, a, qa, qb, qc, qd)
        cancelled = False
        for k in range(K):
            for j in range(p):
                shift = sums[k, j] / sizes[k]
                means[k, j] += shift
                scatter[k, j, j] = squares[k, j] - shift * sums[k, j]
                cancelled |= scatter[k, j, j] < squares[k, j] / 25  # By over a digit.
        if not cancelled:
            return


@kernel
def _products(
    columns: np.ndarray,
    r: np.ndarray,
    means: np.ndarray,
    z: np.ndarray,
    sums: np.ndarray,
    scatter: np.ndarray,
) -> None:
    (p, n), K, weighted = columns.shape, len(r), np.empty(_BLOCK)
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
                for h in range(0, j, 4):
                    a = b = c = d = 0.0
                    for i in range(m):
                        a, b = a + weighted[i] * z[h, i], b + weighted[i] * z[h + 1, i]
                        c, d = c + weighted[i] * z[h + 2, i], d + weighted[i] * z[h + 3, i]
                    _add_four(sums[k], j, h, a, b, c, d)
                scatter[k, j, j] = total + (scatter[k, j, j] if first else 0.0)
    for k in range(K):
        for j in range(p):
            for h in range(j):
                scatter[k, j, h] = scatter[k, h, j] = sums[k, j, h]


@kernel
def _add_four(sums: np.ndarray, i: int, j: int, a: float, b: float, c: float, d: float) -> None:
    sums[i, j] += a
    sums[i, j + 1] += b
    sums[i, j + 2] += c
    sums[i, j + 3] += d
