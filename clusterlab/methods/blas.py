"""Keep BLAS to one thread in loops of small products, where its threads stall on busy cores."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # Finding them takes milliseconds.


def one_thread() -> AbstractContextManager:
    return _libraries().limit(limits=1, user_api="blas")
