"""From the wordings in the column of causes to classes: which say "not known yet", and which are one cause."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from railfault.language import tr
from railfault.tables import Table
from railfault.text.data.checks import normalise

OPEN = "?"  # the class of a cause that is not known yet
_MOST_NAMED = 5  # merges in a remark, and lone causes in the warnings

# Words that add nothing to a part's name in a column of causes.
_FAULT = r"(?:faults?|faulty|failures?|failed|errors?|defects?|defective|issues?|problems?|malfunctions?)"
_GENERIC = re.compile(
    rf"^(?:faulty|failed|defective|{_FAULT}(?::| (?:of|in|on|with)(?: the)?)) "
    rf"|(?<=.)[\s:(-]*(?:(?:出现|发生|本身|自身|类)?(?:故障|异常|问题|损坏|失效|不良)类?|原因|(?<![a-z]){_FAULT})\)?$"
)
_FINDING = "(?:查|分析|定位?|确[认定]|核|判|诊断|检|观察|跟[踪进]|处理|反馈|[回答]复|复现|补充?|填|录入|找到|结论|明)"
_FINDING += "[明证实查测修定断写清到出确找]?"
_SETTLED = (
    r"(?:determined|confirmed|decided|advised|investigated|analy[sz]ed|known|identified|diagnosed|checked|found"
    r"|established|recorded|specified|assigned|resolved|available|clear|sure|certain)"
)
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:具体|故障|根本)*原因|(?:root )?cause(?: is)?|still|目前|暂时?|尚|仍|还|已?返厂|未复现)*\W*(?:"
    rf"(?:[等有]?待(?!机)|等|需)\w{{0,6}}{_FINDING}中?|(?:正在|在|厂家|继续|持续|跟踪)[排调]?{_FINDING}中?"
    rf"|[排调]?{_FINDING}中|(?:未能?|无法?|没有?|不){_FINDING}|查无|不详|不清楚|不知道?|未知|无|空"
    r"|t\.?b\.?[dca]\.?|#?n[/.]a|null|unk|todo|to follow|inconclusive|no (?:root )?cause(?: found)?"
    rf"|(?:un|(?:to be|being|not(?: yet)?) ){_SETTLED}(?: yet)?|(?:pending|awaiting)(?: \w+){{0,2}}|investigating"
    r"|(?:under|in|needs|further) (?:investigation|review|analysis|progress)(?: required| needed)?"
    r"|(?:investigation|analysis) (?:pending|ongoing|required|needed)"
    r")(?:原因| cause)?(?:\W*$|\s*[(,:;]|\s+[-–—]|(?<![a-z])[-–—])"
)


def spelling(wording: str) -> str:
    """A wording without its differences of case, width, script and spacing."""
    return "".join(normalise(wording).split())


def cause_key(wording: str) -> str:
    """What the wordings of one cause share: `BTM`, `BTM故障` and `btm failure` all give `btm`."""
    return re.sub(r"\s|(?<=[^\W\d])[-_](?=\w)|(?<=[a-z]{4})s$", "", _GENERIC.sub("", normalise(wording)))


def is_placeholder(wording: str) -> bool:
    """Whether a wording only says that the cause is not known yet. 无故障, "no fault", is a finding."""
    plain = normalise(wording)
    bare = _GENERIC.sub("", plain)
    return bool(_PLACEHOLDER.match(plain) or (bare != "无" and _PLACEHOLDER.match(bare)))


def cause_classes(wordings: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Each wording's class: the user's `chosen` one, else `OPEN`, else the shortest wording of the same cause."""
    shortest: dict[str, str] = {}
    classes = {}
    for wording in sorted(wordings, key=lambda wording: (len(wording), wording)):
        name = OPEN if is_placeholder(wording) else shortest.setdefault(cause_key(wording), wording)
        name = chosen.get(spelling(wording)) or chosen.get(spelling(name)) or name
        classes[wording] = OPEN if name == "？" else name
    return classes


def remarks_on(cause_map: pd.DataFrame) -> list[str]:
    """Say which wordings count as open cases, and which as one cause."""
    remarks = []
    is_open = cause_map["class"] == OPEN
    if is_open.any():
        sentence = tr("{count:,} records whose cause is written as {wordings} are taken as open cases.")
        named = " / ".join(cause_map.cause[is_open].head(_MOST_NAMED))
        remarks.append(sentence.format(count=cause_map.records[is_open].sum(), wordings=named))
    groups = cause_map[~is_open].groupby("class").cause.agg(list)
    merged = [" = ".join(group[:_MOST_NAMED]) for group in groups if len(group) > 1]
    if merged:
        sentence = tr("Different wordings are taken as one cause: {wordings}. All are in causes.csv.")
        remarks.append(sentence.format(wordings="; ".join(merged[:_MOST_NAMED])))
    return remarks


def name_lone_causes(table: Table, labels: pd.Series) -> None:
    """Where nearly all causes recur, one that does not may be a slip of the hand."""
    counts = labels.value_counts()
    lone = counts.index[counts == 1]
    if len(lone) <= min(_MOST_NAMED, counts.sum() / 20):
        table.name_cells(labels.isin(lone), "label", tr("is the cause of no other record. Check its spelling."))
