"""Share large jobs between the processor's cores. NUMBA_NUM_THREADS=1 turns this off."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any

import numba

# Containers often show many cores while granting one, so a few threads are the most we start.
THREADS = min(4, numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
_WORK_WORTH_A_THREAD = 1e6
_in_use = threading.Lock()


def over_rows(kernel: Callable[..., Any], n: int, work: float, *arguments: Any) -> None:
    """Call `kernel(*arguments, start, stop)` on parts of range(n); it must release the GIL.

    `work` is the rough number of arithmetic steps in the whole job. Nested jobs are not split.
    """
    if THREADS == 1 or n < 2 or work < _WORK_WORTH_A_THREAD or not _in_use.acquire(blocking=False):
        kernel(*arguments, 0, n)
        return
    try:
        count = min(THREADS, n)
        first, *others = pairwise(n * part // count for part in range(count + 1))
        jobs = [_pool(os.getpid()).submit(kernel, *arguments, *part) for part in others]
        kernel(*arguments, *first)
        for job in jobs:
            job.result()
    finally:
        _in_use.release()


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(THREADS - 1)
