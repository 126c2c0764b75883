"""A whole command: check every job, run those that are due, then summarise."""

import importlib
import json
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from railfault import InputError, language, settings
from railfault.report import provenance
from railfault.report.folder import MANIFEST, local_folder, recover, remove_folder
from railfault.sweep.arguments import Request
from railfault.sweep.freshness import is_fresh, stamp
from railfault.sweep.job import Options, Outcome, scratch_for
from railfault.sweep.launch import command_config, launch
from railfault.sweep.plan import Experiment, Job, plan
from railfault.sweep.show import show
from railfault.sweep.summary import summarise
from railfault.temporary import temporary_folder


def sweep(request: Request) -> int:
    """Returns the exit status."""
    config = command_config(request.command)
    results = Path(config.results if request.results is None else request.results).expanduser()
    experiments = plan(request.experiments, request.grid, results, request.config_dir)
    options = Options(results, config.force, config.timeout)
    jobs = list({job.folder: job for experiment in experiments for job in experiment.jobs if job.selected}.values())
    if request.cfg or request.info:
        show(request, jobs, config)
        return 0
    due = {job.folder: job for job in jobs if options.force or not is_fresh(job.folder, job.stamp)}
    if config.dry_run or not any(job.config["data"].get("ask") for job in jobs):
        print(f"{len(jobs)} job(s): {len(jobs) - len(due)} up to date, {len(due)} to run.", flush=True)
    if config.dry_run:
        print(*(f"  {'to run    ' if job.folder in due else 'up to date'} {job.folder}" for job in jobs), sep="\n")
        return 0

    if asked := [job for job in jobs if job.config["data"].get("ask")]:
        for job in asked:
            print(_answer(job, results))
        return 0

    absent = _without_data(due.values())
    outcomes = {} if "all" in request.experiments else {folder: Outcome(reason) for folder, reason in absent.items()}
    ready = [job for job in due.values() if job.folder not in absent]
    first = list(config.slowest)
    ready.sort(key=lambda job: [*first, job.config["study"]].index(job.config["study"]))
    outcomes |= _run(ready, options, request.command)

    failures = {folder: outcome.failure for folder, outcome in outcomes.items() if outcome.failure}
    for job in jobs:
        if job.folder in absent and job.folder not in failures:
            print(f"\n{job.folder}\n  Skipped, and any earlier result kept: {absent[job.folder]}")
        elif job.folder not in failures:
            _announce(job, outcomes.get(job.folder, Outcome()))
    for experiment in experiments:
        _clear_older_runs(experiment, results)
        if summary := summarise(experiment, options, left_out=failures.keys()):
            answer = summary.with_name("answer.txt").read_text(encoding="utf-8").splitlines()
            print(f"\nSummary: {summary}", *([] if experiment.committed else answer), sep="\n  ")
    if any(experiment.committed for experiment in experiments):
        from railfault.book import build_index

        print(f"Index: {build_index(results)}")
    if failures:
        listed = (f"\n{folder}\n  " + cause.replace("\n", "\n  ") for folder, cause in failures.items())
        raise InputError(f"{len(failures)} of {len(jobs)} job(s) failed.{''.join(listed)}")
    return 0


def _run(jobs: list[Job], options: Options, command: list[str]) -> dict[Path, Outcome]:
    outcomes: dict[Path, Outcome] = {}
    with ExitStack() as stack:
        if sum(job.config["report"] == "metrics" for job in jobs) > 1:
            shared = stack.enter_context(temporary_folder(local_folder(options.results) / ".work"))
            options = replace(options, shared_fits=shared.absolute())
        for timed in (False, True):  # the benchmark waits until it has the computer to itself
            if batch := [job for job in jobs if (job.config["study"] == "speed") == timed]:
                outcomes |= zip((job.folder for job in batch), launch(batch, options, command))
    return outcomes


def _answer(job: Job, results: Path) -> str:
    """The study's answer to `data.ask`, with no notebook. It gets a folder in which to keep its model."""
    config = settings.merged(job.config, {"data": {"ask": None}})
    cache = local_folder(results) / ".ask" / settings.digest(stamp(config, provenance.data_hash(config)))[:16]
    cache.mkdir(parents=True, exist_ok=True)
    with language.using(config["language"]):
        return str(importlib.import_module(f"railfault.{config['study']}").ask(settings.Settings(job.config), cache))


def _without_data(jobs: Iterable[Job]) -> dict[Path, str]:
    """Fetch the public data once, before the jobs start. Returns the jobs that must go without, and why."""
    reasons: dict[str, str] = {}
    absent = {}
    for job in jobs:
        for name in provenance.public_sets(job.config):
            from railfault.public import Unavailable, fetch

            try:
                if name not in reasons:
                    fetch(name)
                    reasons[name] = ""
            except Unavailable as error:
                reasons[name] = str(error)
            if reasons[name]:
                absent[job.folder] = reasons[name]
    return absent


def _announce(job: Job, outcome: Outcome) -> None:
    metrics = json.loads((job.folder / "metrics.json").read_bytes())
    lines = [*metrics.get("decision", []), *(f"Note: {note}." for note in outcome.notes)]
    if "decision" not in metrics or job.config["model"]["extra"]:
        lines.insert(0, metrics["headline"])
    if "decision" in metrics:
        with language.using(metrics["language"]):
            lines.append(language.tr("Open report.html there; the list to act on is predictions.xlsx."))
    print(f"\n{job.folder}", *lines, sep="\n  ")


def _clear_older_runs(experiment: Experiment, results: Path) -> None:
    """Remove what railfault wrote for runs that one of our experiments no longer has."""
    if experiment.committed:
        current = {job.folder for job in experiment.jobs}
        for folder in {path.parent for path in experiment.folder.glob(f"*/[!.]*/{MANIFEST}")} - current:
            with scratch_for(folder, results):
                recover(folder)
                remove_folder(folder)
