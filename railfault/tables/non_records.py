"""The rows below a header that are not records: totals, notes, signatures and headings."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from railfault.language import N_
from railfault.tables import values
from railfault.tables.grid import Grid, fullmatch
from railfault.tables.headers import is_row_number
from railfault.tables.workbooks import UNSAVED

_SURELY_TOTAL = r"(?:[合总總小共]\s*[计計]|(?:grand |sub-? ?)totals?)\s*[:：]?"
# Excel's Subtotal command writes "door Total" or "车门 汇总".
_TOTAL = (
    rf".{{0,10}}{_SURELY_TOTAL}|"
    r"(?:.{0,40}(?: total|[汇匯][总總]|累[计計])|totals?|sum|平均值?|average|mean)\s*[:：]?"
)
_NOTE = (
    r"(?:[备附]?注|说明|制表人?|填表人|审核人?|数据来源|notes?|source)\s*[:：].*|```.*|[-=_*\s]{4,}"
    r"|page \d+(?: of \d+)?|第\s*\d+\s*页.{0,10}|共\s*\d+\s*[条项行](?:记录|数据)?"
    r"|\(?\d+ (?:records|rows)(?: selected| affected)?[.)]?"
)
_SIGNATURE = (
    r"(?:制表|填表|填报|审核|复核|批准|负责|打印|导出)(?:人|日期|时间)?\s*(?:[:：].*)?"
    r"|prepared by\b.{0,40}|(?:checked|approved|reviewed|printed|exported) (?:by|on)\s*(?::.*)?"
)
_MONTH = r"(?:\d{4}年)?\d{1,2}月份?"
_FIGURE = rf"(?:{values.NUMBER})\s*[%次件条个台]?|[-—/]+|{UNSAVED}"


def non_records(body: Grid, names: list[str], above: list[list[str]], recording: bool) -> list[tuple[np.ndarray, str]]:
    """Masks of such rows of `body`, each with its reason. `names` is the header, and `above` the rows over it."""
    if not len(body) or not names:
        return []
    first = body.cells(slice(None), body.filled[:, :3].argmax(axis=1))
    alone = body.filled.sum(axis=1) == 1 if len(names) > 1 else fullmatch(first, "```.*")
    month = fullmatch(first, _MONTH)
    if recording:  # some instruments write the preamble again before each block of samples
        title = _among(first, [row[0] for row in above if re.match(r"[^-+.\d]", row[0])])
    else:
        title = alone & _among(first, [cell for row in above for cell in row])
    numbered = is_row_number(names[0]) and body.row(0)[0] in ("0", "1")
    return [
        (_header_again(body, first, names), N_("the header again")),
        (_totals(body), N_("a totals row")),
        (alone & fullmatch(first, _NOTE), N_("a note")),
        (np.r_[np.zeros(max(len(body) - 4, 0), bool), fullmatch(first[-4:], _SIGNATURE)], N_("a signature")),
        (title, N_("the title again")),
        (alone & month & (2 * month[~alone].sum() < (~alone).sum()), N_("a heading")),
        (alone & body.filled[:, 0] & numbered, N_("nothing but a row number")),
    ]


def _among(cells: pa.Array, texts: list[str]) -> np.ndarray:
    return pc.is_in(cells, pa.array(list(filter(None, texts)), pa.large_string())).to_numpy(zero_copy_only=False)


def _header_again(body: Grid, first: pa.Array, names: list[str]) -> np.ndarray:
    again = _among(first, list(filter(None, names[:3]))[:1])
    for row in np.flatnonzero(again).tolist():
        again[row] = sum(cell == name for cell, name in zip(body.row(row), names)) > len(names) / 2
    return again


def _totals(body: Grid) -> np.ndarray:
    """Rows that sum others up. A word such as "total" may also be a record's value, so the rest of the row decides."""
    edge = np.unique(np.r_[: min(3, len(body.columns)), len(body.columns) - 1])
    labelled = body.take(columns=edge).matches(_TOTAL)
    totals = np.asarray(labelled.any(axis=1))
    if totals.any() and not totals.all():
        totals[totals] = _confirmed(body.take(totals), edge[labelled[totals].argmax(axis=1)], body.take(~totals))
    else:
        totals[:] = False
    totals[-1] |= _ends_with_sums(body.take(~totals))
    return totals


def _confirmed(rows: Grid, label_at: np.ndarray, records: Grid) -> np.ndarray:
    """Which of the `rows`, labelled as totals in the columns `label_at`, are unlike the `records` or add them up."""
    sample = records.take(slice(500))
    labels = rows.cells(slice(None), label_at)
    figures = rows.matches(_FIGURE)
    only_figures = (figures | ~rows.filled | rows.matches(_TOTAL)).all(axis=1)
    holds_values = sample.matches(f"{values.NUMBER}|{values.STAMP}").sum(axis=0) > 0.8 * sample.filled.sum(axis=0)
    out_of_place = holds_values[label_at] & (only_figures | (rows.filled.argmax(axis=1) == label_at))
    incomplete = (~rows.filled & (sample.filled.mean(axis=0) > 0.9)).any(axis=1)
    codes = pd.factorize(np.array(labels.to_pylist(), object))[0]
    at_an_end = (rows.rows < records.rows[0]) | (rows.rows > records.rows[max(len(records) - 4, 0)])
    once = (np.bincount(codes)[codes] == 1) & at_an_end & figures.any(axis=1)
    found = out_of_place | (only_figures & (incomplete | once) & (len(rows.columns) > 1))
    found |= fullmatch(labels, _SURELY_TOTAL) & (figures.any(axis=1) | incomplete)
    if not found.all() and 2 * (~found).sum() <= len(records):
        columns = np.flatnonzero(figures[~found].all(axis=0))
        stated, summed = (_numbers(part.take(columns=columns)).sum() for part in (rows.take(~found), records))
        found |= bool((np.isclose(stated, summed, rtol=1e-4) & (summed != 0)).any())
    return found


def _ends_with_sums(body: Grid) -> bool:
    """Whether the last row has no label, and holds only the sums of its columns, as AutoSum leaves it."""
    if len(body) < 4 or body.filled[-1, 0] or not body.filled[:-1, 0].any():
        return False
    summed = body.take(columns=body.filled[-1])
    if not summed.take([-1]).matches(values.NUMBER).all():
        return False
    numbers = _numbers(summed)
    terms = numbers.iloc[:-1]
    return bool((terms.abs() > 0).sum().max() > 1 and np.allclose(terms.sum(), numbers.iloc[-1], rtol=1e-4))


def _numbers(grid: Grid) -> pd.DataFrame:
    numbers = pd.to_numeric(grid.flat().to_pandas(), errors="coerce")
    return pd.DataFrame(numbers.to_numpy(float).reshape(grid.filled.shape))
