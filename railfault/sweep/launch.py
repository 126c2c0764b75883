"""Handing jobs to Hydra's sweeper and launchers."""

import importlib.util
import os
import pickle
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from railfault import InputError, settings
from railfault.report.folder import local_folder
from railfault.sweep.job import Options, Outcome, run_job
from railfault.sweep.plan import Job

_CONF = str(settings.ROOT / "conf")


def command_config(overrides: list[str]) -> Any:
    """conf/command.yaml with its launcher, checked."""
    for name in (text.partition("=")[2] for text in overrides if text.startswith("launcher=")):
        if "submitit" in str(settings.conf("launcher", name)) and not importlib.util.find_spec("submitit"):
            raise InputError(f'launcher={name} needs the slurm extra: pip install ".[slurm]"')
    try:
        with initialize_config_dir(_CONF, version_base="1.3"):
            config = compose("command", overrides, return_hydra_config=True)
    except HydraException as error:
        raise InputError(str(error).splitlines()[0]) from error
    for key, kinds in {"force": bool, "dry_run": bool, "workers": int, "threads": int, "timeout": (int, float)}.items():
        value = config[key]
        if value is not None and not (isinstance(value, kinds) and value >= 0):  # type: ignore[arg-type]
            raise InputError(f"{key} must be {'true or false' if kinds is bool else 'a positive number'}, not {value}.")
    return config


def cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def _task(folder: Path, options: Options, command: int | None, config: Any) -> None:
    from railfault.sweep.kernel import die_with

    if command:
        die_with(command)
    outcome = run_job(pickle.loads((folder / f"{config.job}.job").read_bytes()), options)
    (folder / f"{config.job}.outcome").write_bytes(pickle.dumps(outcome))


def launch(jobs: list[Job], options: Options, overrides: list[str]) -> list[Outcome]:
    """Run the jobs, with the cores shared out among those that run at once."""
    config = command_config(overrides)
    launcher, logs = config.hydra.launcher, local_folder(options.results) / "hydra"
    asked = launcher.get("n_jobs") or config.workers
    workers = min(asked if asked and asked > 0 else cores(), len(jobs))
    options = replace(options, threads=config.threads or launcher.get("cpus_per_task") or max(cores() // workers, 1))
    logs.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="sweep-", dir=logs))
    for i, job in enumerate(jobs):  # a file each, so that no worker is sent all the jobs
        (folder / f"{i}.job").write_bytes(pickle.dumps(job))
    quoted = QuotedString(str(folder), Quote.single).with_quotes()
    overrides = [*overrides, f"workers={workers}", f"job=range(0,{len(jobs)})", f"hydra.sweep.dir={quoted}"]
    task = partial(_task, folder, options, None if "Slurm" in launcher._target_ else os.getpid())
    with initialize_config_dir(_CONF, version_base="1.3"):
        hydra: Any = GlobalHydra.instance().hydra
        try:
            hydra.multirun("command", task, overrides, with_log_configuration=False)
            cause = "it left no word"
        except Exception as error:  # a worker was killed, or the cluster ended a job
            cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
    lost = Outcome(f"The launcher lost this job ({cause}).\nSee {folder}")
    paths = (folder / f"{i}.outcome" for i in range(len(jobs)))
    return [pickle.loads(path.read_bytes()) if path.exists() and path.stat().st_size else lost for path in paths]
