"""Which stretches of a record deny a symptom.

A negation denies a fault (未脱机, "no leak"), but reports one when it negates what should happen (无法启动, "does not
open"). The word lists below tell the two apart, and the past records settle the words that the lists lack. As in
NegEx, a denial then reaches from its cue to the edge of the clause, or to the nearest other symptom.
"""

import re
from collections import Counter
from itertools import pairwise

from railfault.text.data.checks import HAN, LATIN, normalise

SAMPLE = 300_000  # characters of past records from which their habits are learnt
REACH = 60  # characters on each side of a cue


def _any_of(chinese: str, english: str) -> str:
    """A pattern for any of these words, which are patterns themselves. In English, _ stands for a space."""
    latin = "|".join(english.split()).replace("_", r"\s+")
    return rf"(?:{'|'.join(chinese.split())}|(?<![a-z])(?:{latin})(?![a-z]))"


# What is wrong: negated, it is a denial.
_ANY_FAULT = _any_of(
    "故障 异常 问题 报警 告警 报错 错误 缺陷 异状 毛病",
    r"faults? faulty errors? failures? fail(?:s|ed|ing)? alarms? warnings? defects? defective problems? issues? "
    r"abnormal\w* anomal\w+ malfunction\w* trouble wrong",
)
_FAULT = _any_of(
    "丢失 损坏 破损 损伤 松动 松脱 脱落 脱机 死机 断裂 断开 断线 中断 裂纹 开裂 泄漏 泄露 渗漏 "
    "[漏渗][油水气风电液] 异响 异音 异味 噪音 卡滞 卡死 卡阻 过热 超温 烧[损毁蚀] 冒烟 变形 磨损 短路 跳闸 黑屏 "
    "花屏 抖动 打滑 失效 超时 超限",
    r"damaged? leak\w* loose lost loss broken? crack\w* stuck jam\w* nois[ey]s? smok\w+ overheat\w* worn tripp\w+ "
    r"crash\w* froze\w* freez\w+ offline blank black dark dead missing burn\w* "
    r"vibrat\w+ slip\w* timeouts?",
)
# What should happen, or be there: negated, it is a symptom.
_FUNCTION = _any_of(
    "[效力电声码](?![台机池缆容阻气路磁]) 反应 响应 应答(?!器) 显示 输出 输入 信号 动作 反馈 [供通上得]电 "
    "[电气风油水]压 电[源流] 压力 "
    "动力 助力 牵引 制动 缓解 通[信讯] 连接 数据 报文 心跳 画面 图像 声音 广播 网[络压] 制[冷热] [冷暖热出]风 "
    "照明 背光 定位 速度 位置 启动 工作 运[转行] 打开 开[启门] 关[闭门] [锁闭][闭合] 到位 收到 接收 建立 恢复 "
    "切换 激活 点?亮 [升降]弓 [停对]准 能 正常 解决 处理 修复 消除 改善 钥匙",
    r"respon\w+ react\w+ repl\w+ power voltage current pressure signal output input display picture image video sound "
    r"audio lights? backlight data telegrams? heartbeat feedback comms? communicat\w+ connect\w* link contact network "
    r"traction brakes? braking air\w* flow cool\w* heat(?:ing)? move\w* moving speed position reading charg\w+ "
    r"start\w* open\w* clos\w+ releas\w+ work\w* operat\w+ function\w* effect supply longer ok normal",
)
# Cues. "Not seen" denies whatever follows; "no" does unless that is a function; "not" only if it is a fault.
_NOT_SEEN = _any_of(
    "(?:未|没有?|不曾|未曾)再?(?:见|发现|出现|发生|报(?![文站警错])|提示|存在) [未不无]伴[随有]? "
    "不存在 不是 并非 非(?=[a-z]) 已?排除了?(?!故障|后)",
    "no_(?:signs?|evidence|traces?)_of free_of ruled_out(?=_[a-z]) denie[sd](?=_[a-z]) rather_than "
    r"(?:not|\w+n['’]t)_(?:an?|any|show|see|find|report)",
)
_NO = _any_of("无(?![法线人论意缝刷源]|故(?!障)) 没有", r"no(?![.:#]|\s*\d) without neither nothing")
_NOT = _any_of("未 没 不 非", r"not never \w+n['’]t")
_FINE = _any_of(
    "正常 良好 完好 无误 无恙 无关 合格 达标 符合(?:要求|标准) (?:自检|测试|试验)通过 "
    r"(?<!故障)(?<!问题)(?:已|可以?)排除(?!\w)",
    r"ok okay fine normal(?:ly)? good healthy intact ruled_out unaffected passed working works correctly properly "
    r"satisfactory serviceable nff in_order as_expected within_(?:limits|spec\w*|tolerance|range)",
)
# At the end of a clause, these deny the symptom before them. After a part or a function, they report its absence.
_ABSENT = _any_of(
    "(?:现象|情况)?[均都并]?(?:(?:未|没有?)(?:见|发现|出现|发生)|不存在|没有)",
    r"absent (?:not|\w+n['’]t)_(?:present|seen|observed|found|detected|reported|evident)",
)
_NONE = _any_of("无 没有 否", "no none nil")
_STOP = r"[,;!?。\n]|\.(?!\d)|\s[-–—/]\s(?!ok|no)|" + _any_of(
    "但 而 且 却 只有 仅 随后 然后", "but however although though yet while when because whereas except only then"
)
_AT_END = rf"(?=\s*(?:{_STOP}|$))"

