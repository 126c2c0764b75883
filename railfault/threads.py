"""Keeping linear algebra on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On our small matrices more threads gain nothing, and on a busy computer their waiting outweighs the work."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
