"""What a user's file holds before any cutting, and the names under which its parts are looked for."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from railfault.tables import Role

_HEADERS = {
    "signal": "signal, vibration, acceleration, accel, acc, amplitude, cycles, 振动, 振动信号, 振动加速度, 加速度, "
    "缸盖振动, 信号, 幅值, 振幅 > sound, audio, value, data, 声压, 数值, 数据",
    "tachometer": "tachometer, tach, tacho, keyphasor, keyphase, pulse, trigger, tdc, 转速脉冲, 脉冲, 键相, 键相信号, "
    "上止点",
    "rpm": "rpm, engine speed, shaft speed, motor speed, rotational speed, rotating speed, speed rpm, 转速, "
    "发动机转速, 电机转速 > speed",
    "sample_rate": "sample rate, sampling rate, sample frequency, sampling frequency, scan rate, fs, sr, fs hz, "
    "sample rate hz, 采样率, 采样频率",
    "time": "time, t, time s, time ms, second, seconds, timestamp, datetime, x value, x axis, 时间, 时刻, 采样时间, "
    "采集时间 > date, 日期",
    "state": "state, states, condition, status, label, labels, class, 状态, 运行状态, 标签, 类别, 故障类型 "
    "> fault, abnormal, 工况, 故障, 是否异常 > y",
    "recording": "recording, groups, run, 记录, 记录编号, 试验编号 > file, engine, 文件, 文件名, 发动机编号",
    "cycle": "cycle, cycle id, cycle no, cycle number, 循环, 循环号, 循环编号, 循环序号, 工作循环",
}
ROLES = {role: Role(headers, by_part=True) for role, headers in _HEADERS.items()}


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
    time_unit: str = ""  # of that column, where it states one
    tachometer: np.ndarray | None = None
    unit: str = ""  # of the signal
    zero: float = 0  # of a sound file's whole numbers
    full_scale: float = 1
    rows: pd.DataFrame | None = None  # each table row's file, sheet and row, and `at` which sample or cycle it is
    own: dict[str, Any] = field(default_factory=dict)  # the user's other columns, a value per cycle

    @property
    def is_recording(self) -> bool:
        return isinstance(self.signal, np.ndarray) and self.signal.ndim == 1

    @property
    def lacks_speed(self) -> bool:
        return self.is_recording and self.rpm is None and self.tachometer is None
