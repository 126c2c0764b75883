"""Likely causes of open cases with the reasons for them, and past labels worth a second look."""

from typing import Any

import numpy as np
import pandas as pd

from railfault.language import N_
from railfault.text.data.checks import as_texts
from railfault.text.recommended.features import DENIED, Scan, scan
from railfault.text.recommended.model import EvidenceModel
from railfault.text.worklist.deciding import deciding_words
from railfault.text.worklist.similar import most_similar

FAMILIAR = 0.5  # a record with less than this share of the usual overlap with past wording is flagged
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
        found[N_("deciding words")] = deciding_words(model, texts, found[["cause 1", "cause 2"]], past)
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
    is_lone = model.records_[probabilities.argmax(axis=1)] == 1  # no held-out record has tested such a cause
    doubts = {
        N_("every symptom is denied"): (counts.denied > counts.affirmed) & (counts.telling == 0),
        N_("no known word"): counts.known == 0,
        N_("unfamiliar wording"): counts.known < FAMILIAR * usual * counts.affirmed,
        N_("no telling word"): counts.telling == 0,
        N_("uncertain"): (probabilities.max(axis=1) < threshold) | is_lone,
    }
    return pd.DataFrame({**found, "flag": np.select(list(doubts.values()), list(doubts), "")})


def _feature_counts(model: EvidenceModel, batch: Scan) -> pd.DataFrame:
    """How many of each record's features are denied and affirmed, and how many of the latter are known and telling."""
    columns = model.features_.get_indexer(batch.hashes)
    denied = batch.hashes % 4 == DENIED
    known = (columns >= 0) & ~denied
    kinds = {"denied": denied, "affirmed": ~denied, "known": known, "telling": known & model.telling_[columns]}
    return pd.DataFrame({name: np.diff(np.cumsum(np.append(0, mask))[batch.starts]) for name, mask in kinds.items()})


def suspect_labels(model: EvidenceModel, past: pd.DataFrame, odds: float = 10) -> pd.DataFrame:
    """The past records for which a model that had not seen them finds another cause `odds` times as likely.

    `past` holds the records that the recommended `model` was fitted on, in that order. The most doubtful come first.
    """
    recorded = pd.Index(model.classes_).get_indexer(past.label)
    own = model.held_out_[np.arange(len(past)), recorded]
    best = model.held_out_.max(axis=1)
    likelier = model.classes_[model.held_out_.argmax(axis=1)]
    columns = {N_("label's probability"): own, N_("likelier cause"): likelier, N_("its probability"): best}
    has_peers = np.bincount(recorded)[recorded] >= 3  # else the model had next to nothing to learn the cause from
    doubtful = past.assign(**columns)[(best > np.maximum(odds * own, 0.5)) & has_peers]
    return doubtful.sort_values("label's probability", kind="stable")
