"""Simulated, public and own records."""
