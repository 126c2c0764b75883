"""The list to act on, the work sites, and how far to trust them."""

from railfault.track.worklist.decision import worklist
from railfault.track.worklist.ranking import rank_segments
from railfault.track.worklist.sites import work_sites

__all__ = ["rank_segments", "work_sites", "worklist"]
