"""The small commands beside the sweep. Each takes its own arguments."""

import importlib
import os
import re
import shutil
from argparse import ArgumentParser
from pathlib import Path

from railfault import InputError
from railfault.settings import ROOT, STUDIES


def settings(arguments: list[str]) -> None:
    parser = ArgumentParser("railfault settings", description="Print a study's settings with their defaults.")
    parser.add_argument("study", choices=STUDIES)
    for path in (ROOT / "conf/config.yaml", ROOT / f"conf/study/{parser.parse_args(arguments).study}.yaml"):
        blocks = path.read_text(encoding="utf-8").split("\n\n")
        print(*(block for block in blocks if block.startswith(("seed", "data", "model", "evaluation"))), sep="\n")


def write_example(name: str, folder: Path) -> list[str]:
    """Write a study's example files, and return the overrides that run it on them."""
    from railfault.report.export import to_csv

    study = importlib.import_module(f"railfault.{name}.data")
    files = {folder / file: frame for file, frame in study.example().items()}
    for path in filter(Path.exists, files):
        raise InputError(f"{path} exists already. Give another folder: railfault example {name} FOLDER")
    folder.mkdir(parents=True, exist_ok=True)
    for path, frame in files.items():
        path.write_bytes(to_csv(frame, digits=10))
    first, *others = files
    paths = [f"data.path={first}", *(f"data.{path.stem.rpartition('_')[2]}={path}" for path in others)]
    return [f"study={name}", *paths, *getattr(study, "EXAMPLE_SETTINGS", [])]


def example(arguments: list[str]) -> None:
    parser = ArgumentParser("railfault example", description="Write a small simulated file to fill in.")
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("folder", nargs="?", default=".", type=Path)
    given = parser.parse_args(arguments)
    overrides = write_example(given.study, given.folder)
    print("Written. Put your own rows in place of the simulated ones, then run:")
    words = (text if re.fullmatch(r"[\w.=/\\:-]+", text) else f'"{text}"' for text in overrides)
    print(os.environ.get("RAILFAULT_COMMAND", "railfault"), *words)


def fetch(arguments: list[str]) -> None:
    from railfault import public

    parser = ArgumentParser("railfault fetch", description="Fill a folder with public data, to use as RAILFAULT_DATA.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", help="by default all of them, unless --encoder is given")
    parser.add_argument(
        "--encoder", nargs="*", metavar="NAME", help="a sentence encoder; by default the multilingual one"
    )
    given = parser.parse_args(arguments)
    if given.encoder is not None:
        _fetch_encoders(given.encoder, given.folder)
    elif not given.sets:
        given.sets = dict.fromkeys(row["dataset"] for row in public.sources())
    for name in given.sets:
        paths = public.fetch(name, folder=given.folder)
        (given.folder / name).mkdir(parents=True, exist_ok=True)
        for path in paths:
            if not (given.folder / name / path.name).exists():
                shutil.copyfile(path, given.folder / name / path.name)
        print(f"{given.folder / name}: {len(paths)} file(s)")


def _fetch_encoders(names: list[str], folder: Path) -> None:
    from railfault.text.recommended import encoder

    for name in names or [encoder.MULTILINGUAL]:
        stored = encoder.fetch_encoder(name, folder / name.rpartition("/")[2])
        print(f'To use it: "model.recommended.encoder={stored}"')


def book(arguments: list[str]) -> None:
    from railfault.book import build_index

    parser = ArgumentParser("railfault book", description="Build index.html from the executed notebooks, running none.")
    parser.add_argument("results", nargs="?", default="results", type=Path)
    results = parser.parse_args(arguments).results
    if not any(results.glob("*/*/*/report.ipynb")):
        raise InputError(f"{results} holds no executed notebook. Run railfault first.")
    print(build_index(results))
