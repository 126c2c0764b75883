"""Splits and errors."""
