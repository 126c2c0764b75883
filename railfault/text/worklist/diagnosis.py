"""Likely causes of open cases with the reasons for them, and past labels worth a second look."""

import re
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from railfault.language import N_
from railfault.text.data.checks import HAN, LATIN, as_texts, normalise
from railfault.text.recommended.features import DENIED, WORD, Scan, scan
from railfault.text.recommended.model import EvidenceModel
from railfault.text.worklist.similar import most_similar

FAMILIAR = 0.5  # a record with less than this share of the usual overlap with past wording is flagged
STRONG = 0.25  # a deciding word has at least this share of the best one's credit
QUOTED = 200_000  # characters of each cause's latest records, in which deciding words are looked up
RANKS = [
    (N_("cause 1"), N_("probability 1")),
    (N_("cause 2"), N_("probability 2")),
    (N_("cause 3"), N_("probability 3")),
]
PRECEDENT = {"text": N_("similar record"), "label": N_("similar record's cause"), "place": N_("similar record's place")}


def diagnose(model: Any, texts: Any, past: pd.DataFrame, threshold: float = 0.6) -> pd.DataFrame:
    """A row per text: its likeliest causes, a flag where the model does not know, the evidence and a precedent.

    Parameters
    ----------
    model : a fitted recommended_model or paper_model
        The paper's has no probabilities, and gives one cause with the terms that it saw.
    texts : list of str
        The cases.
    past : DataFrame
        The `text` and `label` that the model was fitted on.
    threshold : float
        A case whose first cause is less likely than this is flagged as uncertain.
    """
    texts = as_texts(texts)
    finder = model if isinstance(model, EvidenceModel) else EvidenceModel(C=1, folds=2).fit(past.text, past.label)
    found = likeliest(model, texts, threshold)
    if model is finder:
        found[N_("deciding words")] = deciding_words(model, texts, found, past)
    nearest, similarity = most_similar(finder, texts, as_texts(past.text))
    precedents = past.iloc[nearest].reset_index(drop=True).where(pd.Series(similarity > 0), axis=0)
    found = found.join(precedents.filter(PRECEDENT).rename(columns=PRECEDENT))
    found[N_("similarity")] = similarity.round(3)
    return found


def likeliest(model: Any, texts: list[str], threshold: float) -> pd.DataFrame:
    """The causes and the flag of `diagnose`."""
    found = _ranked(model, texts, threshold) if isinstance(model, EvidenceModel) else _by_paper(model, texts)
    found.loc[np.array([not text.strip() for text in texts], bool), N_("flag")] = N_("no text")
    return found


def _by_paper(model: Any, texts: list[str]) -> pd.DataFrame:
    terms = model.reducer_.get_feature_names_out(model.weights_.terms_)
    words = ["; ".join(terms[row > 0]) for row in model.table(texts)[:, model.reducer_.get_support()]]
    flags = ["" if each else "no known word" for each in words]
    return pd.DataFrame({"cause 1": model.predict(texts), "flag": pd.array(flags, "str"), "deciding words": words})


def _ranked(model: EvidenceModel, texts: list[str], threshold: float) -> pd.DataFrame:
    probabilities = model.predict_proba(texts)
    found = {}
    for (cause, probability), rank in zip(RANKS, np.argsort(-probabilities, axis=1, kind="stable").T):
        found[cause] = model.classes_[rank]
        found[probability] = probabilities[np.arange(len(texts)), rank].round(3)
    counts = pd.concat([_feature_counts(model, batch) for batch in scan(texts, model.negation_)])
    usual = model.counts_[model.counts_ > 1].sum() / model.counts_.sum()  # a past record's share known from the others
    doubts = {
        N_("every symptom is denied"): (counts.denied > counts.affirmed) & (counts.telling == 0),
        N_("no known word"): counts.known == 0,
        N_("unfamiliar wording"): counts.known < FAMILIAR * usual * counts.affirmed,
        N_("no telling word"): counts.telling == 0,
        N_("uncertain"): probabilities.max(axis=1) < threshold,
    }
    return pd.DataFrame({**found, "flag": np.select(list(doubts.values()), list(doubts), "")})


