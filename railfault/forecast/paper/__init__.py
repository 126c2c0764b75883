"""The paper's CNN+LSTM: the model, and its layers as TensorFlow operations."""

from railfault.forecast.paper.network import CnnLstm, windows

__all__ = ["CnnLstm", "windows"]
