"""The phrases of a record that decided its diagnosis."""

import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from railfault.text.data.checks import HAN, LATIN, as_texts, normalise
from railfault.text.recommended.features import WORD, Scan, scan
from railfault.text.recommended.model import EvidenceModel

STRONG = 0.25  # a deciding word has at least this share of the best one's credit
QUOTED = 200_000  # characters of each cause's latest records, in which deciding words are looked up


def deciding_words(model: EvidenceModel, texts: list[str], causes: pd.DataFrame, past: pd.DataFrame) -> list[str]:
    """Up to three phrases of each text that most favour the first of its two `causes` over the second.

    Each is one that past records of the first cause hold. A text with no telling word gets none.
    """

    @cache
    def counter(cause: Any) -> Callable[[str], int]:
        records = normalise("\n".join(as_texts(past.text[past.label == cause]))[-QUOTED:])
        return cache(lambda phrase: _count(phrase, records))

    ranks = np.column_stack([pd.Index(model.classes_).get_indexer(causes[rank]) for rank in causes])
    found: list[list[str]] = []
    for batch in scan(texts, model.negation_):
        rows = ranks[len(found) :]
        credit = _credit(model, batch, rows)
        for (first, last), cause in zip(pairwise(batch.token_starts), rows[:, 0]):
            count = counter(model.classes_[cause])
            found.append(_phrases(batch.text, batch.spans[first:last], credit[first:last], count))
    return ["; ".join(_as_typed(phrase, text) for phrase in phrases) for phrases, text in zip(found, texts)]


def _credit(model: EvidenceModel, batch: Scan, ranks: np.ndarray) -> np.ndarray:
    """Each token's part in the first cause's lead over the second.

    It is NaN for a token that is in no known, affirmed word, and throughout a record that has no telling word.
    """
    columns = model.features_.get_indexer(batch.hashes)
    known = columns >= 0
    columns = columns[known]
    record = np.repeat(np.arange(len(batch.starts) - 1), np.diff(batch.starts))[known]
    sources = batch.sources[known]
    lead = np.zeros(len(columns))
    for sign, cause in ((1, ranks[record, 0]), (-1, ranks[record, 1])):
        length = np.sqrt(np.bincount(record, model.svms_.scale[columns, cause]))
        lead += sign * model.svms_.coef[columns, cause] / np.maximum(length[record], 1e-12)
    credit = np.bincount(sources.ravel(), np.repeat(lead, 2), minlength=len(batch.spans))
    quotable = (batch.hashes[known] % 4 == WORD) & np.isin(record, record[model.telling_[columns]])
    return np.where(np.isin(np.arange(len(credit)), sources[quotable]), credit, np.nan)


def _phrases(text: str, spans: np.ndarray, credit: np.ndarray, count: Callable[[str], int]) -> list[str]:
    """Grow a phrase from each of the strongest tokens, for as long as the past records hold it: `count(phrase)`."""
    free = ~np.isnan(credit)
    strong = credit > STRONG * np.nanmax(credit, initial=0)

    def phrase(first: int, last: int) -> str:
        return text[spans[first, 0] : spans[last, 1]]

    def grows(first: int, last: int, token: int) -> bool:
        """A strong neighbour joins if the past has the longer phrase; a weak one, if it nearly always does."""
        if not (0 <= token < len(spans) and free[token]) or last - first > 8:
            return False
        longer = phrase(min(first, token), max(last, token))
        least = 1 if strong[token] else max(0.8 * count(phrase(first, last)), 3)
        return not re.search(r"[^\w -]", longer) and count(longer) >= least

    found: list[str] = []
    for token in np.argsort(-credit, kind="stable")[: strong.sum()].tolist():
        if not free[token]:
            continue
        first = last = token
        while grows(first, last, last + 1):
            last += 1
        while grows(first, last, first - 1):
            first -= 1
        free[first : last + 1] = False
        words = phrase(first, last)
        if len(words) > 1 and count(words) and not any(words in other for other in found):
            found.append(words)
        if len(found) == 3:
            break
    return found


def _count(phrase: str, text: str) -> int:
    """How often a phrase occurs, but not as part of a longer Latin word."""
    before = rf"(?<![^\W\d_{HAN}].{{{len(phrase)}}})" if re.match(LATIN, phrase[0]) else ""
    after = rf"(?![^\W\d_{HAN}])" if re.match(LATIN, phrase[-1]) else ""
    return len(re.findall(re.escape(phrase) + before + after, text)) if before or after else text.count(phrase)


def _as_typed(phrase: str, text: str) -> str:
    start = text.lower().find(phrase)
    return text[start : start + len(phrase)] if start >= 0 and len(text.lower()) == len(text) else phrase