def _feature_counts(model: EvidenceModel, batch: Scan) -> pd.DataFrame:
    """How many of each record's features are denied and affirmed, and how many of the latter are known and telling."""
    columns = model.features_.get_indexer(batch.hashes)
    denied = batch.hashes % 4 == DENIED
    known = (columns >= 0) & ~denied
    kinds = {"denied": denied, "affirmed": ~denied, "known": known, "telling": known & model.telling_[columns]}
    return pd.DataFrame({name: np.diff(np.cumsum(np.append(0, mask))[batch.starts]) for name, mask in kinds.items()})


def deciding_words(model: EvidenceModel, texts: list[str], found: pd.DataFrame, past: pd.DataFrame) -> list[str]:
    """Up to three phrases of each text that most favour its first cause over its second.

    Each is one that past records of the first cause hold. A text with no telling word gets none.
    """
    by_cause = past.text.groupby(past.label.to_numpy())

    @cache
    def records_of(cause: Any) -> str:
        return normalise("\n".join(as_texts(by_cause.get_group(cause)))[-QUOTED:]) if cause in by_cause.indices else ""

    @cache
    def held(cause: Any, phrase: str) -> int:
        return _count(phrase, records_of(cause))

    ranks = np.column_stack([pd.Index(model.classes_).get_indexer(found[cause]) for cause, _ in RANKS[:2]])
    words: list[str] = []
    for batch in scan(texts, model.negation_):
        done = len(words)
        credit = _credit(model, batch, ranks[done : done + len(batch.starts) - 1])
        telling = _feature_counts(model, batch).telling.to_numpy()
        for record, (first, last) in enumerate(pairwise(batch.token_starts)):
            count = partial(held, model.classes_[ranks[done + record, 0]])
            phrases = (
                _phrases(batch.text, batch.spans[first:last], credit[first:last], count) if telling[record] else []
            )
            words.append("; ".join(_as_typed(phrase, texts[done + record]) for phrase in phrases))
    return words


def _credit(model: EvidenceModel, batch: Scan, ranks: np.ndarray) -> np.ndarray:
    """Each token's part in the first cause's lead over the second; NaN for one that is in no known, affirmed word."""
    columns = model.features_.get_indexer(batch.hashes)
    known = columns >= 0
    record = np.repeat(np.arange(len(ranks)), np.diff(batch.starts))[known]
    columns = columns[known]
    lead = np.zeros(len(columns))
    for sign, cause in ((1, ranks[record, 0]), (-1, ranks[record, 1])):
        length = np.sqrt(np.bincount(record, model.svms_.scale[columns, cause]))
        lead += sign * model.svms_.coef[columns, cause] / np.maximum(length[record], 1e-12)
    credit = np.bincount(batch.sources[known].ravel(), np.repeat(lead, 2), minlength=len(batch.spans))
    in_word = np.zeros(len(batch.spans), bool)
    in_word[batch.sources[known & (batch.hashes % 4 == WORD)]] = True
    return np.where(in_word, credit, np.nan)


def _phrases(text: str, spans: np.ndarray, credit: np.ndarray, count: Any) -> list[str]:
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


def suspect_labels(model: EvidenceModel, past: pd.DataFrame, odds: float = 10) -> pd.DataFrame:
    """The past records for which a model that had not seen them finds another cause `odds` times as likely.

    `past` holds the records that the model was fitted on, in that order. The most doubtful come first.
    """
    recorded = pd.Index(model.classes_).get_indexer(past.label)
    own = model.held_out_[np.arange(len(past)), recorded]
    best = model.held_out_.max(axis=1)
    likelier = model.classes_[model.held_out_.argmax(axis=1)]
    columns = {N_("label's probability"): own, N_("likelier cause"): likelier, N_("its probability"): best}
    has_peers = np.bincount(recorded)[recorded] >= 3  # else the model had next to nothing to learn the cause from
    doubtful = past.assign(**columns)[(best > np.maximum(odds * own, 0.5)) & has_peers]
    return doubtful.sort_values("label's probability", kind="stable")
