"""Data-driven railway fault methods: text, track, multifault, vibration and forecast."""

import importlib
from typing import Any

__version__ = "0.3.0"


class InputError(ValueError):
    """A problem with the user's data or settings. The message says what to change."""

    def _render_traceback_(self) -> list[str]:
        """A notebook shows the message alone, since the fault is not in the code."""
        return [str(self)]


def __getattr__(name: str) -> Any:
    """`load` and `load_results` are imported on first use, so that the command starts quickly."""
    homes = {"load": ("studies", "public_task"), "load_results": ("sweep.results", "load_results")}
    if name not in homes:
        raise AttributeError(f"module 'railfault' has no attribute {name!r}")
    module, function = homes[name]
    return getattr(importlib.import_module(f"railfault.{module}"), function)
