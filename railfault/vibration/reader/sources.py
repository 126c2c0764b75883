"""What a user's file holds before any cutting, and the names under which its parts are looked for."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from railfault.tables import Role

ROLES = {
    "signal": Role(
        "signal, vibration, acceleration, accel, acc, amplitude, cycles, 振动, 振动信号, 振动加速度, 加速度, 缸盖振动, "
        "信号, 幅值, 振幅 > sound, audio, value, data, x, 声压, 数值, 数据"
    ),
    "tachometer": Role(
        "tachometer, tach, tacho, keyphasor, pulse, trigger, tdc, 转速脉冲, 脉冲, 键相, 键相信号, 上止点"
    ),
    "rpm": Role("rpm, speed, engine speed, 转速, 发动机转速"),
    "sample_rate": Role("sample rate, sampling rate, sampling frequency, fs, sr, 采样率, 采样频率"),
    "time": Role("time, t, time s, time ms, seconds, timestamp, datetime, 时间, 时刻, 采样时间, 采集时间 > date, 日期"),
    "state": Role(
        "state, states, condition, status, label, labels, class, 状态, 运行状态, 标签, 类别, 故障类型 "
        "> fault, abnormal, 工况, 故障, 是否异常 > y"
    ),
    "recording": Role("recording, groups, run, 记录, 记录编号, 试验编号 > file, engine, 文件, 文件名, 发动机编号"),
    "cycle": Role("cycle, cycle id, cycle no, cycle number, 循环, 循环号, 循环编号, 循环序号, 工作循环"),
}


@dataclass
class Source:
    """One recording (a 1-D signal), or cycles (a row each, or a list of unequal ones), and what its file says of it."""

    file: str
    name: str
    signal: Any
    sheet: str = ""
    state: Any = None  # one label, or one per cycle
    rpm: Any = None  # one speed, or one per sample or per cycle
    sample_rate: float | None = None
    time_rate: float | None = None  # the sample rate that a time column implies
    tachometer: np.ndarray | None = None
    scale: tuple[float, float] = (0, 1)  # a sound file's zero and full scale
    rows: pd.DataFrame | None = None  # each table row's file, sheet and row, and `at` which sample or cycle it is
    own: dict[str, Any] = field(default_factory=dict)  # the user's other columns, a value per cycle
