"""The lists to act on."""
