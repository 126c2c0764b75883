"""The past record that is most like a new one."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from railfault.text.recommended.features import DENIED
from railfault.text.recommended.model import EvidenceModel

POSTINGS = 20_000  # past records visited per search, through the rarest features first
SHORTLIST = 20  # of those, the best are compared in full
BATCH = 200  # searches at a time


def most_similar(model: EvidenceModel, texts: list[str], past_texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """For each text, the position of the nearest past text and their cosine, on IDF-weighted affirmed features."""
    idf = (1 + np.log((1 + len(past_texts)) / (1 + model.counts_))) * (model.features_ % 4 != DENIED)
    new = _unit_rows(model.present(texts), idf)
    past = _unit_rows(model.present(past_texts), idf)
    holders = past.T.tocsr()
    nearest = np.zeros(len(texts), int)
    cosine = np.zeros(len(texts))
    for first in range(0, len(texts), BATCH):
        queries = new[first : first + BATCH]
        candidates = _shortlists(_rarest(queries, np.diff(holders.indptr)) @ holders)
        pairs = queries[np.repeat(np.arange(len(candidates)), SHORTLIST)].multiply(past[candidates.ravel()])
        cosines = pairs.sum(axis=1).reshape(candidates.shape)
        nearest[first : first + BATCH] = candidates[np.arange(len(candidates)), cosines.argmax(axis=1)]
        cosine[first : first + BATCH] = cosines.max(axis=1)
    return nearest, cosine


def _unit_rows(present: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    present.sort_indices()
    length = np.maximum(np.sqrt(present @ idf**2), 1e-12)
    values = idf[present.indices] / np.repeat(length, np.diff(present.indptr))
    return sparse.csr_array((values.astype(np.float32), present.indices, present.indptr), present.shape)


def _rarest(queries: sparse.csr_array, postings: np.ndarray) -> sparse.csr_array:
    """The queries without their commonest features, which come first, until the rest fit the budget."""
    queries = queries.copy()
    visited = np.cumsum(postings[queries.indices])
    row_end = np.repeat(queries.indptr[1:] - 1, np.diff(queries.indptr))
    queries.data[visited[row_end] - visited > POSTINGS] = 0
    queries.eliminate_zeros()
    return queries


def _shortlists(overlaps: sparse.csr_array) -> np.ndarray:
    """The columns of each row's largest values, in order; a short row is filled with the first past record."""
    lists = np.zeros((overlaps.shape[0], SHORTLIST), int)
    for row, (start, stop) in enumerate(pairwise(overlaps.indptr)):
        count = min(stop - start, SHORTLIST)
        if count:
            best = np.argpartition(-overlaps.data[start:stop], count - 1)[:count]
            lists[row, :count] = np.sort(overlaps.indices[start:stop][best])
    return lists
