"""Running jobs through submitit, on Slurm or on this computer, and collecting each job's own result.

Hydra's launcher gives up on all the jobs at the first that dies, so only its settings are used.
"""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import submitit
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf
from submitit.core.utils import FailedJobError, FailedSubmissionError, UncompletedJobError

from railfault import InputError

ARRAY_SIZE = 1001  # Slurm's default MaxArraySize


class Lost(str):
    """In place of a job's result: why there is none."""


@dataclass
class _Requeueable(submitit.helpers.Checkpointable):
    """So that hydra.launcher.max_num_timeout can send a job again."""

    task: Callable[[Any], Any]

    def __call__(self, item: Any) -> Any:
        return self.task(item)


def run_all(task: Callable[[Any], Any], items: list[Any], launcher: dict[str, Any]) -> list[Any]:
    """`task(item)` for each item, or `Lost`. `launcher` is Hydra's `hydra.launcher`."""
    executor = _executor(launcher)
    submitted = []
    refused = []
    for start in range(0, len(items), ARRAY_SIZE):
        array = items[start : start + ARRAY_SIZE]
        try:
            submitted += executor.map_array(_Requeueable(task), array)
        except (FailedJobError, FailedSubmissionError) as error:
            refused = [Lost(f"Slurm refused this job: {' '.join(str(error).split())}")] * (len(items) - start)
            break
        print(f"  submitted {len(array)} job(s), from {submitted[start].job_id}", flush=True)
    return [*map(_result, submitted), *refused]


def _executor(launcher: dict[str, Any]) -> Any:
    if os.name == "nt":
        raise InputError("Slurm and submitit do not run on Windows. Use launcher=parallel.")
    cluster = "slurm" if "Slurm" in launcher["_target_"] else "local"
    shared = {field.name for field in fields(BaseQueueConf)}
    options = {key if key in shared else f"slurm_{key}": value for key, value in launcher.items() if key != "_target_"}
    folder = options.pop("submitit_folder")
    retries = options.pop("slurm_max_num_timeout", 0)
    try:
        executor = submitit.AutoExecutor(folder, cluster, **{f"{cluster}_max_num_timeout": retries})
    except RuntimeError as error:
        raise InputError("Slurm's srun is not on the PATH. Without a cluster, use launcher=parallel.") from error
    executor.update_parameters(**options)
    return executor


def _state(job: Any) -> str:
    """Slurm records an array that is cancelled before any of it starts as one job, which submitit never sees end."""
    array, _, index = job.job_id.partition("_")
    return str(job.watcher.get_state(array) if index and job.state == "UNKNOWN" else job.state)


def _result(job: Any) -> Any:
    while not job.done() and not _state(job).startswith("CANCELLED"):
        time.sleep(1)
    # submitit waits 15 s for the result of each dead job, which only a job that completed deserves.
    if job.paths.result_pickle.exists() or job.state == "COMPLETED":
        try:
            return job.results()[0]
        except (FailedJobError, UncompletedJobError):
            pass
    return Lost(f"Job {job.job_id} ended without a result (state {_state(job)}).\nSee {job.paths.folder}")
