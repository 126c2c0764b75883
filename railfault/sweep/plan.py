"""From grids to checked jobs, each with its folder."""

import itertools
import math
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from railfault import InputError, limits, settings
from railfault.report import provenance
from railfault.sweep.freshness import stamp
from railfault.sweep.grids import GROUPS, PROFILES, combine, with_defaults
from railfault.sweep.overrides import Grid, experiment_file, literal_rule, named_experiments, question, read_experiment


@dataclass
class Job:
    config: dict[str, Any]
    folder: Path
    stamp: str
    swept: dict[str, Any]  # the value of each key that its experiment sweeps
    selected: bool = True  # false where study= filters it out; its earlier result still counts in the summary
    groups: tuple[str, ...] = ()  # the files of conf/ that it was composed from, as Hydra's overrides


@dataclass
class Experiment:
    folder: Path
    summary_folder: Path
    committed: bool  # one of ours, unchanged
    question: str
    jobs: list[Job] = field(default_factory=list)


def plan(names: list[str], overrides: Grid, results: Path, config_dir: Path | None = None) -> list[Experiment]:
    """The experiments that a command asks for. Without `names`, the overrides describe their own."""
    overrides = {key: values for key, values in overrides.items() if (key, values) != ("profile", ["full"])}
    if "data.path" in overrides and not names and "study" not in overrides:
        raise InputError(f"data.path needs study=, one of: {', '.join(settings.STUDIES)}.")
    if not names and "data" not in overrides and ("study" not in overrides or len(overrides) == 1):
        names = ["papers"]
    if not names:
        return [_experiment("adhoc", combine([{}], overrides, config_dir), overrides, results)]
    studies = overrides.pop("study", None)
    for study in studies or []:
        settings.conf("study", str(study))
    experiments = []
    for name in named_experiments() if "all" in names else names:
        path = experiment_file(name)
        grids = combine(read_experiment(path), overrides, config_dir)
        experiment = _experiment(path.stem, grids, overrides, results, studies, name in named_experiments())
        experiment.question = question(path)
        experiments += [experiment] if any(job.selected for job in experiment.jobs) else []
    if not experiments:
        raise InputError(f"experiment={','.join(names)} has no job{f' of study={studies[0]}' if studies else ''}.")
    return experiments


def _experiment(
    name: str, grids: list[Grid], overrides: Grid, results: Path, studies: list[str] | None = None, ours: bool = False
) -> Experiment:
    if (size := sum(math.prod(map(len, grid.values())) for grid in grids)) > limits.JOBS:
        raise InputError(f"That is {size:,} jobs, above the limit of {limits.JOBS:,}.")
    points = [dict(zip(grid, values)) for grid in grids for values in itertools.product(*grid.values())]
    keys = [key for key in dict.fromkeys(itertools.chain(*points)) if key not in ("study", "data")]
    owners = [_study(point, studies) for point in points]
    tried = {key: {(study, repr(point.get(key))) for study, point in zip(owners, points)} for key in keys}
    swept = [key for key in keys if len(tried[key]) > len(set(owners))]  # those that vary within a study
    committed = ours and not overrides
    folder = results / name if committed else results / "local" / name
    jobs: dict[Path, Job] = {}
    refusals: dict[str, str] = {}
    effective: set[str] = set()
    for study, point in zip(owners, points):
        selected = studies is None or study in studies
        if selected or committed:
            groups = _groups(study, point)
            config, idle = _without_idle(_config(study, groups, with_defaults(study, point)))
            refusals |= idle
            effective |= dict(_values(point)).keys() - idle.keys()
            data = provenance.data_hash(config)
            run = _run_name(config, {key: point[key] for key in swept if key in point}, None if committed else data)
            values = dict(settings.leaves(config)) | {"profile": "full"} | point
            job = Job(
                config, folder / study / run, stamp(config, data), {key: values.get(key) for key in swept}, selected
            )
            job.groups = groups
            jobs[job.folder] = job
    typed = [key.lstrip("~") for point in points for key, _ in _values(overrides if ours else point)]
    for key in (key for key in typed if key in refusals and key not in effective):
        raise InputError(refusals[key])
    whole = committed or not (overrides or studies)
    summary = folder if whole else folder / f"summary-{settings.digest([path.name for path in jobs])[:8]}"
    return Experiment(folder, summary, committed, "", list(jobs.values()))


