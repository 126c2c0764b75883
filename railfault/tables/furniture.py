"""The rows below a header that are not records: units, totals, notes, signatures and headings."""

import re

import numpy as np
import pandas as pd

from railfault.tables.headers import is_row_number, is_words

_TOTAL = r"(?i)(?:.{0,10}[合总總小共]\s*[计計]|(?:grand |sub-? ?)?totals?|sum|平均值?|average|mean)\s*[:：]?"
_NOTE = (
    r"(?i)(?:[备附]?注|说明|制表人?|填表人|审核人?|数据来源|notes?|source)\s*[:：].*|```.*"
    r"|page \d+(?: of \d+)?|第\s*\d+\s*页.{0,10}|共\s*\d+\s*[条项行](?:记录|数据)?"
    r"|\d+ (?:records|rows)(?: selected)?\.?"
)
_SIGNATURE = (
    r"(?i)(?:制表|填表|填报|审核|复核|批准|负责|打印|导出)(?:人|日期|时间)?\s*(?:[:：].*)?"
    r"|prepared by\b.{0,40}|(?:checked|approved|reviewed|printed|exported) (?:by|on)\s*(?::.*)?"
)
_UNIT = r"(?i)[(\[（].{0,12}[)\]）]|units?|单位|-|%|°?[cf]|℃|[ckmμ]?(?:m|g|a|v|w|s|pa|hz|n)|db|bar|rpm|[a-z]+/[a-z²2]+|"
_MONTH = r"(?:\d{4}年)?\d{1,2}月份?"


def not_records(body: pd.DataFrame, names: list[str], above: pd.DataFrame) -> list[tuple[pd.Index, str]]:
    """Such rows of `body`, with the reason. `names` is the header, and `above` the rows over it."""
    if body.empty:
        return []
    first = body.iloc[:, 0]
    for i in range(1, min(3, len(names))):
        first = first.where(first != "", body.iloc[:, i])
    filled = (body != "").sum(axis=1)
    alone = filled == 1 if len(names) > 1 else first.str.startswith("```")
    totals = first.str.fullmatch(_TOTAL) | body.iloc[:, -1].str.fullmatch(r"(?i)totals?|[合总小]计")
    again = body[first == next((name for name in names[:3] if name), "\n")]
    month = first.str.fullmatch(_MONTH)
    return [
        (body.index[: int(_starts_with_units(body))], "units"),
        (again.index[(again == np.array(names)).mean(axis=1) > 0.5], "the header again"),
        (body.index[totals], "a totals row"),
        (body.index[len(body) - _ends_with_sums(body) :], "a totals row"),
        (body.index[alone & first.str.fullmatch(_NOTE)], "a note"),
        (first.tail(4).index[first.tail(4).str.fullmatch(_SIGNATURE)], "a signature"),
        (body.index[alone & first.isin(set(above.to_numpy().flat) - {""})], "the title again"),
        (body.index[alone & month & (month[~alone].mean() < 0.5)], "a heading"),
        (body.index[alone & (body.iloc[:, 0] != "") & _is_numbered(body, names)], "nothing but a row number"),
    ]


def _is_numbered(body: pd.DataFrame, names: list[str]) -> bool:
    return is_row_number(names[0]) and body.iloc[0, 0] in ("0", "1")


def _starts_with_units(body: pd.DataFrame) -> bool:
    units = body.iloc[0].tolist()
    if min(body.shape) < 2 or not all(re.fullmatch(_UNIT, cell) for cell in units):
        return False
    return any(unit and not is_words([cell]) for unit, cell in zip(units, body.iloc[1]))


def _ends_with_sums(body: pd.DataFrame) -> bool:
    """Whether the last row has no label, and holds only the sums of its columns, as AutoSum leaves it."""
    last = body.iloc[-1]
    if len(body) < 4 or last.iloc[0] or any(cell and is_words([cell]) for cell in last):
        return False
    numbers = body.loc[:, last != ""].apply(pd.to_numeric, errors="coerce")
    terms = numbers.iloc[:-1]
    return bool((terms.abs() > 0).sum().max() > 1 and np.allclose(terms.sum(), numbers.iloc[-1], rtol=1e-4))
