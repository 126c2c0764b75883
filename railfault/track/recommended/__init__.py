"""Our model: each segment's trend, corrected on the outcomes."""

from railfault.track.recommended.risk import TrendRisk, recommended_model

__all__ = ["TrendRisk", "recommended_model"]
