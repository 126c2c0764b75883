"""Assignments handed out with release 0.1.0 import `hydraulic` from here."""

from railfault.multifault.data import hydraulic

__all__ = ["hydraulic"]
