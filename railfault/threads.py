"""Sharing work between threads, and keeping linear algebra on one."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On our small matrices more threads gain nothing, and on a busy computer their waiting outweighs the work."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


def in_threads(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """`work` on each item, in order, on as many threads as NUMBA_NUM_THREADS allows, or else one for each core."""
    from joblib import cpu_count

    threads = min(int(os.environ.get("NUMBA_NUM_THREADS") or cpu_count()), len(items)) if len(items) > 1 else 1
    if threads <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