CUE = re.compile(
    rf"(?=[无没未不非已可排正良完合达符现情均都并否自测试:]|(?<![a-z])[a-z])"
    rf"(?:(?P<fine>{_FINE}|:\s*{_NONE}{_AT_END})|(?P<absent>{_ABSENT}{_AT_END})"
    rf"|(?P<not_seen>{_NOT_SEEN})|(?P<no>{_NO})|(?P<not>{_NOT}))"
)
ANY_CUE = re.compile(  # a quick test that every cue passes
    r"[无没未不非排否]|正常|[良完]好|合格|达标|符合|通过|n['’]t\b|(?<![a-z])(?:n[oeif]|with[io]|free|ruled|ok|fine|good"
    r"|healthy|intact|unaf|passed|work|correctly|properly|satisf|servicea|order|expected|absent|denie|rather)"
)
STOP = re.compile(_STOP)
FAULT = re.compile(f"{_ANY_FAULT}|{_FAULT}")
# A function's name may only begin that of a fault, as in 牵引电机故障 or "brake pipe leak".
_ENDS_AS_FAULT = (
    rf"(?<![反响]应)(?:(?![报并后导致])[{HAN}]){{0,4}}(?:\s+(?!(?:to|at|in|on|and|with|after|from|due)\b)[a-z]+){{0,2}}"
    rf"\s*(?:{_ANY_FAULT}|中断|丢失|泄漏|漏|失效|超时|leak|loss)"
)
FUNCTION = re.compile(rf"{_FUNCTION}(?!{_ENDS_AS_FAULT})")
FILLER = re.compile(r"(?:\s|任何|明显|其[他它]|有|再|\b(?:any|an?|the|other|obvious|visible|been|be|go|get|become)\b)*")
LIST_GOES_ON = re.compile(r"\s*(?:[、(/或和及与]|(?:n?or)\b)")
WHERE_DENIED = re.compile(r"(?:\s+(?:found|seen))?\s+(?:with|in|on|at|from|to)\b")
CHECKED = re.compile(_any_of("检查 检测 测试 测量 查看 排查 试验", "check(?:ed)? tested inspected measured examined"))
# "Normal" is no denial in 无法正常关闭, 重启后正常, 正常行驶时 or "OK after a reset".
UNWELL_BEFORE = re.compile(
    _any_of(
        "(?:不|非|未|无法|没法|没有|难以|是否|影响)[^\\s、]{0,3}$ 恢复 后 才 有时 时而",
        r"(?:not|no|never|cannot|unable|fail\w*_to|stop\w*|quit|\w+n['’]t)(?:_\w+){0,3}\s*$ after back now again "
        "returned restored sometimes barely",
    )
)
UNWELL_AFTER = re.compile(rf"[{HAN}]{{0,4}}(?:时|中|下|期间|过程)|\s+(?:after|again|now|until)\b")
ENDS_IN_PART = re.compile(r"(?:更换|检查|重启|复位)(?!后)[^后]{2,6}$|\b(?:the|replaced|checked|reset)\s+\w+\s*$")
WHERE_OR_WHEN = re.compile(r"\s(?:at|in|on|near|during|after|before)(?:\s+\w+){1,3}\s*$")
LINKING_VERB = re.compile(r"(?:\s+(?:is|are|was|were|has|have|had|did|does|shows?|showed|seems?|looks?))+\s*$")
ADJECTIVE = re.compile(r"\s+(?!(?:and|with|on|at|in|no)\b)[a-z]")
NEGATED_FUNCTION = re.compile(rf"(?:无法|不能|{_NO}|{_NOT})\s*(?:{_FUNCTION}|[{HAN}]{{1,2}})")
SPACE_AS_COMMA = re.compile(rf"[{HAN}]{{2}}\s+(?={LATIN}|[{HAN}]{{2}})")
LONGEST_SUBJECT = re.compile(rf"(?:\W*+(?:[{HAN}]{{1,2}}+|(?<!{LATIN}){LATIN}++)){{0,6}}\W*$")  # six words
UNIT = re.compile(rf"(?=([{HAN}]{{2}}))|({LATIN}+)")  # an overlapping pair of Chinese characters, or a word


