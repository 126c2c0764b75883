"""The backtest, its scores, and the paper's own protocol."""
