"""Inspections and their samples: simulated, public and the user's own."""

from railfault.track.data.sources import Line, example, from_inspections, own, public, simulated

__all__ = ["Line", "example", "from_inspections", "own", "public", "simulated"]
