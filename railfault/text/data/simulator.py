"""Simulated maintenance records of on-board ATC equipment. They are made up, and are no benchmark."""

import numpy as np
import pandas as pd

from railfault import InputError

# The paper's 24 terms, each with other wordings of ours, then five redundant ones: each always follows one of the 24.
SYNONYMS = {
    "日志中断": ["日志记录中断", "日志缺失"],
    "等级切换": ["级别切换", "降级运行"],
    "BTM紧制": ["BTM紧急制动", "BTM触发紧制"],
    "位置紧制": ["位置丢失紧制", "失位紧制"],
    "ATO紧制": ["ATO紧急制动"],
    "联锁紧制": ["联锁紧急制动"],
    "ATP-IO板状态": ["IO板灯位"],
    "OPG速度异常": ["OPG测速异常", "OPG速度跳变"],
    "雷达速度异常": ["雷达测速异常", "雷达速度跳变"],
    "SRP切换": ["SRP倒切"],
    "BTM切换": ["BTM倒切"],
    "主从系切换": ["主备系切换", "主从切换"],
    "SRP错误": ["SRP报错"],
    "LCU错误": ["LCU报错"],
    "ATO激活": ["ATO启用"],
    "空转打滑": ["轮对打滑", "空转滑行"],
    "OPG通道异常": ["OPG通道报警"],
    "雷达通道异常": ["雷达通道报警"],
    "天线强度异常": ["天线信号弱", "天线场强低"],
    "ATO通信异常": ["ATO通讯异常", "ATO通信中断"],
    "速度传感器供电故障": ["速度传感器失电"],
    "测速雷达供电故障": ["测速雷达失电"],
    "LCU供电故障": ["LCU失电"],
    "BTM供电故障": ["BTM失电"],
}
COMPANIONS = {
    "BTM紧制": "应答器丢失",
    "位置紧制": "定位丢失",
    "空转打滑": "滑行指示",
    "LCU错误": "网络告警",
    "ATO紧制": "对标不准",
}
GLOSSARY: dict[str, list[str]] = SYNONYMS | {term: [] for term in COMPANIONS.values()}

# Each failed unit: its share of the records, the parts that get replaced, and the chance of each symptom.
UNITS = {
    "ATP": (
        0.25,
        ["ATP-IO板", "ATP主控板"],
        {"ATP-IO板状态": 0.5, "主从系切换": 0.5, "日志中断": 0.4, "SRP错误": 0.3, "SRP切换": 0.3, "联锁紧制": 0.2},
    ),
    "BTM": (
        0.20,
        ["BTM主机", "BTM天线"],
        {"BTM紧制": 0.6, "BTM切换": 0.5, "位置紧制": 0.3, "BTM供电故障": 0.25, "天线强度异常": 0.2},
    ),
    "ATO": (0.15, ["ATO主板", "ATO输出板"], {"ATO紧制": 0.55, "ATO通信异常": 0.5, "ATO激活": 0.35, "等级切换": 0.2}),
    "OPG": (
        0.13,
        ["OPG传感器", "OPG电缆"],
        {"OPG速度异常": 0.6, "OPG通道异常": 0.4, "空转打滑": 0.4, "速度传感器供电故障": 0.25, "位置紧制": 0.25},
    ),
    "Radar": (
        0.10,
        ["测速雷达", "雷达电缆"],
        {"雷达速度异常": 0.6, "雷达通道异常": 0.45, "测速雷达供电故障": 0.25, "空转打滑": 0.25, "位置紧制": 0.2},
    ),
    "LCU": (
        0.07,
        ["LCU模块", "LCU电源板"],
        {"LCU错误": 0.65, "LCU供电故障": 0.35, "ATO通信异常": 0.3, "日志中断": 0.25},
    ),
    "TRU": (0.06, ["TRU电台", "TRU馈线"], {"天线强度异常": 0.65, "等级切换": 0.6, "联锁紧制": 0.3}),
    "TIU": (0.04, ["TIU接口板", "TIU继电器"], {"日志中断": 0.5, "联锁紧制": 0.5, "ATO激活": 0.4, "ATP-IO板状态": 0.25}),
}
BACKGROUND = 0.01  # the chance of any other symptom

