"""Saved runs as one frame."""

import json
import os
from pathlib import Path

import pandas as pd
import yaml

from railfault import InputError, settings


def load_results(folder: str | os.PathLike[str] = "results") -> pd.DataFrame:
    """Every run in or below a folder, with a row per run and model.

    Parameters
    ----------
    folder : str or path
        A results folder, an experiment's, or one run's.

    Returns
    -------
    DataFrame
        `study`, `data`, `kind`, `model`, `role`, `error` with its `low` and `high`, the study's other measures,
        `error is`, each setting under its dotted key, and `run`, the run's folder.
    """
    root = Path(folder).expanduser()
    rows = []
    for path in sorted(root.rglob("metrics.json")):
        is_unfinished = any(part.startswith(".") for part in path.relative_to(root).parts)
        if is_unfinished or not path.with_name("run.yaml").is_file():
            continue
        metrics = json.loads(path.read_bytes())
        config = yaml.safe_load(path.with_name("run.yaml").read_bytes())["config"]
        about = {key: metrics[key] for key in ("study", "data", "kind")}
        rest = {"error is": metrics.get("error"), **dict(settings.leaves(config)), "run": str(path.parent)}
        rows += [about | {"model": model} | scores | rest for model, scores in metrics.get("models", {}).items()]
    if not rows:
        raise InputError(f"{folder} holds no run with scores.")
    return pd.DataFrame(rows)
