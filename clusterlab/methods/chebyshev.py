"""Apply a Chebyshev polynomial of a sparse matrix to many vectors at once."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from scipy import sparse

from clusterlab.methods.threads import over_rows

LANES = 8  # This many floats fill a cache line, and cost no more to fetch than one.


def damp(A: sparse.csr_array, V: np.ndarray, low: float, high: float, degree: int) -> np.ndarray:
    """Multiply V in place by a polynomial of A that is small from low to high, and large below.

    V has a multiple of `LANES` columns. The polynomial is of the fourth kind: it keeps falling
    beyond `low`, so an eigenvalue right at `low` still gains on those above it.
    """
    starts, columns = A.indptr.astype(np.uint64), A.indices.astype(np.uint32)
    entries, offset = -4 / (high - low) * A.data, 2 * (high + low) / (high - low)

    def run(start: int, stop: int) -> None:
        room = np.empty((2 * len(V) + 1) * LANES)  # Each row is to start on a cache line.
        x, y = room[-room.ctypes.data % 64 // 8 :][: len(room) - LANES].reshape(2, -1, LANES)
        for some in np.hsplit(V, V.shape[1] // LANES)[start:stop]:
            x[:] = some
            np.negative(x, out=y)
            some[:] = _recur(starts, columns, entries, offset, degree, x, y)

    over_rows(run, V.shape[1] // LANES, degree * A.nnz)
    return V


@njit(cache=True, nogil=True)
def _recur(
    starts: np.ndarray,
    columns: np.ndarray,
    entries: np.ndarray,
    offset: float,
    degree: int,
    x: np.ndarray,
    y: np.ndarray,
) -> np.ndarray:
    """Repeat x, y = (M + offset) x - y, x, for the sparse matrix M with these entries."""
    for _ in range(degree):
        for i in range(len(x)):
            _add_row(y, i, -2.0, y, i)
            _add_row(y, i, offset, x, i)
            for entry in range(starts[i], starts[i + 1]):
                _add_row(y, i, entries[entry], x, columns[entry])
        x, y = y, x
    return x


def _row_addition(typing: Any, y: Any, i: Any, factor: Any, x: Any, j: Any) -> Any:
    """y[i] += factor * x[j] as one vector operation. Numba's own loop takes three times as long."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = ir.VectorType(ir.DoubleType(), LANES)

        def address(array: Any, index: Any) -> Any:
            data = context.make_array(y)(context, builder, array).data
            return builder.gep(builder.bitcast(data, row.as_pointer()), [index])

        target, source, factors = address(*arguments[:2]), address(*arguments[3:]), row(None)
        for lane in range(LANES):
            factors = builder.insert_element(factors, arguments[2], ir.IntType(32)(lane))
        product = builder.fmul(factors, builder.load(source, align=8), flags=["contract"])
        total = builder.fadd(builder.load(target, align=8), product, flags=["contract"])
        builder.store(total, target, align=8)

    return types.void(y, types.int64, types.float64, x, types.int64), build


_add_row: Any = intrinsic(_row_addition)
