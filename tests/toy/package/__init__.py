"""How worn is this wheel? The smallest study there can be."""

from functools import partial

from railfault import studies

load = partial(studies.load, "toy")
