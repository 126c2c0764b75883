"""A notebook's link to its settings, its study and its folder."""

import json
import os
import sys
import uuid
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from railfault import InputError, language, settings, studies
from railfault.comparison import Comparison, Entrant, ModelRole, Task
from railfault.report import engineer, provenance, show, verdicts
from railfault.report.exhibits import Exhibits
from railfault.report.folder import local_folder, write_files
from railfault.startup import SHARED_FITS
from railfault.tables import Ledger
from railfault.worklist import Worklist

SIMULATIONS = 3  # over which a chapter averages its scores, unless evaluation.seeds says otherwise


class Run(Exhibits):
    """The checked settings of one run, its data and comparison, and the exhibits that `finish` saves.

    `data`, `model` and `evaluation` are merged over conf/. `given` may name the `report` and its `language`.
    """

    def __init__(
        self, study: str, seed: int, data: Any, model: Any, evaluation: Any, output_dir: str | None, **given: str
    ) -> None:
        given = {"report": "chapter"} | given
        self.config = config = settings.resolve(
            study, seed=seed, data=data, model=model, evaluation=evaluation, **given
        )
        self.seed = seed
        self.data = config.data
        self.model = config.model
        self.evaluation = config.evaluation
        super().__init__(settings.source(config), self.data.name, self.evaluation.vectors)
        language.choose(config.language if config.report == "short" else "en")
        self.ledger = Ledger()
        self._modified = provenance.modified(config)
        self._about = {"name": provenance.data_name(config), "kind": settings.kind(config)}
        self._about["hash"] = provenance.data_hash(config)
        self._output_dir = output_dir
        self._claims: dict[str, verdicts.Claim] = {}
        self._answer = uuid.uuid4().hex
        if config.report != "short":
            show.paragraphs("The answer appears here once the last cell has run.", display_id=self._answer)

    @property
    def paper_params(self) -> dict[str, Any]:
        """The arguments of `paper_model`. Those of `recommended_model` are `model.recommended`."""
        return settings.paper_params(self.model)

    def load(self) -> Any:
        """The study's data, as the `data` settings name them."""
        return self._loaded

    @cached_property
    def _loaded(self) -> Any:
        return studies.load(self.config.study, self.data, self.seed, self.ledger)

    @cached_property
    def entrants(self) -> dict[str, Entrant]:
        """The study's models and the user's, by name."""
        ours: dict[str, Entrant] = studies.module(self.config.study, "evaluation").models(self.load(), self.model)
        for name in self.model.extra.keys() & ours.keys():
            raise InputError(f"model.extra.{name}: one of railfault's models has that name. Choose another.")
        return ours | {name: _extra(spec) for name, spec in self.model.extra.items()}

    def compare(self, *roles: ModelRole) -> Comparison:
        """The run's one comparison, after adding the entrants with these roles, or with any if none is given."""
        wanted = {name: entrant for name, entrant in self.entrants.items() if not roles or entrant.role in roles}
        return self._comparison.add_all(wanted)

    @cached_property
    def _comparison(self) -> Comparison:
        is_simulated = self.source == "simulated"
        repeats = self.evaluation.seeds or (SIMULATIONS if is_simulated and self.config.report == "chapter" else 1)
        tasks = [self._task(self.load(), self.seed)]
        for seed in range(self.seed + 1, self.seed + repeats):
            data = studies.load(self.config.study, self.data, seed) if is_simulated else self.load()
            again = self._task(data, seed) if is_simulated or tasks[0].draws_training else tasks[0]
            tasks += [again] if again.splits else []
        shared = os.environ.get(SHARED_FITS) if self.config.report == "metrics" else None
        return Comparison(tasks, self.seed, Path(shared) if shared and Path(shared).is_dir() else None)

    def _task(self, data: Any, seed: int) -> Task:
        task: Task = studies.module(self.config.study, "evaluation").task(data, self.evaluation, seed)
        return task

    def scores(self, rows: int = 30) -> None:
        """Show and save the table of the models compared so far, and say which could not run."""
        comparison = self._comparison
        if comparison.ranked:
            caption = f"Error ({comparison.task.error_name}) on {comparison.task.description}"
            if len(comparison.tasks) > 1:
                repeats = "simulations" if self.source == "simulated" else "seeds"
                caption += f", averaged over {len(comparison.tasks)} {repeats}"
            self.table("scores", comparison.table(), caption, rows=rows)
        if rows:
            self.say(*(f"{name} was left out: {reason}" for name, reason in comparison.skipped.items()))
            self.say("" if comparison.ranked else "The test cases are too few, or too alike, to rank the models.")

    @cached_property
    def worklist(self) -> Worklist:
        """The study's decision and list, with the backtest of the model behind them."""
        comparison = self.compare("naive", "recommended", self.model.predict_with)
        work: Worklist = studies.module(self.config.study, "worklist").worklist(
            self.load(), self.config, comparison, self.ledger
        )
        return work

    def show_worklist(self) -> None:
        """For a chapter: the decision, its track record, and the list."""
        for part in (engineer.first_screen, engineer.track_record, engineer.details):
            part(self, self.worklist)

    def what_was_read(self) -> None:
        """Say where the data come from, which rows were used, and which were left out and why."""
        engineer.what_was_read(self)

    def claim(self, claim: str, finding: verdicts.Finding, evidence: str = "", rests_on: str = "") -> None:
        """Record a claim of the paper, the main one first.

        `finding` is what `Comparison.compare` or `against` gave, a verdict, a truth value, or None if it cannot be
        told. A claim that `rests_on` a guess or a choice of ours, or on the paper's own railway, cannot fail here.
        """
        self._claims[claim] = verdicts.judge(claim, finding, evidence, rests_on)

    def check(self, claim: str, right: bool, evidence: str) -> None:
        """Record a check of the paper's arithmetic. These are counted apart from its claims."""
        self._claims[claim] = verdicts.judge(claim, right, evidence, kind="arithmetic")

    def claims(self) -> None:
        frame = pd.DataFrame(list(self._claims.values()), columns=list(verdicts.Claim._fields))
        frame = frame.sort_values("kind", ascending=False, kind="stable")
        self.table("claims", frame, "The paper's claims on these data, and checks of its arithmetic", rows=len(frame))

    def finish(self, answer: str = "", **figures: Any) -> None:
        """Put the answer at the top and write the folder. `figures` are further headline numbers for metrics.json."""
        metrics = {"study": self.config.study, "data": self._about["name"], "kind": self._about["kind"]}
        metrics["headline"] = answer
        if "_comparison" in vars(self):
            metrics |= self._finish_comparison()
        if "worklist" in vars(self):
            work = self.worklist
            figures = {**work.figures, **figures}
            if self.config.report == "short":
                answer = " ".join(work.record)
                metrics |= {"title": work.title, "language": language.current()}
                warnings = engineer.first_warnings(self.ledger)
                metrics["decision"] = [work.headline, *warnings, *work.remarks, *work.record]
                metrics["headline"] = metrics["headline"] or work.headline
        if self._claims:
            claims = list(self._claims.values())
            main = next((claim for claim in claims if claim.kind == "claim"), claims[0])
            metrics["claims"] = {"main": main.claim, "main verdict": main.verdict, **verdicts.tally(claims, "claim")}
            metrics["arithmetic"] = verdicts.tally(claims, "arithmetic")
        if self.config.report != "short":
            self._show_answer(answer, metrics)
        self._save(metrics | {"answer": answer, "figures": figures, "captions": self.captions})

    def _finish_comparison(self) -> dict[str, Any]:
        all_peers = self.config.report != "short"
        comparison = self.compare() if all_peers else self._comparison
        self.scores(rows=0)
        if comparison.predictions:
            answers = comparison.task.answers(comparison.predictions)
            self.table("test_predictions", answers, "Each model's answer for each test case", rows=0, records=True)
        if not comparison.ranked:
            return {}
        errors = {name: comparison.errors(name).to_dict() for name in comparison.metrics}
        self.files[provenance.RESAMPLES] = json.dumps(errors, separators=(",", ":")).encode()
        return verdicts.standing(comparison, all_peers)

    def _show_answer(self, answer: str, metrics: dict[str, Any]) -> None:
        lines = [f"On simulated data. {answer}" if self.source == "simulated" and "models" in metrics else answer]
        lines += [metrics["headline"]] if "models" in metrics else []
        if claims := metrics.get("claims"):
            sentence = "Of the paper's claims, {holds} hold, {fails} fail and {cannot be told} cannot be told."
            lines.append(sentence.format(**claims))
        show.paragraphs(*filter(None, lines), display_id=self._answer, update=True)

    def _save(self, metrics: dict[str, Any]) -> None:
        provenance.refuse_if_modified(self.config, self._modified)
        plain = json.loads(json.dumps(metrics, default=lambda value: value.item()), parse_constant=lambda _: None)
        self.files["metrics.json"] = json.dumps(plain, indent=1, ensure_ascii=False).encode()
        record = {"config": self.config.without("report"), "data": self._about, "versions": provenance.versions()}
        self.files["run.yaml"] = yaml.safe_dump(
            json.loads(json.dumps(record)), allow_unicode=True, sort_keys=False
        ).encode()
        if self.source == "public":
            self.files[".gitignore"] = "".join(f"/{name}\n" for name in dict.fromkeys(self.private)).encode()
        folder = Path(self._output_dir or self._default_folder())
        notes = write_files(folder, self.files)
        if notes or not self._output_dir:
            self.say(language.tr("Saved in {folder}").format(folder=folder), *notes)

    def _default_folder(self) -> Path:
        results = Path("../results" if Path.cwd().name == "notebooks" else "results")
        name = f"{self._about['name']}-{settings.digest(self.config, self._about)[:8]}"
        return local_folder(results) / "notebook" / self.config.study / name


def _extra(spec: dict[str, Any]) -> Entrant:
    """One of the user's own estimators, from the working folder."""
    from hydra.utils import instantiate

    sys.path.append(str(Path.cwd()))
    model = instantiate(json.loads(json.dumps(spec)), _convert_="all")
    return Entrant(model, "extra", own_seed="random_state" in json.dumps(spec))
