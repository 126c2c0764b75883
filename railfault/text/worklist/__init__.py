"""The engineer's list: each open case's likely causes, and how often such diagnoses were right."""

from railfault.text.worklist.listing import worklist

__all__ = ["worklist"]
