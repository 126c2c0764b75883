"""One case, answered in the terminal."""

import os
import pickle
from pathlib import Path
from typing import Any

import pandas as pd

from railfault import language, studies
from railfault.language import tr
from railfault.settings import Settings
from railfault.tables import Ledger
from railfault.text.recommended.model import EvidenceModel
from railfault.text.worklist.diagnosis import RANKS, diagnose
from railfault.text.worklist.listing import percent


def ask(config: Settings, cache: Path) -> str:
    """The diagnosis of `config.data.ask`. The model is kept in `cache`, a folder for these data and settings."""
    stored = cache / "model.pickle"
    if not stored.is_file():
        part = stored.with_suffix(f".{os.getpid()}")
        part.write_bytes(pickle.dumps(_learn(config)))
        part.replace(stored)
    model, past, warnings, spoken = pickle.loads(stored.read_bytes())
    with language.using(spoken):
        case = diagnose(model, [config.data.ask], past, config.evaluation.threshold).iloc[0]
        return "\n".join([*_sentences(case, past), *warnings])


def _learn(config: Settings) -> tuple[Any, pd.DataFrame, list[str], str]:
    ledger = Ledger()
    records = studies.load("text", config.data, config.seed, ledger)
    past = records.by_text
    if config.model.predict_with == "paper":
        from railfault.text.evaluation import models, quietly_fit

        paper = models(records, config.model)["PSO-SVM"].model.set_params(random_state=config.seed)
        model = quietly_fit(paper, past.text, past.label)
    else:
        model = EvidenceModel(**config.model.recommended, random_state=config.seed).fit(past.text, past.label)
    simulated = [tr("The records are simulated.")] if not config.data.path and config.data.name == "simulated" else []
    return model, past, [*ledger.warnings[:5], *simulated], language.current()


def _sentences(case: pd.Series, past: pd.DataFrame) -> list[str]:
    ranked = [(case[cause], case.get(probability)) for cause, probability in RANKS if cause in case]
    causes = [str(cause) if chance is None else f"{cause} {percent(chance)}" for cause, chance in ranked]
    lines = [tr("Likeliest causes: {causes}").format(causes=", ".join(causes))]
    if case.flag:
        lines.append(tr("Do not rely on this answer: {flag}.").format(flag=tr(case.flag)))
    if case["deciding words"]:
        lines.append(tr("Deciding words: {words}").format(words=case["deciding words"]))
    if case.similarity > 0:
        similar = past[(past.text == case["similar record"]) & (past.label == case["similar record's cause"])].iloc[0]
        where = tr("{file}, row {row}").format(**similar[["file", "row"]]) if "row" in similar else "-"
        sentence = tr("Most similar record ({where}; cause {cause}): {text}")
        lines.append(sentence.format(where=where, cause=similar.label, text=" ".join(similar.text.split())[:200]))
    return lines
