"""What the command works out before any kernel starts."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from railfault import settings
from railfault.report import provenance
from railfault.sweep import freshness, overrides
from railfault.sweep.command import main
from railfault.sweep.plan import plan


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def jobs(*arguments, names=()):
    grid = {key: overrides.parse(key, text) for key, text in map(overrides.split, arguments)}
    return [job for experiment in plan(list(names), grid, Path("results")) for job in experiment.jobs if job.selected]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("study=forcast", "Did you mean forecast"),
        ("study=forecast model.windw=3", "Did you mean model.window"),
        ("study=forecast +model.windw=3", "Did you mean model.window"),
        ("study=forecast model.window=10,0", "model.window must be bigger than or equal to 1, not 0"),
        ("study=forecast model.window=ten", "must be integer"),
        ("study=forecast model.window=null", "must be integer"),
        ("study=forecast model.recommended=3", "group of settings"),
        ("study=forecast model.optimiser=adan", "must be one of"),
        ("study=forecast model.window=[1", "cannot be read"),
        ("study=text data=ttc_subway", "belongs to study=forecast"),
        ("data.path=a.csv", "needs study="),
        ("study=forecast data.path=absent.csv", "No such file: absent.csv"),
        ("study=text data.new=a.csv", "data.new has no effect on this run: it needs data.path"),
        ("study=forecast data=ttc_subway data.path=a.csv", "not both"),
        ("study=forecast +model.extra.mine._target_=nowhere.Net", "no nowhere.py"),
        ("study=forecast seed=range(0,20000)", "above the limit"),
        ("experiment=paper", "Did you mean papers"),
        ("experiment=forecast_factors study=text", "no job of study=text"),
        ("profile=fast", "full or quick"),
        ("launcher=slurn", "Did you mean slurm"),
        ("workers=many", "workers must be"),
        ("forecast", "key=value"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(arguments, message, capsys):
    Path("a.csv").touch()
    assert main(arguments.split()) == 1
    assert message in capsys.readouterr().err
    assert not Path("results").exists()


@pytest.mark.parametrize("name", ["闸机 故障(1),[终].xlsx", "it's=2020_01.csv", "~old.csv", "${x}.csv", "2020_01"])
def test_paths_and_headers_are_taken_as_typed(name):
    Path(name).touch()
    (job,) = jobs("study=forecast", f"data.path={name}", f"data.columns.date={name}\\a", "data.series=[扇门,B 2]")
    assert (job.config["data"]["path"], job.config["data"]["columns"]["date"]) == (name, f"{name}\\a")
    assert job.config["data"]["series"] == ["扇门", "B 2"]
    assert job.config["report"] == "short"
    assert job.folder.parent == Path("results/local/adhoc/forecast")


def test_only_our_unchanged_experiments_leave_local():
    assert [job.folder for job in jobs()] == [Path("results/papers", study, "simulated") for study in settings.STUDIES]
    assert [job.folder for job in jobs("study=track", "profile=full")] == [Path("results/papers/track/simulated")]
    assert {job.folder.parts[1] for job in jobs("profile=quick") + jobs("seed=1", names=["public"])} == {"local"}
    assert [job.config["study"] for job in jobs("data=ttc_subway,hydraulic")] == ["forecast", "multifault"]


def test_all_is_every_experiment_and_each_is_valid():
    assert {job.folder.parts[1] for job in jobs(names=["all"])} == set(overrides.named_experiments())


@pytest.mark.parametrize(
    "text",
    [
        "study: forecast\nmodel: {epochs: 5}\nsweep:\n  seed: [0, 1]\n  model.window: [10, 12]\n",
        "# @package _global_\ndefaults:\n  - override /study: forecast\nmodel: {epochs: 5}\n"
        "hydra:\n  sweeper:\n    params:\n      seed: range(0,2)\n      model.window: 10,12\n",
    ],
)
def test_a_users_experiment(text):
    Path("mine.yaml").write_text(text)
    found = [job.config for job in jobs(names=["mine.yaml"])]
    assert [(c["seed"], c["model"]["window"], c["model"]["epochs"]) for c in found] == [
        (0, 10, 5),
        (0, 12, 5),
        (1, 10, 5),
        (1, 12, 5),
    ]


def test_too_much_data_is_refused_unread(monkeypatch, capsys):
    monkeypatch.setattr("railfault.limits.RUN_BYTES", 3)
    Path("log.csv").write_text("four")
    assert main(["study=forecast", "data.path=log.csv"]) == 1
    assert "above a run's limit" in capsys.readouterr().err


def test_next_months_file_gets_a_folder_of_its_own():
    Path("log.csv").write_text("january")
    (first,) = jobs("study=forecast", "data.path=log.csv")
    assert jobs("study=forecast", "data.path=log.csv") == [first]
    Path("log.csv").write_text("february")
    assert jobs("study=forecast", "data.path=log.csv")[0].folder != first.folder


def test_the_stamp_follows_a_users_model_and_what_that_imports():
    def stamp():
        return jobs("study=forecast", "+model.extra.mine._target_=my_models.Net")[0].stamp

    Path("my_models.py").write_text("import helper")
    Path("helper.py").write_text("a = 1")
    before = stamp()
    Path("unrelated.py").write_text("a = 2")
    assert stamp() == before
    Path("helper.py").write_text("a = 2")
    assert stamp() != before


def test_the_stamp_follows_the_code_that_a_study_can_reach_and_no_other(tmp_path, monkeypatch):
    (job,) = plan([], {"study": ["forecast"], "seed": [0]}, tmp_path)[0].jobs
    shutil.copytree(settings.ROOT / "notebooks", "notebooks")
    shutil.copytree(Path(settings.__file__).parent, "railfault", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(settings, "__file__", str(tmp_path / "railfault/settings.py"))
    monkeypatch.setattr(settings, "ROOT", tmp_path)
    monkeypatch.setattr(freshness, "code_hash", freshness.code_hash.__wrapped__)
    reached = ["railfault/forecast/paper/__init__.py", "railfault/tables/table.py", "notebooks/forecast.ipynb"]
    for name in [*reached, "railfault/text/__init__.py", "notebooks/text.ipynb", "notebooks/apply.ipynb"]:
        before = freshness.stamp(job.config, "")
        Path(name).write_bytes(Path(name).read_bytes() + b"\n")
        assert (freshness.stamp(job.config, "") != before) == (name in reached), name
    monkeypatch.setattr(provenance, "versions", lambda versions=provenance.versions(): versions | {"numpy": "9"})  # noqa: B008
    assert freshness.stamp(job.config, "") != before


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("main(['--help'])", "hydra numpy"),
        ("main(['study=text', 'model.typo=1'])", "numpy papermill"),
        *((f"import railfault.{study}", "tensorflow matplotlib statsmodels papermill") for study in settings.STUDIES),
    ],
)
def test_start_up_loads_nothing_that_it_does_not_use(code, unwanted):
    script = f"import sys; from railfault.sweep.command import main; {code}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not set(unwanted.split()) & set(loaded)
