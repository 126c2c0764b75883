"""The user's files."""

from railfault.track.reader.readings import read

__all__ = ["read"]
