"""A sweep's runs, from its summary.csv, with each model's resampled errors."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from railfault.comparison.resampling import RESAMPLES, Errors

TASK = ["study", "data"]
DETAILS = ".runs.json"  # beside summary.csv: for each run, its `errors` by model, `kind`, `part` and `command`
_OURS = ("extra", "recommended", "paper", "repaired")


@dataclass
class Sweep:
    """`rows` has a row per run and model. A setting that a run lacks is NaN there."""

    rows: pd.DataFrame
    details: dict[str, dict[str, Any]]

    @classmethod
    def read(cls, folder: Path) -> "Sweep":
        text = {"data": str, "model": str, "run": str}
        rows = pd.read_csv(folder / "summary.csv", keep_default_na=False, na_values=[""], dtype=text)
        return cls(rows, json.loads((folder / DETAILS).read_bytes()))

    @cached_property
    def settings(self) -> list[str]:
        """The swept settings, the seed aside. They stand between the data's name and the model's."""
        return [key for key in self.rows.columns[2 : self.rows.columns.get_loc("model")] if key != "seed"]

    @property
    def varied(self) -> list[str]:
        return [key for key in self.settings if self.rows[key].nunique(dropna=False) > 1]

    @property
    def name(self) -> str:
        return ": ".join(self.rows[TASK].iloc[0])

    def where(self, mask: Any) -> "Sweep":
        return Sweep(self.rows[mask], self.details)

    def by(self, *keys: str) -> Iterator[tuple[tuple[Any, ...], "Sweep"]]:
        """The parts that share a value of each key, in the order of the runs."""
        if not keys:
            yield (), self
            return
        for values, rows in self.rows.groupby(list(keys), sort=False, dropna=False):
            yield values, Sweep(rows, self.details)

    @cached_property
    def roles(self) -> dict[str, str]:
        return dict(zip(self.rows.model, self.rows.role))

    @cached_property
    def touched(self) -> list[str]:
        """The models whose error changes with the settings: the user's first, then ours and the paper's, then peers."""
        rows = self.rows.assign(seed=self.rows.get("seed", 0))
        moves = (rows.groupby([*TASK, "model", "seed"]).error.nunique() > 1).groupby("model").any()
        order = [*_OURS, *self.roles.values()]
        return sorted(moves.index[moves], key=lambda model: order.index(self.roles[model]))

    @property
    def subjects(self) -> list[str]:
        """The touched models that the sweep is about. Peers count only if they alone move."""
        return [model for model in self.touched if self.roles[model] in _OURS] or self.touched

    def best(self, *roles: str) -> str | None:
        errors = self.rows[self.rows.role.isin(roles)].groupby("model").error.mean().dropna()
        return errors.idxmin() if len(errors) else None

    def along(self, key: str) -> "Sweep":
        """The runs that show a setting's effect: those whose other settings were tried with most of its values."""
        others = [other for other in self.varied if other != key]
        if not others:
            return self
        tried = self.rows.groupby(others, dropna=False)[key].transform("nunique")
        return self.where(tried == tried.max())

    def errors(self, model: str) -> Errors | None:
        """A model's errors, averaged over the settings here, with each seed as a repeat."""
        rows = self.rows[self.rows.model == model]
        seeds = [each for _, each in rows.groupby("seed")] if "seed" in rows else [rows] * bool(len(rows))
        repeats = [
            Errors.averaged([self._errors(*run) for run in zip(each.run, each.model, each.error)]) for each in seeds
        ]
        if not repeats:
            return None
        return Errors.pooled(repeats, same_data=self.details[rows.run.iloc[0]]["kind"] != "simulated")

    def _errors(self, run: str, model: str, error: float) -> Errors:
        """A run of release 0.1.0 kept no resamples, so its intervals are unknown."""
        if saved := self.details[run]["errors"].get(model):
            return Errors.from_dict(saved)
        return Errors(np.array([error]), np.full((1, RESAMPLES), np.nan), 0, 0, True)
