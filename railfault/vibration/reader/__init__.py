"""From a user's recordings to cycles of equal length."""

from railfault.vibration.reader.recordings import read

__all__ = ["read"]
