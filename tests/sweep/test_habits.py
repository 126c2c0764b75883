"""What a user of Hydra types without thinking."""

import tomllib
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest
import yaml

import railfault
from railfault import settings
from railfault.sweep import overrides
from railfault.sweep.command import main


@pytest.fixture
def printed(tmp_path, monkeypatch, capsys):
    """The YAML documents that a command prints with --cfg."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, cfg="job"):
        assert main(["--cfg", cfg, *arguments.split()]) == 0, capsys.readouterr().err
        assert not Path("results").exists()
        return list(yaml.safe_load_all(capsys.readouterr().out))

    return run


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def test_cfg_prints_each_jobs_settings(printed):
    configs = printed("-m data=ttc_subway model.window=3,4 --resolve")
    assert [(config["study"], config["model"]["window"]) for config in configs] == [("forecast", 3), ("forecast", 4)]
    assert printed("study=forecast seed=5 -p seed") == [5]
    (config,) = printed("study=forecast hydra.launcher.n_jobs=3", "all")
    assert (config["study"], config["hydra"]["launcher"]["n_jobs"]) == ("forecast", 3)


def test_info_names_the_files_behind_a_job_once(printed, capsys):
    assert main(["--info", "study=track", "profile=quick", "seed=77"]) == 0
    output = capsys.readouterr().out
    for part in ("JoblibLauncher\n", "profile: quick/track", "Defaults List", "seed: 77"):
        assert output.count(part) == 1, part
    assert main(["study=track", "--info", "defaults-tree"]) == 0
    assert "JoblibLauncher" not in capsys.readouterr().out


def test_a_tilde_puts_a_key_back_to_the_studys_default(printed):
    write(
        "mine.yaml", "data: ttc_subway\nmodel.extra.ridge._target_: sklearn.linear_model.Ridge\nsweep: {seed: [1, 2]}"
    )
    (config,) = printed("experiment=mine.yaml ~seed ~model.extra.ridge ~evaluation.lead")
    assert (config["seed"], config["model"]["extra"], config["evaluation"]["lead"]) == (0, {}, None)
    assert config["data"]["name"] == "ttc_subway"
    assert printed("study=forecast seed=4 ~seed -p seed") == [0]
    assert printed("study=forecast ~seed seed=4 -p seed") == [4]


def test_glob_gives_each_study_its_own_sets(printed):
    assert printed("study=glob(*) -p study") == list(settings.STUDIES)
    assert printed("study=forecast data=glob(*,exclude=mta*) -p data.name") == ["simulated", "ttc_subway"]
    assert printed("data=glob(fra*) -p data.name") == ["fra_equipment", "fra_groups"]
    assert len(printed("study=track profile=glob(*) -p study")) == 2
    assert set(printed("experiment=glob(track_*) -p study")) == {"track"}


def test_config_dir_adds_the_users_own_groups(printed):
    write("log.csv", "")
    write("配置/model/short.yaml", "window: 3\nepochs: 7")
    write("配置/model/long.yaml", "window: 12")
    write("配置/data/depot.yaml", "defaults: [{override /study: forecast}]\npath: log.csv")
    write("配置/data/doors.yaml", "defaults: [ttc_subway]\nseries: [EUDO]")
    write("配置/profile/tiny.yaml", "# @package _global_\nmodel: {epochs: 1}")
    write("配置/experiment/mine.yaml", "defaults: [{override /data: depot}, {/model: long}]\nseed: 9")
    write("配置/hydra/launcher/ours.yaml", "defaults: [submitit_slurm]\npartition: short")
    models = printed("--config-dir 配置 study=forecast +model=glob(*) model.epochs=2 -p model")
    assert [(model["window"], model["epochs"]) for model in models] == [(12, 2), (3, 2)]
    (config,) = printed("-cd 配置 +experiment=mine profile=tiny")
    assert (config["data"]["path"], config["seed"]) == ("log.csv", 9)
    assert (config["model"]["window"], config["model"]["epochs"]) == (12, 1)
    (data,) = printed("-cd 配置 data=doors -p data")
    assert (data["name"], data["series"]) == ("ttc_subway", ["EUDO"])
    assert printed("-cd 配置 study=track hydra/launcher=ours -p hydra.launcher.partition", "hydra") == ["short"]


@pytest.mark.parametrize(("hydras", "ours"), [("basic", "serial"), ("joblib", "parallel"), ("submitit_slurm", "slurm")])
def test_hydras_names_for_the_launchers(printed, hydras, ours):
    assert printed(f"study=track hydra/launcher={hydras}", "hydra") == printed(f"study=track launcher={ours}", "hydra")


def test_a_range_of_fractions_is_exact():
    assert overrides.parse("model.sigma", "range(0.1,0.5,0.1)") == [0.1, 0.2, 0.3, 0.4]
    assert overrides.parse("model.sigma", "sort(range(0.1,0.5,0.1),reverse=true)") == [0.4, 0.3, 0.2, 0.1]
    random = Random(0)
    for _ in range(40):
        start, step, count = random.randint(-50, 50), random.choice([1, 3, 7, -10]), random.randint(1, 20)
        text = f"range({start / 100},{(start + count * step) / 100},{step / 100})"
        assert overrides.parse("model.sigma", text) == [float(Fraction(start + i * step, 100)) for i in range(count)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("hydra.run.dir=out", "results=FOLDER"),
        ("hydra.sweep.dir=out", "results=FOLDER"),
        ("hydra.job.chdir=true", "has no effect"),
        ("hydra/job_logging=none", "has no effect"),
        ("hydra/sweeper=optuna", "evaluation.part=validation"),
        ("model.dropout=interval(0,1)", "evaluation.part=validation"),
        ("hydra.launcher.partition=short", "no such setting"),
        ("+hydra.launcher.partition=short", "no such setting"),
        ("hydra/launcher=joblb", "Did you mean joblib"),
        ("hydra/launcher=basic launcher=slurm", "not both"),
        ("~model.windw", "Did you mean model.window"),
        ("~model.extra.absent", "no such setting"),
        ("seed=glob(*)", "matches nothing"),
        ("data=glob(fra*)", "matches nothing"),
        ("seed=range(0,1000000000000)", "above the limit"),
        ("seed=range(3,0)", "is empty"),
        ("seed=range(0,3,0)", "step of 0"),
        ("--config-dir absent", "no such folder"),
        ("--cfg jb", "invalid choice"),
        ("--cfg job -p model.windw", "no such setting"),
        ("--force", "nor one of the flags"),
    ],
)
def test_what_cannot_work_is_refused_with_what_to_do(printed, capsys, arguments, message):
    assert main(["study=forecast", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
    assert not Path("results").exists()


def test_an_experiment_with_idle_hydra_keys_runs_and_names_them(printed, capsys):
    write("mine.yaml", "study: track\nhydra: {mode: MULTIRUN, run: {dir: out}, sweeper: {params: {seed: '1,2'}}}")
    assert main(["experiment=mine.yaml", "--dry-run"]) == 0
    output, notes = capsys.readouterr()
    assert "2 job(s)" in output
    assert notes == "Note: in mine.yaml, hydra.run.dir=out has no effect. Choose the folder with results=FOLDER.\n"


def test_the_version_is_the_same_everywhere(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"railfault {railfault.__version__}\n"
    project = tomllib.loads((settings.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    citation = yaml.safe_load((settings.ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert project["version"] == citation["version"] == railfault.__version__
