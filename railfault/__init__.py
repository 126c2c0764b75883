"""Data-driven railway fault methods: text, track, multifault, vibration and forecast."""


class InputError(ValueError):
    """A problem with the user's data or settings. The message says what to change."""
