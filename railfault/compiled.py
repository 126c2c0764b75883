"""The one way that hot loops are compiled."""

from functools import partial

import numba

# The cache goes beside the source or, where that folder is read-only, into the user's cache folder.
# Releasing the GIL lets threads share the work, and lets a kernel notice that its command has died.
jit = partial(numba.njit, cache=True, nogil=True)
