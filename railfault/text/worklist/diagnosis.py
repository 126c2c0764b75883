"""The lists to act on: likely causes of open cases, and past labels worth a second look."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from railfault.compiled import jit
from railfault.text.data.checks import as_texts
from railfault.text.paper.glossary import word_spans
from railfault.text.paper.model import RoughPsoSvm
from railfault.text.recommended.features import Scan, scan
from railfault.text.recommended.model import EvidenceSvm

CHINESE = {
    "file": "文件",
    "sheet": "工作表",
    "row": "行号",
    **{f"cause {n}": f"可能原因{n}" for n in (1, 2, 3)},
    **{f"probability {n}": f"概率{n}" for n in (1, 2, 3)},
    "flag": "提示",
    "deciding words": "判断依据",
    "similar record": "最相似记录",
    "similar record's cause": "相似记录的原因",
    "similar record's place": "相似记录的位置",
    "similarity": "相似度",
}
FAMILIAR = 0.5  # a record with less than this share of the usual overlap with past wording is flagged
POSTINGS = 20_000  # past records visited per search for a similar one, through the rarest features first
SHORTLIST = 20  # of those, the best are compared in full


def diagnose(model: EvidenceSvm | RoughPsoSvm, texts: Any, past: pd.DataFrame, threshold: float = 0.6) -> pd.DataFrame:
    """A row per text: its likeliest causes, a flag where the model does not know, the evidence and a precedent.

    `past` holds the `text` and `label` that the model was fitted on. Below the probability `threshold` a case is
    flagged as uncertain. The paper's model has no probabilities, and gives one cause with the terms that it saw.
    """
    texts = as_texts(texts)
    finder = model if isinstance(model, EvidenceSvm) else EvidenceSvm(C=1, folds=2).fit(past.text, past.label)
    found = _ranked(model, texts, threshold) if isinstance(model, EvidenceSvm) else _by_paper(model, texts)
    nearest, similarity = most_similar(finder, texts, past.text)
    precedents = past.iloc[nearest].reset_index(drop=True).where(pd.Series(similarity > 0), axis=0)
    names = {"text": "similar record", "label": "similar record's cause", "place": "similar record's place"}
    found = found.join(precedents.filter(names).rename(columns=names)).assign(similarity=similarity.round(3))
    return found.assign(flag=found.flag.mask(np.array([not text.strip() for text in texts], bool), "no text"))


def _by_paper(model: RoughPsoSvm, texts: list[str]) -> pd.DataFrame:
    terms = model.reducer_.get_feature_names_out(model.weights_.terms_)
    words = ["; ".join(terms[row > 0]) for row in model.table(texts)[:, model.reducer_.get_support()]]
    flags = ["" if each else "no known word" for each in words]
    return pd.DataFrame({"cause 1": model.predict(texts), "flag": flags, "deciding words": words})


def _ranked(model: EvidenceSvm, texts: list[str], threshold: float) -> pd.DataFrame:
    probabilities = model.predict_proba(texts)
    ranks = np.argsort(-probabilities, axis=1, kind="stable")[:, :3]
    found = {}
    for n, rank in enumerate(ranks.T, 1):
        found[f"cause {n}"] = model.classes_[rank]
        found[f"probability {n}"] = probabilities[np.arange(len(texts)), rank].round(3)
    words: list[str] = []
    shares = []
    for batch in scan(texts):
        known = model.lookup(batch.hashes, batch.starts)
        shares.append(np.diff(known.indptr) / np.maximum(np.diff(batch.starts), 1))
        words += _deciding_words(model, batch, ranks[len(words) : len(words) + known.shape[0]])
    share = np.concatenate(shares)
    usual = model.counts_[model.counts_ > 1].sum() / model.counts_.sum()  # a past record's share known from the others
    doubts = {
        "no known word": share == 0,
        "unfamiliar wording": share < FAMILIAR * usual,
        "uncertain": probabilities.max(axis=1) < threshold,
    }
    flags = np.select(list(doubts.values()), list(doubts), "")
    return pd.DataFrame({**found, "flag": flags, "deciding words": words})


def _deciding_words(model: EvidenceSvm, batch: Scan, ranks: np.ndarray) -> list[str]:
    """Up to three stretches of each record that most favour its first cause over its second."""
    columns = model.features_.get_indexer(batch.hashes)
    record = np.repeat(np.arange(len(ranks)), np.diff(batch.starts))[columns >= 0]
    sources, columns = batch.sources[columns >= 0], columns[columns >= 0]
    lead = np.zeros(len(columns))
    for sign, cause in ((1, ranks[record, 0]), (-1, ranks[record, 1])):
        length = np.sqrt(np.bincount(record, model.scale_[columns, cause]))
        lead += sign * model.coef_[columns, cause] / np.maximum(length[record], 1e-12)
    words = word_spans(batch.text)
    word_of = np.searchsorted(words[:, 0], batch.spans[:, 0], side="right") - 1
    credit = np.bincount(word_of[sources.ravel()], np.repeat(lead, 2), minlength=len(words))
    firsts = np.append(word_of, len(words))[batch.token_starts]
    return [_stretches(batch.text, words[first:last], credit[first:last]) for first, last in pairwise(firsts)]


def _stretches(text: str, words: np.ndarray, credit: np.ndarray) -> str:
    strong = credit > 0.25 * credit.max(initial=0)
    runs = np.flatnonzero(np.diff(strong, prepend=False, append=False)).reshape(-1, 2)
    best = sorted(runs.tolist(), key=lambda run: -credit[run[0] : run[1]].sum())
    return "; ".join([*dict.fromkeys(text[words[first, 0] : words[last - 1, 1]] for first, last in best)][:3])


def most_similar(model: EvidenceSvm, texts: Any, past_texts: Any) -> tuple[np.ndarray, np.ndarray]:
    """For each text, the position of the nearest past text and their cosine, on IDF-weighted known features."""
    new, past = (
        sparse.vstack([model.lookup(batch.hashes, batch.starts) for batch in scan(as_texts(each))], format="csr")
        for each in (texts, past_texts)
    )
    new.sort_indices()  # features are numbered from the commonest to the rarest
    weight = (1 + np.log((1 + past.shape[0]) / (1 + model.counts_))) ** 2
    holders = past.tocsc()
    return _nearest(*((each.indptr, each.indices) for each in (new, past, holders)), weight)


@jit
def _nearest(new: Any, past: Any, holders: Any, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    nearest, cosine = np.zeros(len(new[0]) - 1, np.int64), np.zeros(len(new[0]) - 1)
    length = np.array([weight[past[1][past[0][j] : past[0][j + 1]]].sum() ** 0.5 for j in range(len(past[0]) - 1)])
    overlap, visited, query = np.zeros(len(length)), np.empty(len(length), np.int64), np.zeros(len(weight))
    for i in range(len(nearest)):
        features, count, budget = new[1][new[0][i] : new[0][i + 1]], 0, POSTINGS
        for feature in features[::-1]:
            for record in holders[1][holders[0][feature] : holders[0][feature + 1]][: max(budget, 0)]:
                if overlap[record] == 0:
                    visited[count] = record
                    count += 1
                overlap[record] += weight[feature] / length[record]
                budget -= 1
        candidates = visited[:count]
        if count > SHORTLIST:
            candidates = candidates[np.argpartition(-overlap[candidates], SHORTLIST)[:SHORTLIST]]
        query[features] = weight[features]
        for record in np.sort(candidates):
            shared = query[past[1][past[0][record] : past[0][record + 1]]].sum()
            similarity = shared / length[record] / weight[features].sum() ** 0.5
            if similarity > cosine[i]:
                nearest[i], cosine[i] = record, similarity
        query[features], overlap[visited[:count]] = 0, 0
    return nearest, cosine


def suspect_labels(model: EvidenceSvm, past: pd.DataFrame, odds: float = 10) -> pd.DataFrame:
    """The past records for which a model that had not seen them finds another cause `odds` times as likely.

    `past` holds the records that the model was fitted on, in that order. The most doubtful come first.
    """
    recorded = pd.Index(model.classes_).get_indexer(past.label)
    own, best = model.held_out_[np.arange(len(past)), recorded], model.held_out_.max(axis=1)
    likelier = model.classes_[model.held_out_.argmax(axis=1)]
    listed = past.assign(**{"label's probability": own, "likelier cause": likelier, "its probability": best})
    has_peers = np.bincount(recorded)[recorded] >= 3  # else the model had next to nothing to learn the cause from
    return listed[(best > np.maximum(odds * own, 0.5)) & has_peers].sort_values("label's probability", kind="stable")
