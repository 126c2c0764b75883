"""The text study's race and growth curves."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from races import Growth, Race

PAPER_SIZE = 404
RACE_SIZE = 3000


def _records(count: float) -> Any:
    from railfault.text import simulate

    return simulate(seed=7, records=max(round(count), 100))


def race_inputs(scale: float) -> tuple[Any, ...]:
    records = _records(RACE_SIZE * scale)
    cut = round(0.7 * len(records))
    return (
        records.text[:cut].tolist(),
        records.label[:cut].tolist(),
        records.text[cut:].tolist(),
        records.label[cut:].tolist(),
    )


def _accuracy(model: Any, texts: list[str], labels: list[str], new_texts: list[str], truth: list[str]) -> float:
    probabilities = model.fit(texts, labels).predict_proba(new_texts)
    return float(np.mean(model.classes_[probabilities.argmax(axis=1)] == truth))


def ours(*records: Any) -> float:
    from railfault.text import recommended_model

    return _accuracy(recommended_model(), *records)


def theirs(*records: Any) -> float:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.pipeline import make_pipeline, make_union

    from railfault.text.peers import character_features, linear_svm, word_features

    # The features are made once, outside the calibration's folds, which is the quicker way to put these together.
    features = make_union(word_features(), character_features())
    return _accuracy(make_pipeline(features, CalibratedClassifierCV(linear_svm())), *records)


RACES = [
    Race(
        "Recommended text model: fit and predict, 3,000 records",
        "jieba + TF-IDF word and character n-grams + CalibratedClassifierCV(LinearSVC)",
        2,
        race_inputs,
        ours,
        theirs,
        lambda our_accuracy, their_accuracy: max(0.0, their_accuracy - our_accuracy),
        "accuracy lost",
        0.03,
    )
]


def _growth(work: str, call: Callable[[Any, Any], Any], scales: tuple[int, ...] = (1, 10)) -> Growth:
    """`call(railfault.text, records)` on multiples of the paper's records."""

    def prepare(scale: int, folder: Path) -> Callable[[], Any]:
        from railfault import text

        records = _records(PAPER_SIZE * scale)
        return lambda: call(text, records)

    return Growth(f"text: {work}", prepare, scales)


def _read(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.text import read

    _records(PAPER_SIZE * scale).to_csv(folder / "records.csv", index=False, encoding="gb18030")
    return lambda: read(folder / "records.csv")


def _reduce(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.text import RoughSetReducer, TfIwf, discretise
    from railfault.text.data.simulator import GLOSSARY

    records = _records(PAPER_SIZE * scale)
    table = discretise(TfIwf(GLOSSARY).fit_transform(records.text))
    return lambda: RoughSetReducer().fit(table, records.label)


def _diagnose(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.text import diagnose, recommended_model

    records = _records(PAPER_SIZE * scale)
    model = recommended_model(C=1, folds=2).fit(records.text, records.label)
    return lambda: diagnose(model, records.text[::4], records)


def _denials(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.text.recommended.negation import Negation

    texts = _records(PAPER_SIZE * scale).text.tolist()
    return lambda: list(map(Negation(texts).affirmed, texts))


def _previous(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.text.reader import read_records
    from railfault.text.worklist.previous import check_previous
    from railfault.worklist import Previous

    made = _records(PAPER_SIZE * scale)[["text", "label"]]
    made.to_csv(folder / "records.csv", index=False)
    records = read_records(folder / "records.csv")
    listed = made[::4].rename(columns={"label": "cause 1"}).assign(flag="")
    return lambda: check_previous(Previous(listed, None, {"data": {}}), records)


GROWTH = [
    Growth("text: read", _read),
    _growth("TfIwf, learning its glossary", lambda text, records: text.TfIwf().fit(records.text, records.label)),
    Growth("text: RoughSetReducer", _reduce, (1, 10)),
    _growth("paper_model", lambda text, records: text.paper_model().fit(records.text, records.label)),
    _growth("recommended_model", lambda text, records: text.recommended_model().fit(records.text, records.label)),
    Growth("text: denials", _denials, (1, 10)),
    Growth("text: diagnose", _diagnose, (1, 10)),
    Growth("text: data.previous", _previous, (1, 10)),
]