def _study(point: dict[str, Any], studies: list[str] | None) -> str:
    study = point.get("study") or settings.study_of(str(point.get("data", point.get("data.name", "simulated"))))
    if not study and not (studies and len(studies) == 1):
        raise InputError(f"Say which study to run: study= one of {', '.join(settings.STUDIES)}.")
    return str(study or (studies or [])[0])


def _groups(study: str, point: dict[str, Any]) -> tuple[str, ...]:
    data = str(point.get("data", point.get("data.name", "simulated")))
    settings.defaults(study, data)  # refuses a wrong name more plainly than Hydra does
    profile = point.get("profile", "full")
    if profile not in PROFILES:
        raise InputError(f"There is no profile={profile}. Choose full or quick.")
    profile = f"quick/{study}" if profile == "quick" and study in settings.choices("profile/quick") else "full"
    return f"study={study}", f"data={data}", f"profile={profile}"


@cache
def _composed(groups: tuple[str, ...]) -> DictConfig:
    with initialize_config_dir(str(settings.ROOT / "conf"), version_base="1.3"):
        config = compose("config", list(groups))
    return OmegaConf.masked_copy(config, list(settings.RUN_KEYS))


def _config(study: str, groups: tuple[str, ...], point: dict[str, Any]) -> dict[str, Any]:
    """One job's resolved and checked settings."""
    config = deepcopy(_composed(groups))
    literals = []
    try:
        for key, value in _values(point):
            settings.check_key(study, key)
            if literal_rule(key):
                literals.append(settings.nested(key, value))
            else:
                OmegaConf.update(config, key, value, force_add=True)
        plain: Any = OmegaConf.to_container(config, resolve=True)
    except OmegaConfBaseException as error:
        raise InputError(str(error).splitlines()[0]) from error
    plain = settings.merged(plain, *literals)
    settings.check(plain)
    if plain["report"] == "auto":
        is_for_engineer = plain["data"]["path"] or plain["language"] == "zh"
        plain["report"] = "short" if is_for_engineer and not plain["notebook"] else "chapter"
    if plain["notebook"] and plain["report"] != "chapter":
        raise InputError(f"report={plain['report']} has no effect beside notebook=, which is run whole.")
    if plain["language"] == "zh" and plain["report"] != "short":
        raise InputError("language=zh needs report=short: the chapters and the scores are in English.")
    return plain


def _without_idle(config: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The config with defaults for the settings that do not affect its data, and the reason for each of those."""
    idle = settings.idle_keys(config)
    usual = dict(settings.leaves(settings.defaults(config["study"], config["data"]["name"])))
    return settings.merged(config, *(settings.nested(key, usual.get(key)) for key in idle)), idle


def _values(point: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    return settings.leaves({key: value for key, value in point.items() if key not in GROUPS})


def label(value: Any) -> Any:
    """A swept value as folder names and summaries show it."""
    return "+".join(map(str, value)) if isinstance(value, list) else "null" if value is None else value


def _run_name(config: dict[str, Any], swept: dict[str, Any], data_hash: str | None) -> str:
    """Readable and stable. A local run's name ends in a hash of its settings and data."""
    parts = [f"{key.rpartition('.')[2]}={label(value)}" for key, value in swept.items() if key != "data.path"]
    name = ",".join([provenance.data_name(config), *parts])
    safe = re.sub(r"[^\w.,=+-]+", "_", name)[:60].strip("._") or "run"
    return safe if safe == name and not data_hash else f"{safe}-{settings.digest(config, data_hash)[:8]}"
