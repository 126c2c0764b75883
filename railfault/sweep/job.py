"""One job: execute a study's notebook, and put its folder in place."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from railfault import InputError, settings
from railfault.report import provenance
from railfault.report.folder import local_folder, manifest, recover, replace_folder
from railfault.startup import Startup, imports_for
from railfault.sweep.freshness import STAMP, input_hash, is_fresh, is_shared, notebook_file
from railfault.sweep.plan import Job
from railfault.temporary import temporary_folder


@dataclass(frozen=True)
class Options:
    results: Path
    force: bool = False
    timeout: float | None = None
    threads: int = 1
    shared_fits: Path | None = None  # a folder through which the jobs share the models that their settings leave alike


@dataclass(frozen=True)
class Outcome:
    failure: str = ""
    notes: tuple[str, ...] = ()


@contextmanager
def scratch_for(folder: Path, results: Path) -> Iterator[Path]:
    """An empty working folder, and the lock that keeps other commands off `folder` meanwhile."""
    work = local_folder(results) / ".work"
    lock = work / f"{settings.digest(folder.relative_to(results).as_posix())[:12]}.lock"
    with FileLock(lock), temporary_folder(work) as scratch:
        yield scratch


def run_job(job: Job, options: Options) -> Outcome:
    """Never raises for a fault of the job's own, so that the other jobs go on."""
    name = job.folder.relative_to(options.results).as_posix()
    start = time.monotonic()
    try:
        with scratch_for(job.folder, options.results) as scratch:
            recover(job.folder)
            if not options.force and is_fresh(job.folder, job.stamp):  # another command has just done it
                return Outcome()
            print(f"  started  {name}\n", end="", flush=True)
            outcome = _execute(job, options, scratch)
    except (InputError, OSError) as error:
        outcome = Outcome(str(error))
    except Exception as error:
        outcome = Outcome(f"{type(error).__name__}: {error}")
    ending = "FAILED  " if outcome.failure else "finished"
    print(f"  {ending} {name} ({time.monotonic() - start:.0f} s)\n", end="", flush=True)
    return outcome


def parameters(config: dict[str, Any]) -> dict[str, Any]:
    """The notebook's parameters, without what it would take from conf/ anyway."""
    usual = dict(settings.leaves(settings.defaults(config["study"], config["data"]["name"])))
    usual["data.name"] = "simulated"
    given = settings.leaves({key: config[key] for key in ("data", "model", "evaluation")})
    changes = (
        settings.nested(key, value) for key, value in given if key not in usual or repr(usual[key]) != repr(value)
    )
    shared = {"short": ["study", "language"], "metrics": ["study"]}.get(config["report"], [])
    return settings.merged({key: config[key] for key in ["seed", *(shared if is_shared(config) else [])]}, *changes)


def _startup(config: dict[str, Any], options: Options) -> Startup:
    """Only others' models, and the benchmark's peers, gain from more than one thread of BLAS."""
    pools = options.threads if config["model"]["extra"] or config["study"] == "speed" else 1
    return Startup(imports_for(config["study"], config["report"]), options.threads, pools, options.shared_fits)


def _execute(job: Job, options: Options, scratch: Path) -> Outcome:
    from railfault.report import page  # now, while the kernel is still loading
    from railfault.sweep.kernel import Failed, execute

    config = job.config
    output = scratch / "output"
    copy = scratch / "report.ipynb"
    failed = options.results / "local" / "failed" / f"{'-'.join(job.folder.parts[-3:])}.ipynb"
    try:
        given = parameters(config) | {"output_dir": str(output)}
        executed = execute(notebook_file(config), given, copy, _startup(config, options), options.timeout)
        if not (output / "metrics.json").exists():
            raise Failed("the notebook stopped before its last cell")
    except Failed as failure:
        if not copy.exists():
            return Outcome(str(failure))
        failed.parent.mkdir(exist_ok=True)
        return Outcome(f"{failure}\nSee {copy.replace(failed)}")
    if not job.stamp.endswith(input_hash(config, provenance.data_hash(config))):
        return Outcome("Its data, notebook or model changed after the command began. Run the command again.")
    from railfault.report import notebooks

    files = {name: (output / name).read_bytes() for name in manifest(output)}
    metrics = json.loads(files["metrics.json"])
    report = notebooks.present(executed, metrics.get("title"))
    files["report.html"] = page.single(report, language=metrics.get("language", "en"), code="title" not in metrics)
    files |= {"report.ipynb": notebooks.to_bytes(report), STAMP: job.stamp.encode()}
    return Outcome(notes=tuple(replace_folder(job.folder, files)))