OPENINGS = [
    "{car}车运行至{place}时",
    "司机报{car}车在{place}",
    "{car}车回厂后下载数据，",
    "行调通知{car}车",
    "日检{car}车，",
]
PLACES = ["上行区间", "下行区间", "折返线", "出段线", "站台", "试车线"]
SEEN = ["出现{}", "发生{}", "记录到{}", "显示屏提示{}", "报{}", "多次出现{}"]
CONFIRMED = ["回放数据确认{}", "复位后仍有{}"]
DENIED = ["未见{}", "无{}", "已排除{}"]
ASIDES = ["未造成晚点", "晚点两分钟", "列车退出服务", "重启后继续运营", "已通知工班", "当日有雨", "外观检查良好"]
CLOSINGS = [
    "判断为{}故障，更换后恢复正常。",
    "经检查确认{}损坏，更换备件并测试通过。",
    "原因为{}接触不良，紧固后动车试验正常。",
]


def _pick(options: list[str], rng: np.random.Generator) -> str:
    return options[rng.integers(len(options))]


def _worded(term: str, rng: np.random.Generator) -> str:
    wording = _pick(SYNONYMS[term], rng) if rng.random() < 0.3 else term
    wording += f"（{COMPANIONS[term]}）" if term in COMPANIONS else ""
    return wording.lower() if rng.random() < 0.1 else wording


def _symptoms(unit: str, negations: float, rng: np.random.Generator) -> str:
    terms = np.array(list(SYNONYMS))
    chances = np.array([UNITS[unit][2].get(term, BACKGROUND) for term in SYNONYMS])
    while not (present := rng.random(len(terms)) < chances).any():  # a fault with no symptom is never written down
        pass
    seen = rng.permutation(terms[present]).tolist()
    clauses = [_pick(SEEN, rng).format(_worded(term, rng)) for term in seen]
    if rng.random() < 0.4:
        clauses.append(_pick(CONFIRMED, rng).format(_worded(seen[0], rng)))
    if rng.random() < negations:
        clauses.append(_pick(DENIED, rng).format(_worded(_pick(terms[~present].tolist(), rng), rng)))
    clauses += rng.choice(ASIDES, size=rng.integers(3), replace=False).tolist()
    opening = _pick(OPENINGS, rng).format(car=rng.integers(1, 61), place=_pick(PLACES, rng))
    return opening + "，".join(clauses) + "。"


def simulate(seed: int = 0, records: int = 404, wrong_labels: float = 0.03, negations: float = 0.2) -> pd.DataFrame:
    """Two years of records: `date`, `text` (the symptoms), the closing `diagnosis`, `label` and `true_label`.

    A unit fails, each symptom appears independently with that unit's chance, and a writer words them. A share
    `negations` of the records also deny a symptom, and a share `wrong_labels` are filed under another unit.

    Parameters
    ----------
    seed : int
    records : int
        How many.
    wrong_labels, negations : float
        The two shares, from 0 to 1.
    """
    if records < 2 * len(UNITS) or not (0 <= wrong_labels <= 1 and 0 <= negations <= 1):
        raise InputError(f"Simulate at least {2 * len(UNITS)} records, with wrong_labels and negations from 0 to 1.")
    rng = np.random.default_rng(seed)
    names = np.array(list(UNITS))
    shares = np.array([share for share, _, _ in UNITS.values()])
    true = rng.permutation(np.searchsorted(shares.cumsum(), (np.arange(records) + 0.5) / records))
    days = np.sort(rng.integers(730, size=records))
    texts = [_symptoms(unit, negations, rng) for unit in names[true]]
    diagnoses = [_pick(CLOSINGS, rng).format(_pick(UNITS[unit][1], rng)) for unit in names[true]]
    filed = true.copy()
    wrong = rng.permutation(records)[: round(wrong_labels * records)]
    filed[wrong] = (true[wrong] + rng.integers(1, len(names), size=len(wrong))) % len(names)
    dates = pd.Timestamp("2017-01-01") + pd.to_timedelta(days, unit="D")
    return pd.DataFrame(
        {"date": dates, "text": texts, "diagnosis": diagnoses, "label": names[filed], "true_label": names[true]}
    )
