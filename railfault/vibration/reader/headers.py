"""What headers and preambles say: the role of a column or variable, its unit, and the rate and the speed."""

import re

from railfault.tables import Role, fold, header_key, values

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


def _factors(units: dict[float, str]) -> dict[str, float]:
    return {name: factor for factor, names in units.items() for name in names.split()}


SECONDS = _factors(
    {
        1: "s sec secs second seconds 秒",
        1e-3: "ms msec millisecond milliseconds 毫秒",
        1e-6: "us μs usec microsecond microseconds 微秒",
        1e-9: "ns nsec nanosecond nanoseconds 纳秒",
        60: "min minute minutes 分钟",
    }
)
HERTZ = _factors({1: "hz s/s sa/s sps", 1e3: "khz ks/s ksa/s ksps k", 1e6: "mhz ms/s msa/s", 1e9: "gs/s gsa/s"})
RPM = _factors({1: "rpm r/min rev/min 1/min min-1 转/分 转/分钟", 60: "hz rps r/s rev/s 1/s", 9.5492966: "rad/s"})
NOT_RPM = {"km/h", "kmh", "kph", "km/hr", "mph", "m/s", "mm/s", "m/min", "kn", "knots", "%", "公里/小时", "千米/时"}
AMPLITUDES = (
    _factors({1: "v volt volts", 1e-3: "mv", 1e-6: "uv μv"}),
    _factors({1: "m/s2 m/s^2 m/ss", 1e-3: "mm/s2 mm/s^2", 9.80665: "g", 9.80665e-3: "mg"}),
)
INTERVAL = Role(
    "sample interval, sampling interval, sample period, sampling period, delta x, delta t, dt, increment, xincr, "
    "x increment, tinterval, 采样间隔, 采样周期"
)
RPM_IN_NAME = re.compile(r"(?i)(\d{2,5})[ _-]?(?:rpm|r[_/-]?min|转)")
_SETTING = re.compile(r"([^\W\d][^\d\t:=,;]*)[\s:=]*(\d[\d.,]*(?:e[-+]?\d+)?)(?=\s*([^\s\d:=,;]*)\s*([:=]?))")


def bare(unit: str) -> str:
    return fold(unit).strip("()[] ").replace(" ", "")


def conversion(unit: str, to: str) -> float:
    """The factor from one unit of amplitude to another, or 1 where they are not of one kind."""
    return next((kind[unit] / kind[to] for kind in AMPLITUDES if unit in kind and to in kind), 1)


def stated(preamble: list[list[str]], decimal: str | None) -> tuple[float | None, float | None]:
    """The sample rate and the speed in lines such as `Sample rate: 25.6 kHz` or `Delta_X, 0.0005`."""
    rate = rpm = None
    for line in (fold("\t".join(row))[:300] for row in preamble):
        for name, figure, after, is_next_name in _SETTING.findall(line):
            unit = bare(values.unit_in(name) if is_next_name or not after else after)
            try:
                value = values.number(figure.rstrip(".,"), decimal or ".")
            except ValueError:
                continue
            keys = [header_key(name.strip()), header_key(name.strip().removesuffix(unit))]
            if ROLES["sample_rate"].candidates(keys) and value:
                rate = rate or value * HERTZ.get(unit, 1)
            elif INTERVAL.candidates(keys) and 0 < value * SECONDS.get(unit, 1) < 1:  # 1 stands for "not timed"
                rate = rate or 1 / (value * SECONDS.get(unit, 1))
            elif ROLES["rpm"].candidates(keys) and unit not in NOT_RPM and (unit in RPM or keys[0] != "speed"):
                rpm = rpm or value * RPM.get(unit, 1)
        if named := RPM_IN_NAME.search(line.split("\t")[0]):
            rpm = rpm or float(named[1])
    return rate, rpm
