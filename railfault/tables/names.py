"""Dates and years in the names of files and sheets."""

import datetime as dt
import re

from railfault.tables import values
from railfault.tables.headers import fold

_YEAR = r"(?<!\d)(?:19|20)\d\d"
_DAY = (
    rf"{_YEAR}(?:[-/._年]\d{{1,2}}[-/._月]\d{{1,2}}(?!\d)|[01]\d[0-3]\d)"
    r"|(?<!\d)\d{1,2}(?:[-/.]\d{1,2}[-/.]|[- _]?[a-z]{3,9}[- _]?)\d{4}"
)
_MONTH = rf"{_YEAR}(?:[-/._年]\d{{1,2}}|[01]\d)(?!\d)|(?<![a-z])[a-z]{{3,9}}[- _]?(?:19|20)\d\d(?![-/._年]?\d)"


def date_in(name: str, dayfirst: bool | None = None, month_only: bool = False) -> dt.datetime | None:
    """The last date in a name. With `month_only`, the one month that it names without a day.

    Raises `values.AmbiguousDate` for a name such as 03.04.2024.
    """
    found = []
    for match in re.finditer(f"({_DAY})|{_MONTH}", values.with_digits(fold(name))):
        if values.is_date(match[0]) and not (month_only and match[1]):
            found.append(match[0])
    if not found or (month_only and len(set(map(values.day, found))) > 1):
        return None
    return values.day(found[-1], values.day_first(found[-1]) if dayfirst is None else dayfirst)


def year_in(name: str) -> str:
    """The one year in a name, or ""."""
    years = set(re.findall(rf"{_YEAR}(?!\d)", values.with_digits(fold(name))))
    return years.pop() if len(years) == 1 else ""
