"""The decision, the list behind it, and the track record."""

from functools import partial
from typing import Any

import pandas as pd

from railfault.comparison import Comparison
from railfault.language import N_, tr
from railfault.settings import Settings
from railfault.tables import Ledger
from railfault.text.data.checks import as_texts
from railfault.text.reader import Records
from railfault.text.reader.records import PLACE
from railfault.text.recommended.model import EvidenceModel
from railfault.text.worklist.diagnosis import diagnose, likeliest, suspect_labels
from railfault.text.worklist.previous import check_previous
from railfault.worklist import Exhibit, Worklist, read_previous

FEW = 30  # test records, below which a track record proves little
NAMED = 5  # cases in the headline


def percent(probability: float) -> str:
    """Never 0% or 100%, which no model can promise."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def worklist(records: Records, config: Settings, comparison: Comparison, ledger: Ledger) -> Worklist:
    """Diagnose the open cases from all past records. With none open, the list shows the test records instead."""
    from railfault.text.evaluation import quietly_fit

    name = comparison.named(config.model.predict_with)
    threshold = config.evaluation.threshold
    train, test = (comparison.task.data.iloc[rows] for rows in comparison.task.splits[0])
    tested = comparison.fitted[name][0]
    past = records.by_text
    if len(records.open):
        cases, known = records.open, past
        model = quietly_fit(comparison.estimators[name], past.text, past.label)
    else:
        cases, known = test.sort_index(), train
        model = tested
    found = diagnose(model, cases.text, known, threshold).set_axis(cases.index)
    whole = model  # the labels are checked by a recommended model that has learnt from every record
    if not isinstance(model, EvidenceModel) or known is not past:
        params = config.model.recommended.without("encoder")
        whole = EvidenceModel(**params, random_state=config.seed).fit(past.text, past.label)

    backtest = likeliest(tested, as_texts(test.text), threshold).set_axis(test.index)
    hits = backtest.filter(regex=r"^cause \d").eq(test.label, axis=0)
    record = _track_record(comparison, backtest, hits, train, test)
    exhibits = _trust_exhibits(backtest, hits, test)
    if config.data.previous:
        sentences, checked = check_previous(read_previous(config.data.previous, "text"), records)
        record = sentences + record
        if len(checked):
            exhibits["previous"] = Exhibit(checked, tr("The earlier run's cases that now have a cause"), rows=5)
    doubtful = records.beside(suspect_labels(whole, past).iloc[:, -3:])
    caption = tr("Past records whose cause looks wrong, most doubtful first")
    exhibits["suspect_labels"] = Exhibit(doubtful, caption, "list" if len(doubtful) else "file", rows=5)
    rules, glossary = _rules(records, whole, train, config)
    attachments = {"glossary.csv": glossary} | ({"causes.csv": records.causes} if config.data.path else {})
    no_case = tr("No cause is blank and there is no data.new, so the list shows the test records, diagnosed as if new.")
    return Worklist(
        title=tr("Likely causes of the open cases"),
        headline=_headline(cases, found) if len(records.open) else no_case,
        predictions=records.beside(found),
        caption=tr("Each case's most similar past record"),
        decision=_at_a_glance(cases, found),
        decision_caption=tr("What to check first, and what next"),
        remarks=records.remarks + _remarks(model, found, len(known)),
        record=record,
        phrases={"similar record's place": PLACE},
        shown=[*records.cells.filter(["row"]), "cause 1", "similar record", "similar record's cause", "similarity"],
        exhibits=exhibits | rules,
        attachments=attachments,
        figures={"first_cause_right": hits["cause 1"].mean(), "among_the_three": hits.any(axis=1).mean()},
    )


def _headline(cases: pd.DataFrame, found: pd.DataFrame) -> str:
    def advice(index: int) -> str:
        cause = found["cause 1"][index]
        if found.flag[index]:
            cause = tr("perhaps {cause}").format(cause=cause) if found.flag[index] == "uncertain" else tr("cannot tell")
        return tr("row {row}: {cause}").format(row=cases.row[index], cause=cause)

    listed = [advice(index) for index in cases.index[:NAMED]] + ["…"] * (len(cases) > NAMED)
    sentence = tr("{count:,} open case(s), {flagged:,} of them flagged. Check first: {cases}.")
    return sentence.format(count=len(cases), flagged=(found.flag != "").sum(), cases="; ".join(listed))


def _at_a_glance(cases: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    glance = cases.filter(["file", "row"] if "file" in cases and cases.file.nunique() > 1 else ["row"])
    glance[N_("record")] = cases.text
    has_evidence = found.flag.isin(["", "uncertain"])
    advice = pd.DataFrame({N_("check first"): found["cause 1"]})
    if "probability 1" in found:
        advice[N_("chance")] = found["probability 1"].map(percent).where(has_evidence, "")
        advice[N_("check next")] = found["cause 2"]
    advice.loc[~has_evidence & (found["deciding words"] == "")] = ""  # a mere guess
    return glance.join([advice, found[["deciding words", "flag"]]])


def _remarks(model: Any, found: pd.DataFrame, records: int) -> list[str]:
    remarks = []
    if (found.flag != "").any():
        remarks.append(tr("A flag means that the past records do not settle the case: judge it yourself."))
    if not isinstance(model, EvidenceModel) and model.svm_.n_rows_ < records:
        sentence = tr("The list rests on a sample of {used:,} of the {count:,} records (model.max_rows).")
        remarks.append(sentence.format(used=model.svm_.n_rows_, count=records))
    if isinstance(model, EvidenceModel) and model.encoder:
        sentence = tr("The encoder has a weight of {weight:.0%} in the diagnoses, chosen on past records.")
        remarks.append(sentence.format(weight=model.encoder_weight_))
    return remarks


def _track_record(
    comparison: Comparison, backtest: pd.DataFrame, hits: pd.DataFrame, train: pd.DataFrame, test: pd.DataFrame
) -> list[str]:
    right = hits["cause 1"]
    naive = comparison.predictions[comparison.named("naive")] == comparison.task.truth
    sentence = tr(
        "Tested on {count:,} past cases ({which}): the first cause named was right for {first:,}, and one of those "
        "listed for {listed:,}. Naming the commonest cause was right for {naive:,}."
    )
    counts = {"count": len(test), "first": right.sum(), "listed": hits.any(axis=1).sum(), "naive": naive.sum()}
    record = [sentence.format(which=comparison.task.description, **counts)]
    flagged = backtest.flag != ""
    if 0 < flagged.sum() < len(test):
        sentence = tr(
            "It was right for {plain_right:,} of the {plain:,} with no flag, and {right:,} of the {flagged:,} with one."
        )
        plain = {"plain": (~flagged).sum(), "plain_right": right[~flagged].sum()}
        record.append(sentence.format(flagged=flagged.sum(), right=right[flagged].sum(), **plain))
    if repeated := test.text.isin(train.text).sum():
        sentence = tr(
            "{count:,} of them repeat an earlier record word for word. If they are copies, these counts flatter."
        )
        record.append(sentence.format(count=repeated))
    if len(test) < FEW:
        record.append(tr("So few test cases prove little."))
    return record


def _trust_exhibits(backtest: pd.DataFrame, hits: pd.DataFrame, test: pd.DataFrame) -> dict[str, Exhibit]:
    outcomes = pd.DataFrame({N_("first cause right"): hits["cause 1"], N_("among the three"): hits.any(axis=1)})
    if "probability 1" in backtest:
        outcomes[N_("stated probability")] = backtest["probability 1"]
    groups = outcomes.groupby(backtest.flag.replace("", N_("(none)")))
    by_flag = groups.mean().assign(records=groups.size()).reset_index()
    exhibits = {
        "by_flag": Exhibit(by_flag.round(3), tr("The share of the test cases that were right, by flag"), "trust")
    }
    if "probability 1" in backtest:
        caption = tr("Left: which causes were taken for which. Right: how often the stated chance came true")
        exhibits["mistakes"] = Exhibit(partial(_mistakes, test.label, backtest), caption, "trust")
    return exhibits


def _mistakes(truth: pd.Series, backtest: pd.DataFrame) -> Any:
    from railfault.text import plots

    return plots.mistakes(truth, backtest["cause 1"].to_numpy(), backtest["probability 1"])


def _rules(
    records: Records, model: EvidenceModel, train: pd.DataFrame, config: Settings
) -> tuple[dict[str, Exhibit], pd.DataFrame]:
    """The rough-set rules on the terms that the training records affirm, their contradictions, and the glossary."""
    from railfault.text.paper.rough import RoughSetReducer, contradictions, rules
    from railfault.text.paper.tfiwf import TfIwf

    texts = [model.negation_.affirmed(text) for text in train.text]
    weights = TfIwf(records.glossary, config.model.terms).fit(texts, train.label)
    symptoms = weights.transform(texts) > 0
    reducer = RoughSetReducer().fit(symptoms, train.label)
    card = rules(reducer.transform(symptoms), train.label, reducer.get_feature_names_out(weights.terms_))
    caption = tr("Rules of thumb from past records: if a record mentions these terms, suspect this cause")
    clashes = contradictions(symptoms, train.label, weights.terms_)
    exhibits = {
        "rules": Exhibit(card.round(2), caption, "trust" if len(card) else "file"),
        "equal_symptoms": Exhibit(clashes, tr("Records with the same terms and different causes"), "file"),
    }
    return exhibits, weights.glossary_.to_frame()
