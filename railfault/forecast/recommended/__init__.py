"""The recommended forecaster: wild periods left out, a restart at each level shift, and an average of smoothers."""

from railfault.forecast.recommended.smoothers import SmootherAverage

recommended_model = SmootherAverage

__all__ = ["SmootherAverage", "recommended_model"]
