"""From a cell's text to a number, a mileage, a yes or no, or a date. Each raises ValueError with the reason."""

import calendar
import datetime as dt
import math
import re
import unicodedata

from railfault.language import N_, tr

_BLANK = {*"- -- — —— / ? na n/a nan null none nat 无 空 缺 缺失 未测".split(), ""}  # noqa: SIM905
_YES = {"1", "1.0", "y", "yes", "true", "t", "x", "是", "有", "√", "✓", "✔"}
_NO = {"0", "0.0", "n", "no", "false", "f", "否", "无", "×", "✗", "-", ""}
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DIGITS = str.maketrans("〇零一二两三四五六七八九", "001223456789")
_NUMERAL = "[〇零一二两三四五六七八九十]"
_PART_OF_DAY = "凌晨|[清早]晨|早上?|[上中下]午|傍晚|晚[上间]?|深夜|半夜|夜[里间]?"
_CLOCK = (
    rf"\d{{1,2}}[:：]\d{{1,2}}[\d:：.,分秒]*|(?:\d{{1,2}}|{_NUMERAL}{{1,3}})\s*[时点時點](?:[\d.分秒半整钟\s]|{_NUMERAL})*"
    r"|\s\d{1,2}\s*[ap]m"
)
# The time of day at the end of a date
TIME = (
    rf"(?i)[\sT]*(?:(?:{_PART_OF_DAY})?\s*(?:{_CLOCK})\s*(?:[ap]\.?m\.?|{_PART_OF_DAY})?|{_PART_OF_DAY})"
    r"\s*(?:左右|许|z|utc|[-+]\d\d:?\d\d)?$"
)
# What a cell looks like, for telling data from headers: a number, or a date or time
NUMBER = r"[-+−－]?[.,]?[0-9０-９][0-9０-９.,．]*(?:e[-+]?\d+)?|[-+]?(?:nan|inf)"
STAMP = r"\d{1,4}[-/:年]\d{1,2}(?:[-/:.,月日\d\sT+z]|[ap]m)*|\d{1,2}[- ]?[a-z]{3}[- ]?\d{2,4}"
_UNIT = re.compile(r"[(\[【]\s*([^()\[\]【】]*?)\s*[)\]】]\s*$|[\s_/,]((?:[a-zμ]+/)?[a-zμ]+[23]?)\s*$")
EITHER_MARK = N_('could be a decimal or thousands. Give the decimal mark: "data.decimal=," or data.decimal=.')


class AmbiguousDate(ValueError):
    """A date whose day and month could be either way round."""


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("−", "-").strip().lstrip("'")


def is_blank(text: str) -> bool:
    """Whether a cell that should hold a number or a date says that there is none. Excel's errors say so."""
    text = _plain(text)
    return text in _BLANK or bool(re.fullmatch(r"#[a-z/0]+[!?]?", text))


def unit_in(header: str) -> str:
    """What may be a header's unit: the end of `time (ms)`, `time/ms` or `time_ms`."""
    found = _UNIT.search(_plain(header))
    return found[1] or found[2] or "" if found else ""


