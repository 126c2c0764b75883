"""Every command and example in the docs is run; a sweep that would take long runs as a dry run."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from railfault.settings import ROOT
from railfault.sweep.command import HELP, main

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
RUN_ELSEWHERE = {"teaching.md"}  # by tests/course
SET_UP = ("python run.py test",)  # which .ci/run runs


def run_command(words):
    if words[0] == "papermill":
        words[1] = str(ROOT / words[1])
        subprocess.run([sys.executable, "-m", *words, "--prepare-only"], check=True, capture_output=True)
        return
    assert words[0] == "railfault"
    if words[1:2] == ["fetch"] and not os.environ.get("RAILFAULT_DATA"):
        return
    if words[1:] == ["book"]:
        shutil.copytree(ROOT / "results/papers", "results/papers")
    files = [value for word in words for value in re.findall(r"^[\w.]+=(.+\.(?:csv|xlsx|wav|mat|npy|txt)|.+/)$", word)]
    made_up = [Path(file.replace("*", "a") + "a.csv" * file.endswith("/")) for file in files]
    for file in made_up:
        file.parent.mkdir(exist_ok=True)
        file.exists() or file.touch()
    is_short = (made_up and all(file.stat().st_size for file in made_up)) or "my_models" in str(words)
    is_sweep = len(words) == 1 or any("=" in word for word in words)
    assert main(words[1:] + ["dry_run=true"] * (is_sweep and not is_short)) == 0, words


@pytest.mark.parametrize("page", [page for page in PAGES if page.name not in RUN_ELSEWHERE], ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M):
        if language == "yaml" or code.startswith("# my_models.py"):
            Path("mine.yaml" if language == "yaml" else "my_models.py").write_text(code, encoding="utf-8")
        elif language == "python" and (os.environ.get("RAILFAULT_DATA") or "needs the public data" not in code):
            exec(code, names)
        elif language == "sh":
            for line in code.splitlines():
                if not any(command in line for command in SET_UP):
                    run_command(shlex.split(line.replace("python run.py", "railfault"), comments=True))
        elif language != "python":
            assert "railfault " not in code


def test_the_examples_in_help(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text("study: track")
    for line in HELP.split("\n\n")[0].splitlines()[1:]:
        run_command(line.strip().split("  ")[0].split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.skipif(not (ROOT / ".git").exists() or not shutil.which("git"), reason="needs the git history")
def test_the_readme_repeats_the_committed_results():
    """As committed, since a rerun on another processor may move a network's last digits."""

    def rows(name):
        text = subprocess.check_output(["git", "show", f"HEAD:{name}"], cwd=ROOT, encoding="utf-8")
        section = text.replace("](results/", "](").partition("## What holds")[2].partition("\n#")[0]
        return [line for line in section.splitlines() if line.startswith("|")]

    assert rows("README.md") == rows("results/README.md") != []
