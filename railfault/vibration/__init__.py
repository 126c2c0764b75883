"""Is this engine cycle abnormal? Dual-tree wavelet packets and a maximum-margin hypersphere, and what beats them."""

from railfault.vibration.data.sets import banana, engine_sound, example, load, load_new
from railfault.vibration.data.simulator import simulate
from railfault.vibration.evaluation.adbench import adbench_scores
from railfault.vibration.evaluation.backtest import backtest, speeds, unseen_speeds
from railfault.vibration.paper.detector import PacketSphere, Tuned, feasible_K, full_grid, paper_model
from railfault.vibration.paper.shrinkage import sure_block
from railfault.vibration.paper.sphere import MarginSphere, Svdd, max_feasible_K, max_feasible_nu
from railfault.vibration.paper.wavelets import band_edges, band_energies, inverse_packets, packets
from railfault.vibration.peers import level_alarm, peers
from railfault.vibration.reader import read
from railfault.vibration.reader.cycles import cut_cycles, resample_cycles, tachometer_marks
from railfault.vibration.recommended.monitor import CycleMonitor, recommended_model
from railfault.vibration.worklist import CHINESE, alarm_list, by_recording, untrained_speeds

__all__ = [
    "CHINESE",
    "CycleMonitor",
    "MarginSphere",
    "PacketSphere",
    "Svdd",
    "Tuned",
    "adbench_scores",
    "alarm_list",
    "backtest",
    "banana",
    "band_edges",
    "band_energies",
    "by_recording",
    "cut_cycles",
    "engine_sound",
    "example",
    "feasible_K",
    "full_grid",
    "inverse_packets",
    "level_alarm",
    "load",
    "load_new",
    "max_feasible_K",
    "max_feasible_nu",
    "packets",
    "paper_model",
    "peers",
    "read",
    "recommended_model",
    "resample_cycles",
    "simulate",
    "speeds",
    "sure_block",
    "tachometer_marks",
    "unseen_speeds",
    "untrained_speeds",
]  # fmt: skip
