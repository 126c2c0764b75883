"""The command line and the experiment files, as grids: each key with the values that it takes."""

import re
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf

from railfault import InputError, settings

Grid = dict[str, list[Any]]


def literal_rule(key: str) -> dict[str, Any]:
    """The rule of a key whose values are paths or the user's own words, else nothing."""
    if not key.startswith(("data.", "model.", "evaluation.", "notebook")):
        return {}
    rules = (settings.rule(study, key) for study in settings.choices("study"))
    return next((rule for rule in rules if "format" in rule), {})


def split(argument: str) -> tuple[str, str]:
    key, equals, text = argument.partition("=")
    if not equals or key.startswith(("-", "~")):
        raise InputError(f"{argument} is not of the form key=value. See railfault --help.")
    return key.lstrip("+"), text


def parse(key: str, text: str) -> list[Any]:
    """The values that `text` gives a key, in Hydra's grammar. Paths and headers are taken as typed."""
    rule = literal_rule(key)
    if rule and text != "null" and not ("number" in rule.get("type", "") and re.fullmatch(r"[\d.,]+", text)):
        text = re.sub(r"""^(["'])(.*)\1$""", r"\2", text)  # quotes meant for Hydra, or left by cmd.exe
        pieces = text.split(",")
        is_sweep = rule["format"] == "path" and not Path(text).exists() and all(p and Path(p).exists() for p in pieces)
        return list(pieces) if is_sweep else [text]
    if not re.search("['\"]", text):  # Hydra reads other scripts only between quotes
        text = re.sub(r"[^][{},:]+", lambda word: word[0] if word[0].isascii() else f"'{word[0].strip()}'", text)
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
        values = list(override.sweep_iterator()) if override.is_sweep_override() else [override.value()]
    except HydraException as error:
        raise InputError(f"{key}={text} cannot be read: {str(error).splitlines()[0]}") from error
    return [_unquoted(value) for value in values]


def _unquoted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    return value.text if isinstance(value, QuotedString) else value


def named_experiments() -> list[str]:
    return sorted(path.stem for path in (settings.ROOT / "experiments").glob("*.yaml"))


def experiment_file(name: str) -> Path:
    if name in named_experiments():
        return settings.ROOT / "experiments" / f"{name}.yaml"
    for path in (Path(name).expanduser(), Path(f"{name}.yaml").expanduser()):
        if path.is_file():
            return path
    known = [*named_experiments(), "all"]
    raise InputError(f"There is no experiment or file {name}. {settings.suggest(name, known)} All: {', '.join(known)}.")


def question(path: Path) -> str:
    """What an experiment asks: its first comment."""
    lines = takewhile(lambda line: line.startswith("#"), path.read_text(encoding="utf-8-sig").splitlines())
    return " ".join(line.lstrip("# ") for line in lines if "@package" not in line)


def read_experiment(path: Path) -> list[Grid]:
    """An experiment's grids. Hydra's own way of writing one, with `defaults` and `hydra.sweeper.params`, works too."""
    try:
        content: Any = OmegaConf.to_container(OmegaConf.load(path))
    except (yaml.YAMLError, OSError, UnicodeError) as error:
        raise InputError(f"{path} is not valid YAML in UTF-8: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys and values, such as `study: forecast`.")
    sweep = content.pop("sweep", None) or content.pop("hydra", {}).get("sweeper", {}).get("params", {})
    sweeps = sweep if isinstance(sweep, list) else [sweep]
    if not all(isinstance(grid, dict) for grid in sweeps):
        raise InputError(f"In {path}, `sweep` must map keys to lists of values, such as `seed: [0, 1, 2]`.")
    groups = [entry for entry in content.pop("defaults", []) if isinstance(entry, dict)]
    fixed = {key.rpartition("/")[2]: [value] for entry in groups for key, value in entry.items()}
    fixed |= {key.lstrip("+"): [value] for key, value in settings.leaves(content)}
    return [fixed | {key.lstrip("+"): _swept(key, values) for key, values in settings.leaves(grid)} for grid in sweeps]


def _swept(key: str, values: Any) -> list[Any]:
    return values if isinstance(values, list) else parse(key, values) if isinstance(values, str) else [values]
