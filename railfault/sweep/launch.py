"""Running the jobs: in this process, through one of Hydra's launchers, or on a cluster."""

import importlib.util
import os
import pickle
import signal
import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf

from railfault import InputError, console, settings, startup
from railfault.report.folder import local_folder
from railfault.sweep.job import Options, Outcome, run_job
from railfault.sweep.overrides import quoted
from railfault.sweep.plan import Job
from railfault.temporary import temporary_folder

_CONF = str(settings.ROOT / "conf")


def command_config(overrides: list[str]) -> Any:
    """conf/command.yaml with its launcher, checked. The caller must not change it."""
    return _composed(tuple(overrides))


@cache
def _composed(overrides: tuple[str, ...]) -> Any:
    try:
        with initialize_config_dir(_CONF, version_base="1.3"):
            config = compose("command", list(overrides), return_hydra_config=True)
    except MissingConfigException as error:
        raise InputError(_missing_launcher(error)) from error
    except HydraException as error:
        raise InputError(_unusable(error)) from error
    for key, kinds in {"force": bool, "dry_run": bool, "workers": int, "threads": int, "timeout": (int, float)}.items():
        value = config[key]
        if value is not None and not (isinstance(value, kinds) and value >= 0):  # type: ignore[arg-type]
            raise InputError(f"{key} must be {'true or false' if kinds is bool else 'a positive number'}, not {value}.")
    return config


def _missing_launcher(error: MissingConfigException) -> str:
    group, _, name = str(error.missing_cfg_file).rpartition("/")
    if "submitit" in name and not importlib.util.find_spec("submitit"):
        return 'This launcher needs the slurm extra: python run.py install slurm, or pip install ".[slurm]"'
    known = list(error.options or [])
    return f"There is no {group}={name}. {settings.suggest(name, known)} All: {', '.join(known)}."


def _unusable(error: HydraException) -> str:
    problem = str(error).splitlines()[0]
    if problem.startswith("Could not override 'hydra.launcher."):
        return (
            f"{problem} This launcher has no such setting: choose it with launcher=, and list its own with --cfg hydra."
        )
    return problem


def launch(jobs: list[Job], options: Options, overrides: list[str]) -> list[Outcome]:
    """Run the jobs, with the cores shared out among those that run at once."""
    config = command_config(overrides)
    launcher = config.hydra.launcher
    if "submitit" in launcher._target_:
        options = replace(options, threads=config.threads or launcher.cpus_per_task or 1)
        return _submit(jobs, options, overrides, config)
    is_serial = launcher._target_.endswith("BasicLauncher")
    is_local = is_serial or launcher._target_.endswith("JoblibLauncher")
    cores = _cores(len(jobs))
    asked = 1 if is_serial else launcher.get("n_jobs") or config.workers
    workers = min(asked if asked and asked > 0 else cores, len(jobs))
    options = replace(options, threads=config.threads or max(cores // workers, 1))
    if is_local and workers == 1:
        return [run_job(job, options) for job in jobs]
    return _multirun(jobs, options, [*overrides, f"workers={workers}"], os.getpid() if is_local else None)


def _cores(jobs: int) -> int:
    """joblib also heeds a container's quota, but loading it would keep a single job waiting."""
    if jobs == 1:
        return startup.cores()
    from joblib import cpu_count

    return int(cpu_count())


def _work(options: Options, command: int | None, job: Job) -> Outcome:
    """A job in another process, which ends with the process `command` if that is given."""
    from railfault.sweep.kernel import die_with

    console.tolerate_any_encoding()
    if command:
        die_with(command)
    if command not in (None, os.getpid()):
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to report, and ends this process too
    return run_job(job, options)


def _submit(jobs: list[Job], options: Options, overrides: list[str], config: Any) -> list[Outcome]:
    from railfault.sweep import cluster

    logs = local_folder(options.results) / "logs"  # not temporary: a cluster's jobs outlive a stopped command
    logs.mkdir(exist_ok=True)
    folder = tempfile.mkdtemp(prefix="sweep-", dir=logs)
    launcher: Any = command_config([*overrides, f"hydra.sweep.dir={quoted(folder)}"]).hydra.launcher
    launcher = OmegaConf.to_container(launcher, resolve=True)
    is_slurm = "Slurm" in launcher["_target_"]
    if is_slurm and config.workers:
        launcher["array_parallelism"] = config.workers
    results = cluster.run_all(partial(_work, options, None if is_slurm else os.getpid()), jobs, launcher)
    return [Outcome(str(result)) if isinstance(result, cluster.Lost) else result for result in results]


def _multirun(jobs: list[Job], options: Options, overrides: list[str], command: int | None) -> list[Outcome]:
    """Jobs and outcomes travel as files: no worker is sent all the jobs, and a dead one loses no other's outcome."""
    with temporary_folder(local_folder(options.results) / ".work") as folder:
        for i, job in enumerate(jobs):
            (folder / f"{i}.job").write_bytes(pickle.dumps(job))
        overrides = [*overrides, f"job=range(0,{len(jobs)})", f"hydra.sweep.dir={quoted(str(folder))}"]
        with initialize_config_dir(_CONF, version_base="1.3"):
            hydra: Any = GlobalHydra.instance().hydra
            try:
                task = partial(_task, folder, options, command)
                hydra.multirun("command", task, overrides, with_log_configuration=False)
                cause = "it left no word"
            except Exception as error:  # a worker was killed
                cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        lost = Outcome(f"The launcher lost this job ({cause}).")
        paths = (folder / f"{i}.outcome" for i in range(len(jobs)))
        return [pickle.loads(path.read_bytes()) if path.exists() and path.stat().st_size else lost for path in paths]


def _task(folder: Path, options: Options, command: int | None, config: Any) -> None:
    outcome = _work(options, command, pickle.loads((folder / f"{config.job}.job").read_bytes()))
    (folder / f"{config.job}.outcome").write_bytes(pickle.dumps(outcome))