def number(text: str, decimal: str | None) -> float:
    """`decimal` is the file's decimal mark, needed only for a value such as 1,234."""
    if is_blank(text):
        return math.nan
    text = re.sub(r"(?<=\d)[ '](?=\d{3}\b)", "", _plain(text))
    text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text):
        if decimal is None and "," in text:
            raise ValueError(tr(EITHER_MARK))
        text = text.replace("." if decimal == "," else ",", "")
    elif re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text):
        text = text.replace(",", "")
    elif re.fullmatch(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?", text):
        text = text.replace(".", "")
    text = text.replace(",", ".")
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", text) or math.isinf(float(text)):
        raise ValueError(tr("is not a number"))
    return float(text)


def is_number(text: str) -> bool:
    if text.removeprefix("-").replace(".", "", 1).isdecimal():
        return True
    try:
        return not math.isnan(number(text, "."))
    except ValueError:
        return False


def kilometres(text: str, decimal: str | None) -> float:
    """A mileage in km, from `K12+400` or from a plain number."""
    if post := re.fullmatch(r"[a-z]{0,4}\s*(\d+)\s*\+\s*(\d+(?:[.,]\d+)?)", _plain(text)):
        return int(post[1]) + float(post[2].replace(",", ".")) / 1000
    return number(re.sub(r"^km?\s*|\s*km$", "", _plain(text)), decimal)


def flag(text: str) -> bool:
    if (word := _plain(text)) not in _YES | _NO:
        raise ValueError(tr("is neither yes nor no"))
    return word in _YES


def is_flag(text: str) -> bool:
    return _plain(text) in _YES | _NO


def with_digits(text: str) -> str:
    """Text with its Chinese numerals in digits: 二〇一七年十二月 is 2017年12月."""

    def digits(numeral: re.Match[str]) -> str:
        tens, ten, units = numeral[0].translate(_DIGITS).partition("十")
        return (tens or "1") + (units or "0") if ten else tens

    return re.sub(f"{_NUMERAL}+(?=[年月日号时点時點分秒])|(?<=[点點]){_NUMERAL}+", digits, text)


def month_number(text: str) -> int | None:
    """The month that `5`, `5月`, `五月份`, `May` or `Sept.` names without a year."""
    word = re.sub(r"\s*月份?$|\.$", "", _plain(text))
    word = with_digits(word + "月")[:-1]
    if word.isdecimal():
        return int(word) if len(word) < 3 and 1 <= int(word) <= 12 else None
    return next((i + 1 for i, name in enumerate(_MONTHS) if len(word) >= 3 and name.startswith(word)), None)


def is_date(text: str) -> bool:
    """Whether the text is a date, with or without a time, even one whose day and month could be either way round."""
    try:
        return day(re.sub(TIME, "", text)) is not None
    except ValueError as problem:
        return isinstance(problem, AmbiguousDate)


def day_first(text: str) -> bool | None:
    """What a date that ends in its year shows about the order of day and month, if anything."""
    if parts := re.fullmatch(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d\d)", _plain(text)):
        if int(parts[1]) > 12 >= int(parts[2]) and len(parts[3]) == 4:  # 17/5/24 could also start with its year
            return True
        if int(parts[2]) > 12 >= int(parts[1]):
            return False
    return None


def day(text: str, dayfirst: bool | None = None) -> dt.datetime | None:
    """A date without its time of day, in any usual spelling. A month alone is its first day."""
    if is_blank(text):
        return None
    text = re.sub(r"\(?(?:星期|周)\w\)?|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b,?", "", _plain(text)).strip()
    text = with_digits(text)
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):  # Excel counts days
        return dt.datetime(1899, 12, 30) + dt.timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    year, month, date = _parts(text, dayfirst)
    year += 0 if year > 99 else 2000 if year < 70 else 1900
    if not (1900 <= year < 2200 and 1 <= month <= 12 and 1 <= date <= calendar.monthrange(year, month)[1]):
        raise ValueError(tr("is not a date in the calendar"))
    return dt.datetime(year, month, date)


def _parts(text: str, dayfirst: bool | None) -> tuple[int, int, int]:
    year_first = r"(\d{4})\s*[-/.年_ m]\s*(\d{1,2})(?:\s*[-/.月_ ]\s*(\d{1,2})\s*[日号]?|\s*月份?)?\.?"
    if parts := re.fullmatch(year_first, text) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)?(?:\d{6}|\.0)?", text):
        return int(parts[1]), int(parts[2]), int(parts[3] or 1)
    if parts := re.fullmatch(r"(\d\d)年(\d{1,2})月(?:(\d{1,2})[日号])?", text):
        return int(parts[1]), int(parts[2]), int(parts[3] or 1)
    if parts := re.fullmatch(r"(\d{1,2})[-/.](\d{4})", text):
        return int(parts[2]), int(parts[1]), 1
    if parts := re.fullmatch(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d\d)", text):
        first, second, year = map(int, parts.groups())
        if dayfirst is None and not (first == second and year > 99):
            ask = tr("has day and month either way round. Add data.dayfirst=true or data.dayfirst=false.")
            hint = tr("If it starts with its year, write the year in full instead.")
            raise AmbiguousDate(ask if year > 99 else f"{ask} {hint}")
        return (year, second, first) if dayfirst else (year, first, second)
    words, numbers = re.findall(r"[a-z]{3,}", text), [int(digits) for digits in re.findall(r"\d+", text)]
    if len(words) == 1 and (month := month_number(words[0])) and len(numbers) in (1, 2):
        year = numbers.pop(0 if numbers[0] > 99 else -1)
        return year, month, numbers[0] if numbers else 1
    raise ValueError(tr("is not a date"))


def seconds_of_day(text: str) -> float:
    """The clock time that `TIME` matches, as written: a time zone is not applied."""
    text = with_digits(_plain(text)).replace("点半", "点30").replace("點半", "点30")
    if not (clock := re.search(r"(\d+)\s*(?:[:时点時點]\s*(\d+)?(?:[:分]\s*(\d+(?:[.,]\d+)?))?|[ap]m)", text)):
        return 0
    hour = int(clock[1])
    if re.search("[晚夜]", text):  # a night runs on past midnight
        hour += 12 * (5 <= hour < 12)
        hour = 0 if hour == 12 else hour
    elif re.search(r"p\.?m|下午", text) or ("中午" in text and hour < 3):
        hour = hour % 12 + 12
    elif re.search(r"a\.?m|上午|凌晨", text):
        hour %= 12
    return 3600 * hour + 60 * int(clock[2] or 0) + float((clock[3] or "0").replace(",", "."))
