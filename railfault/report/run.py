"""A notebook's link to its settings and its folder."""

import json
import re
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import yaml

from railfault import InputError, settings
from railfault.report import export, provenance, show
from railfault.report.folder import local_folder, write_files
from railfault.scoring import FAILS, HOLDS, UNCLEAR, Scoreboard
from railfault.tables import Ledger

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Run:
    """The checked settings of one run, and the tables and figures that it shows and, at `finish`, saves.

    `data`, `model` and `evaluation` are merged over conf/. Creating a run reserves the place where its answer appears.
    """

    def __init__(self, study: str, seed: int, data: Any, model: Any, evaluation: Any, output_dir: str | None) -> None:
        self.config = config = settings.resolve(study, seed=seed, data=data, model=model, evaluation=evaluation)
        self.seed, self.data, self.model, self.evaluation = seed, config.data, config.model, config.evaluation
        self.source = "own" if self.data.path else "simulated" if self.data.name == "simulated" else "public"
        self.ledger = Ledger()
        self._about = {"name": provenance.data_name(config), "kind": settings.kind(config)}
        self._about["hash"] = provenance.data_hash(config)
        self._output_dir = output_dir
        self._files: dict[str, bytes] = {}
        self._captions: dict[str, str] = {}
        self._private = ["figures/", "predictions.*"]  # of a public run: git ignores these, as they hold its rows
        self._claims: dict[str, tuple[str, str]] = {}
        self._answer = uuid.uuid4().hex
        show.paragraphs("The answer appears here once the last cell has run.", display_id=self._answer)

    @property
    def paper_params(self) -> dict[str, Any]:
        """The arguments of `paper_model`. Those of `recommended_model` are `model.recommended`."""
        return self.model.without("predict_with", "recommended", "extra")

    def extra_models(self) -> dict[str, Any]:
        """The user's own estimators, from the working folder. One that takes a `random_state` gets the run's seed."""
        from hydra.utils import instantiate

        sys.path.append(str(Path.cwd()))
        models = {}
        for name, spec in self.model.extra.items():
            models[name] = model = instantiate(json.loads(json.dumps(spec)), _convert_="all")
            if "random_state" not in spec and hasattr(model, "random_state"):
                model.random_state = self.seed
        return models

    def say(self, *paragraphs: str) -> None:
        """Show computed prose. It is plain text, so the user's labels are safe in it."""
        show.paragraphs(*filter(None, paragraphs))

    def table(
        self, name: str, frame: Any, caption: str, *, rows: int = 15, records: bool = False, measured: bool = True
    ) -> None:
        """Show a table's first `rows` rows and save it whole as tables/<name>.csv.

        `records` marks a table that quotes the data row by row: for public data it is neither shown nor committed.
        `measured=False` marks one that does not come from the run's data.
        """
        self._tabulate(f"tables/{name}.csv", export.flat(frame), caption, rows, records, measured)

    def figure(self, name: str, figure: "Figure", caption: str, *, measured: bool = True) -> None:
        """Show a figure and save it as figures/<name>.png. The caption says what to see."""
        from railfault.report.style import to_png

        footnote = {"simulated": "simulated data", "public": f"data: {self.data.name}"}.get(self.source, "")
        path = f"figures/{name}.png"
        self._files[path] = to_png(figure, footnote if measured else "", users_text=self._about["kind"] == "own")
        show.figure(self._files[path], self._title(path, caption, measured))

    def attach(self, name: str, content: pd.DataFrame | str) -> None:
        """Save a file for the user to edit and pass back, such as a glossary."""
        self._files[name] = content.encode("utf-8-sig") if isinstance(content, str) else export.to_csv(content)
        self._private.append(name)

    def predictions(self, frame: pd.DataFrame, caption: str, chinese: Mapping[str, str], rows: int = 15) -> None:
        """Show and save the list to act on. `chinese` translates its workbook's headers for Chinese files."""
        frame = export.flat(frame)
        self._tabulate("predictions.csv", frame, caption, rows, records=True, measured=True, digits=10)
        frame = self._marked(frame)
        self._files["predictions.xlsx"] = export.to_xlsx(
            frame.rename(columns=chinese) if self.ledger.chinese else frame
        )

    def what_was_read(self) -> None:
        """Say where the data come from, which rows were used, and which were left out and why."""
        if self.source == "simulated":
            self.say("The data are simulated. They show how the methods behave, and say nothing about a real railway.")
        elif self.source == "public":
            self.say(f"Data: {settings.defaults(self.config.study, self.data.name)['public']['credit']}")
        sources, left_out = self.ledger.sources, self.ledger.left_out
        if len(sources):
            self.table("read", sources, f"{sources['rows used'].sum():,} rows were used", rows=8)
        if len(left_out):
            self.say(
                *(f"Left out, {reason}: {count:,} row(s)." for reason, count in left_out.reason.value_counts().items())
            )
            rows = 15 if self.source == "own" else 3
            self.table("left_out", left_out, "Rows left out, numbered as Excel shows them", rows=rows, records=True)
        if self.ledger.warnings or self.ledger.notes:
            self.say(*self.ledger.warnings, *self.ledger.notes)

    def claim(self, claim: str, verdict: str | bool | None, evidence: str) -> None:
        """Record a verdict on a claim of the paper, the main one first. None means that it cannot be told."""
        if not isinstance(verdict, str):
            verdict = UNCLEAR if verdict is None else HOLDS if verdict else FAILS
        self._claims[claim] = verdict, evidence

    def claims(self) -> None:
        rows = [(claim, *rest) for claim, rest in self._claims.items()]
        frame = pd.DataFrame(rows, columns=["claim", "verdict", "evidence"])
        self.table("claims", frame, "The paper's claims on these data", rows=len(frame))

    def finish(self, board: Scoreboard | None = None, answer: str = "", **figures: Any) -> None:
        """Put the answer at the top and write the folder. `figures` are further headline numbers for metrics.json."""
        metrics = {"study": self.config.study, "data": self._about["name"], "kind": self._about["kind"]}
        metrics |= _standing(board) if board else {"headline": answer}
        lines = [answer, metrics["headline"] if board else ""]
        if self._claims:
            verdicts = [verdict for verdict, _ in self._claims.values()]
            counts = {verdict: verdicts.count(verdict) for verdict in (HOLDS, FAILS, UNCLEAR)}
            metrics["claims"] = {"main": next(iter(self._claims)), "main verdict": verdicts[0], **counts}
            lines.append(
                "The paper's {} claims: {} hold, {} fail, {} cannot be told.".format(len(verdicts), *counts.values())
            )
        if self.source == "simulated" and board:
            lines[0] = f"On simulated data. {answer}"
        show.paragraphs(*filter(None, lines), display_id=self._answer, update=True)
        metrics |= {"answer": answer, "figures": figures, "captions": self._captions}
        plain = json.loads(json.dumps(metrics, default=lambda value: value.item()), parse_constant=lambda _: None)
        self._files["metrics.json"] = json.dumps(plain, indent=1, ensure_ascii=False).encode()
        record = {"config": self.config.without("report"), "data": self._about, "versions": provenance.versions()}
        self._files["run.yaml"] = yaml.safe_dump(
            json.loads(json.dumps(record)), allow_unicode=True, sort_keys=False
        ).encode()
        if self.source == "public":
            self._files[".gitignore"] = "".join(f"/{name}\n" for name in self._private).encode()
        self._save()

    def _save(self) -> None:
        folder = Path(self._output_dir or self._default_folder())
        try:
            notes = write_files(folder, self._files)
        except PermissionError as error:
            raise InputError(f"{folder} cannot be written. Close its files in Excel, then run again.") from error
        if notes or not self._output_dir:
            self.say(f"Saved in {folder}", *notes)

    def _default_folder(self) -> Path:
        results = Path("../results" if Path.cwd().name == "notebooks" else "results")
        name = f"{self._about['name']}-{settings.digest(self.config, self._about)[:8]}"
        return local_folder(results) / "notebook" / self.config.study / name

    def _marked(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(data="simulated") if self.source == "simulated" and "data" not in frame else frame

    def _title(self, path: str, caption: str, measured: bool) -> str:
        self._captions[path] = caption = caption.rstrip(".")
        number = re.match(r"(table|fig)(\d+[a-z]?)_", Path(path).name)
        label = f"{'Table' if number[1] == 'table' else 'Figure'} {number[2]}. " if number else ""
        return f"{label}{caption}{' (simulated data)' if measured and self.source == 'simulated' else ''}."

    def _tabulate(
        self, path: str, frame: pd.DataFrame, caption: str, rows: int, records: bool, measured: bool, digits: int = 6
    ) -> None:
        self._files[path] = export.to_csv(self._marked(frame) if measured else frame, digits)
        title = self._title(path, caption, measured)
        if records and self.source == "public":
            self._private.append(path)
            show.caption(f"{title} The data's rows are not ours to publish: run this notebook to get {path}.")
        else:
            rest = f" The first {rows} of {len(frame):,} rows; all are in {path}." if len(frame) > rows else ""
            show.table(frame.head(rows), title + rest)


def _standing(board: Scoreboard) -> dict[str, Any]:
    """The board's figures, and a sentence on where the recommended model stands."""
    ours, paper, peer = board.best("recommended"), board.best("paper"), board.best("peer", "naive")
    rival = "naive answer" if peer and board.roles[peer] == "naive" else "best peer"
    named = {"recommended": ours, f"the paper's {paper}": paper, f"{rival} ({peer})": peer}
    named |= {f"yours ({model})": model for model, role in board.roles.items() if role == "extra"}
    errors = ", ".join(f"{label} {board.metrics[model]['error']:.3f}" for label, model in named.items() if model)
    standing: dict[str, Any] = {"error": board.error_name, "headline": f"Error ({board.error_name}): {errors}."}
    if ours and peer:
        difference = board.compare(ours, peer)
        standing["against best peer"] = {"peer": peer, "verdict": difference.phrase, **difference._asdict()}
        told = f"The recommended model is {difference.phrase} the {rival}."
        standing["headline"] += " The test is too small to compare them." if pd.isna(difference.low) else f" {told}"
    return standing | {"models": board.table().to_dict("index")}
