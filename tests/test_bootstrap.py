"""run.py, without installing anything. CI installs with it."""

import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import run


def test_uv_gets_the_mirror_that_pip_would_use():
    listing = (
        ":env:.trusted-host='mirror.example other.example'\n"
        "install.index-url='http://mirror.example/simple?a=b'\n"
        "global.index-url='https://old.example/simple'\n"
        "download.proxy='http://unused.example'\n"
        "global.find-links='\\nC:\\\\wheels\\nD:\\\\more'\n"
    )
    environment = run.uv_environment(run.pip_settings(listing))
    assert environment["UV_DEFAULT_INDEX"] == "http://mirror.example/simple?a=b"
    assert environment["UV_INSECURE_HOST"] == "mirror.example other.example"
    assert environment["UV_FIND_LINKS"] == "C:\\wheels,D:\\more"
    assert "ALL_PROXY" not in environment


def test_it_installs_only_what_is_missing_and_no_linter(tmp_path, monkeypatch):
    for name in ("pyproject.toml", "constraints.txt", "python"):
        (tmp_path / name).touch()
    calls = []
    for name, value in dict(
        ROOT=tmp_path, VENV=tmp_path, PYTHON=tmp_path / "python", find_pip=list, find_uv=str
    ).items():
        monkeypatch.setattr(run, name, value)
    monkeypatch.setattr(run.subprocess, "check_output", lambda *_, **__: "")
    monkeypatch.setattr(run.subprocess, "run", lambda command, **_: calls.append(command))
    for parts in ([], [], ["test", "slurm"], ["slurm"], []):
        run.install(parts)
    (tmp_path / "constraints.txt").write_text("numpy==9")
    run.install([])
    asked = [call[call.index("--editable") + 1 : -1] for call in calls]
    assert asked == [["."], [".[slurm]", "--group=test"], [".[slurm]", "--group=test"]]


def test_every_dependency_has_a_lower_bound_and_a_tested_version_within_it():
    project = tomllib.loads((run.ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    lines = (run.ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    tested = dict(line.split()[0].split("==") for line in lines if not line.startswith("#"))
    lists = [project["project"]["dependencies"], *project["project"]["optional-dependencies"].values()]
    lists += [project["dependency-groups"][group] for group in run.GROUPS]
    for requirement in (Requirement(line) for lines in lists for line in lines if not line.startswith("railfault")):
        assert ">=" in str(requirement.specifier), requirement
        assert tested[canonicalize_name(requirement.name)] in requirement.specifier, requirement
