"""The functions that every study offers, by the study's name."""

import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from railfault import InputError, settings

if TYPE_CHECKING:
    from railfault.comparison import Task
    from railfault.tables import Ledger


def module(study: str, name: str) -> Any:
    """One of a study's modules: data, evaluation, worklist and so on."""
    return importlib.import_module(f"railfault.{study}.{name}")


def load(study: str, data: str | Mapping[str, Any] = "simulated", seed: int = 0, ledger: "Ledger | None" = None) -> Any:
    """A study's data: "simulated", a public set by its name, or whatever a mapping of `data.*` settings names."""
    from railfault.tables import Ledger

    given = settings.resolve(study, data={"name": data} if isinstance(data, str) else data).data
    if given.path:
        return module(study, "data").own(given, ledger or Ledger(log=True))
    if given.name == "simulated":
        return module(study, "data").simulated(given, seed)
    return module(study, "data").public(given, ledger or Ledger())


def public_task(name: str, part: str = "test", seed: int = 0) -> "Task":
    """A public data set with the splits and the error of our tables.

    Parameters
    ----------
    name : str
        The set, such as "ttc_subway".
    part : {"test", "validation"}
        What the splits test on. The validation part is cut from the training part.
    seed : int
        Of the splits that are drawn at random.

    Returns
    -------
    Task
        It has `data`, `splits`, `truth` and `error(truth, predicted)`. `score(model)` fits and scores a model.
    """
    study = settings.study_of(name)
    if not study:
        raise InputError(f"{name} is no public set. Each study's simulate() gives its simulated data.")
    config = settings.resolve(study, data={"name": name}, evaluation={"part": part})
    task: Task = module(study, "evaluation").task(load(study, name), config.evaluation, seed)
    return task
