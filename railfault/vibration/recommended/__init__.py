"""Our model: a cycle's `views`, their `judges`, a `panel` of judges for each of the operating `points`."""

from railfault.vibration.recommended.monitor import CycleMonitor, recommended_model

__all__ = ["CycleMonitor", "recommended_model"]