def _units(text: str) -> list[str]:
    return [chinese or word for chinese, word in UNIT.findall(text)]


def _ends_in_symptom(clause: str, final: str) -> bool:
    """Whether a clause's last word may be a symptom, and is no number, part (更换BTM) or function."""
    latin_in_chinese = final.isascii() and not clause.isascii()
    return final.isalpha() and not (latin_in_chinese or ENDS_IN_PART.search(clause) or FUNCTION.fullmatch(final))


class Negation:
    """Finds denials, knowing the habits of the past `texts`.

    `symptoms` are the words that mostly end a clause with no negation in it, as 冲标 does, and `endings` the last two
    units of such clauses. `never_affirmed` are the words that mostly follow a negation, as where 无蜂鸣 is the fault.
    """

    def __init__(self, texts: list[str]) -> None:
        step = 1 + sum(map(len, texts)) // SAMPLE
        clauses = Counter(STOP.split("\n".join(normalise(text[:SAMPLE]) for text in texts[::step])))
        anywhere: Counter[str] = Counter()
        last: Counter[str] = Counter()
        negated: Counter[str] = Counter()
        self.endings: set[tuple[str, ...]] = set()
        for clause in clauses:  # each wording once, so that one stock phrase does not make a habit
            anywhere.update(_units(clause))
            cues = list(CUE.finditer(clause)) if ANY_CUE.search(clause) else []
            core = WHERE_OR_WHEN.sub("", clause)
            ending = tuple(_units(core[-REACH:])[-2:])
            if ending and not cues and _ends_in_symptom(core, ending[-1]):
                last[ending[-1]] += 1
                self.endings.add(ending)
            for cue in cues:
                if cue.lastgroup in ("no", "not"):
                    negated.update(_units(clause[cue.end() : cue.end() + REACH])[:1])
        self.symptoms = {unit for unit, count in last.items() if 2 * count >= anywhere[unit]}
        self.symptoms -= {unit for unit, count in negated.items() if count > 3 * last[unit]}
        self.never_affirmed = {unit for unit, count in negated.items() if count > 0.75 * anywhere[unit]}

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where each denial in a normalised text starts and stops."""
        if not ANY_CUE.search(text):
            return []
        stops = [(0, 0), *(stop.span() for stop in STOP.finditer(text)), (len(text), len(text))]
        found = []
        previous = 0
        for (_, first), (last, _) in pairwise(stops):
            for cue in CUE.finditer(text, first, last):
                before = text[max(first, cue.start() - REACH) : cue.start()]
                after = text[cue.end() : min(last, cue.end() + REACH)]
                if self._denies(cue, before, after):
                    start = cue.start() - self._subject(cue, before)
                    if start == first and self._only_checks(text[previous:first]) and len(before.strip()) < 3:
                        start = previous  # 检查BTM，无异常
                    found.append((start, cue.end() + self._object(cue, before, after)))
            previous = first
        return found

    def affirmed(self, text: str) -> str:
        """A text, normalised and without its denials."""
        text = normalise(text)
        edges = [0, *(edge for span in self.spans(text) for edge in span), len(text)]
        return " ".join(text[start:stop] for start, stop in zip(edges[::2], edges[1::2]))

    def _denies(self, cue: re.Match[str], before: str, after: str) -> bool:
        if cue.lastgroup == "fine":
            qualifies = cue[0] != "ok" and cue[0].isascii() and ADJECTIVE.match(after)  # "normal running"
            return not (UNWELL_BEFORE.search(before) or UNWELL_AFTER.match(after) or qualifies)
        if cue.lastgroup == "absent":
            subject = LINKING_VERB.sub("", before).rstrip()
            return len(subject) in self._symptom_ends(subject)
        negated = after[FILLER.match(after).end() :]  # type: ignore[union-attr]
        units = _units(negated)
        head = "".join(units[:1])
        if FAULT.match(negated) or (cue.lastgroup != "not" and not self.endings.isdisjoint(pairwise(units[:4]))):
            return True
        if not head or FUNCTION.match(negated):
            return False
        if cue.lastgroup == "not_seen":
            return True
        if cue.lastgroup == "not":
            return head in self.symptoms and negated.startswith(head)
        if FAULT.search(negated):
            return True
        return head not in self.never_affirmed and not any(map(FUNCTION.fullmatch, [*units[1:2], units[-1]]))

    def _symptom_ends(self, text: str) -> list[int]:
        """Where each word that names a symptom ends."""
        ends = {fault.end() for fault in FAULT.finditer(text)}
        for unit in UNIT.finditer(text):
            if (unit[1] or unit[2]) in self.symptoms:
                ends.add(unit.end(unit.lastindex or 0))
        return sorted(ends)

    def _subject(self, cue: re.Match[str], before: str) -> int:
        """How many characters before the cue are denied: back to the last symptom that stands on its own."""
        if cue[0].startswith(":"):  # BTM故障：无
            return len(before)
        if cue.lastgroup != "fine" and re.search(r"\b(?:and|with|there \w+)\s*$", before):
            return 0
        ends = self._symptom_ends(before) + [other.end() for other in NEGATED_FUNCTION.finditer(before)]
        subject = LINKING_VERB.sub("", before)
        if cue.lastgroup in ("fine", "absent") or subject != before:  # something must be named, as in "antenna OK"
            ends = [end for end in ends if _units(subject[end:])]
        ends += [space.end() for space in SPACE_AS_COMMA.finditer(subject.rstrip())]
        ends.append(LONGEST_SUBJECT.search(subject).start())  # type: ignore[union-attr]
        return len(before) - max(ends)

    def _object(self, cue: re.Match[str], before: str, after: str) -> int:
        """How many characters after the cue are denied: up to the first symptom, or the last of a list of them."""
        if cue.lastgroup in ("fine", "absent"):
            return 0
        ends = self._symptom_ends(after)
        if cue.lastgroup == "not" and len(ends) == 1 and not before.strip():  # 未丢失应答器
            return len(after)
        for end in ends:
            rest = after[end:]
            goes_on = FAULT.match(rest.lstrip()) or LIST_GOES_ON.match(rest)
            names_place = end == ends[-1] and WHERE_DENIED.match(rest)  # "no leak in the brake pipe"
            new_subject = before.strip() and re.match(rf"\s*、\s*{LATIN}", rest)  # BTM无故障、DMI黑屏
            if new_subject or not (goes_on or names_place):
                return end
        return len(after)

    def _only_checks(self, clause: str) -> bool:
        return bool(CHECKED.search(clause)) and not FAULT.search(clause) and "发现" not in clause
