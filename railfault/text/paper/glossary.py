"""Segmentation with jieba, around a glossary whose terms each count as one token."""

import re
from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.language import tr
from railfault.text.data.checks import HAN, LATIN, as_texts, encode_labels, normalise

SPACING = r"[\s_\-‐‑–—·]"
WORDS = re.compile(rf"([{HAN}]+)|({LATIN}+(?:-{LATIN}+)*)")


class Segmenter:
    """jieba, given only the dictionary's words whose first two characters it has met. That is all that it looks up.

    Loading its whole dictionary would take longer than the rest of an engineer's report.
    """

    def __init__(self) -> None:
        import jieba

        self.jieba = jieba.Tokenizer()
        with self.jieba.get_dict_file() as file:
            self.entries = sorted(file.read().decode().splitlines())  # each is a word, its uses and a tag
        self.jieba.total = int(np.loadtxt(self.entries, int, comments=None, usecols=1).sum())
        self.jieba.initialized = True
        self.loaded: set[str] = set()

    def cut(self, text: str) -> list[str]:
        beginnings = {*map("".join, pairwise(text)), *(character + " " for character in text)}
        for beginning in beginnings - self.loaded:
            first, last = (bisect(self.entries, beginning + end) for end in ("", "\uffff"))
            for word, uses, _ in map(str.split, self.entries[first:last]):
                self.jieba.FREQ[word] = int(uses)
                for stop in range(1, len(word)):
                    self.jieba.FREQ.setdefault(word[:stop], 0)
        self.loaded |= beginnings
        return self.jieba.lcut(text)


segmenter = cache(Segmenter)


@lru_cache(maxsize=100_000)
def _cut(chinese: str) -> list[str]:
    return segmenter().cut(chinese)


def _words(text: str) -> list[str]:
    return [word for chinese, latin in WORDS.findall(text) for word in (_cut(chinese) if chinese else [latin])]


def _key(wording: str) -> str:
    return re.sub(SPACING, "", wording)


def _pattern(wording: str) -> str:
    """Match a wording however it is spaced, but not as part of a longer Latin word."""
    key = _key(wording)
    # Only a purely Latin term keeps its words whole: "ATO" must not match "a to".
    pieces = key if re.search(f"[{HAN}]", key) else filter(None, re.split(SPACING, wording))
    first = re.escape(key[0])
    rest = f"{SPACING}*".join(map(re.escape, pieces)).removeprefix(first)
    before = rf"(?<!{LATIN}.)" if re.match(LATIN, key[0]) else ""  # after the first letter, where `re` can skip ahead
    after = rf"(?!{LATIN})" if re.match(LATIN, key[-1]) else ""
    return first + before + rest + after


class Glossary:
    """The phrases that count as one token, and become the paper's features.

    Parameters
    ----------
    terms : list of str, or mapping
        The terms, or a mapping from each to its synonyms.
    """

    def __init__(self, terms: Iterable[str] | Mapping[str, Sequence[str]] = ()) -> None:
        if isinstance(terms, str):
            raise InputError("A glossary is a list of terms, or a mapping from each term to its synonyms.")
        self.synonyms = {term: list(terms[term]) if isinstance(terms, Mapping) else [] for term in terms}
        self.terms = list(self.synonyms)
        self._term_of: dict[str, str] = {}
        wordings = [(normalise(wording), term) for term in self.terms for wording in [term, *self.synonyms[term]]]
        for wording, term in wordings:
            if not _key(wording):
                raise InputError(tr("The glossary's entry {term!r} has an empty wording.").format(term=term))
            if (other := self._term_of.setdefault(_key(wording), term)) != term:
                message = tr("The glossary lists {wording!r} under both {first!r} and {second!r}. Keep one.")
                raise InputError(message.format(wording=wording, first=other, second=term))
        longest_first = sorted((wording for wording, _ in wordings), key=lambda wording: -len(_key(wording)))
        self._finder = re.compile("(" + ("|".join(map(_pattern, longest_first)) or "(?!)") + ")")

    def segment(self, text: str) -> list[str]:
        """The tokens of a text, without punctuation. A term or its synonym comes out as the glossary spells it."""
        tokens = []
        for position, piece in enumerate(self._finder.split(normalise(text))):
            tokens += [self._term_of[_key(piece)]] if position % 2 else _words(piece)
        return tokens

    def to_frame(self) -> pd.DataFrame:
        """The table that users edit."""
        return pd.DataFrame({"term": self.terms, "synonyms": ["; ".join(each) for each in self.synonyms.values()]})


def _candidates(text: str) -> list[str]:
    """The words and two-word phrases within each clause."""
    found = []
    for clause in re.split(r"[^\w\s-]", normalise(text)):
        words = _words(clause)
        pairs = [(a, b) for a, b in pairwise(words) if len(a) > 1 and len(b) > 1]
        found += words + [a + (" " if (a + b).isascii() else "") + b for a, b in pairs]
    return [term for term in found if len(term) > 1 and not term[0].isdigit()]


def learn_glossary(texts: Any, labels: Any, size: int = 29) -> Glossary:
    """Stand in for the paper's experts, and choose `size` terms from the `texts`.

    The causes among the `labels` take turns to pick their most telling term, by chi-squared.
    """
    texts = as_texts(texts)
    _, y = encode_labels(labels, len(texts))
    if size < 1:
        raise InputError(f"A glossary needs at least one term, not {size}.")
    mentions = pd.Series([set(_candidates(text)) for text in texts], index=y).explode().dropna()
    if mentions.empty:
        raise InputError(tr("The records hold no words to learn from."))
    codes, names = pd.factorize(mentions.to_numpy(), sort=True)
    total = np.bincount(codes)
    rankings = []
    for k in np.argsort(-np.bincount(y), kind="stable")[:size]:
        excess = np.bincount(codes, mentions.index == k) - total * np.mean(y == k)
        signed_chi = excess / np.sqrt(total * (1 - total / (len(y) + 1)))
        rankings.append(np.lexsort((-signed_chi, total < 2))[: 5 * size])  # a term seen once comes last
    chosen: dict[str, str] = {}
    for term in names[np.transpose(rankings).ravel()]:
        if len(chosen) < size and not any(key in _key(term) or _key(term) in key for key in chosen):
            chosen[_key(term)] = term
    return Glossary(chosen.values())
