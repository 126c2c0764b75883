"""The paper's CNN+LSTM: the model, and its layers as TensorFlow operations."""

from railfault.forecast.paper.network import CnnLstm, windows

paper_model = CnnLstm

__all__ = ["CnnLstm", "paper_model", "windows"]
