"""The command line and the experiment files, as grids: each key with the values that it takes."""

import re
import sys
from decimal import Decimal
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString, RangeSweep
from hydra.errors import HydraException
from omegaconf import OmegaConf

from railfault import InputError, limits, settings

Grid = dict[str, list[Any]]

_TUNING = (
    "Sweep a grid on the validation part, as in: evaluation.part=validation model.sigma=range(0.1,0.5,0.1). "
    "Its summary gives the command that scores the winner on the test part."
)
_INSTEAD = {
    "hydra/sweeper": "is not supported. (Optuna's plugin is held at Optuna 2.) " + _TUNING,
    "hydra.sweeper": "has no effect. " + _TUNING,
    "hydra.run.dir": "has no effect. Choose the folder with results=FOLDER.",
    "hydra.sweep.": "has no effect. Choose the folder with results=FOLDER.",
    "hydra.searchpath": "has no effect. Give the folder as --config-dir FOLDER.",
    "hydra.launcher": "has no effect in an experiment. Give it on the command line.",
    "hydra/launcher": "has no effect in an experiment. Give it on the command line.",
    "hydra": "has no effect. Of Hydra's own keys, railfault reads hydra/launcher and hydra.launcher.*.",
}


def without_effect(key: str, value: Any) -> str:
    """What to do instead of setting one of Hydra's own keys. Empty where it asks for what happens anyway."""
    if key == "hydra.mode" or (key, value) == ("hydra/sweeper", "basic"):
        return ""
    return f"{key}={value} " + next(advice for prefix, advice in _INSTEAD.items() if key.startswith(prefix))


def quoted(text: str) -> str:
    """A path as a value in Hydra's grammar."""
    return QuotedString(text, Quote.single).with_quotes()


def literal_rule(key: str) -> dict[str, Any]:
    """The rule of a key whose values are paths or the user's own words, else nothing."""
    if not key.startswith(("data.", "model.", "evaluation.", "notebook")):
        return {}
    rules = (settings.rule(study, key) for study in settings.choices("study"))
    return next((rule for rule in rules if "format" in rule), {})


def split(argument: str) -> tuple[str, str]:
    key, _, text = argument.partition("=")
    return key.lstrip("+"), text


def parse(key: str, text: str) -> list[Any]:
    """The values that `text` gives a key, in Hydra's grammar. Paths and headers are taken as typed."""
    if key.startswith("~"):
        return [None]
    rule = literal_rule(key)
    if rule and text != "null" and not ("number" in rule.get("type", "") and re.fullmatch(r"[\d.,]+", text)):
        text = re.sub(r"""^(["'])(.*)\1$""", r"\2", text)  # quotes meant for Hydra, or left by cmd.exe
        pieces = text.split(",")
        is_sweep = rule["format"] == "path" and not Path(text).exists() and all(p and Path(p).exists() for p in pieces)
        return list(pieces) if is_sweep else [text]
    if not re.search("['\"]", text):  # Hydra reads other scripts only between quotes
        text = re.sub(r"[^][{},:]+", lambda word: word[0] if word[0].isascii() else f"'{word[0].strip()}'", text)
    try:
        values = _values(key, OverridesParser.create().parse_override(f"key={text}"))
    except HydraException as error:
        raise InputError(f"{key}={text} cannot be read: {str(error).splitlines()[0]}") from error
    return [_unquoted(value) for value in values]


def _values(key: str, override: Override) -> list[Any]:
    """A glob is left for `grids.combine`, which knows the study and the user's groups."""
    value = override.value()
    if isinstance(value, Glob) and key == "study":
        return matches(key, value, list(settings.STUDIES))
    if isinstance(value, Glob) or not override.is_sweep_override():
        return [value]
    if override.is_interval_sweep():
        raise InputError(f"{key}=interval() needs a sweeper that samples, and railfault has none. {_TUNING}")
    if isinstance(value, RangeSweep):
        if not value.step:
            raise InputError(f"The range of {key} has a step of 0.")
        _count_in_decimals(value)
        size = len(list(islice(value.range(), limits.JOBS + 1)))
        if not 0 < size <= limits.JOBS:
            problem = f"is above the limit of {limits.JOBS:,} jobs" if size else "is empty"
            raise InputError(f"The range of {key} {problem}.")
    return list(override.sweep_iterator())


def _count_in_decimals(sweep: RangeSweep) -> None:
    """So that range(0.1,0.5,0.1) holds 0.3, and never 0.5 less a rounding error."""
    bounds = {name: getattr(sweep, name) for name in ("start", "stop", "step")}
    if any(isinstance(bound, float) for bound in bounds.values()):
        vars(sweep).update({name: Decimal(f"{bound:.14g}") for name, bound in bounds.items()})


def matches(key: str, glob: Glob, names: list[str]) -> list[str]:
    if found := glob.filter(names):
        return found
    raise InputError(f"{key}=glob() matches none of: {', '.join(names)}.")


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


def read_experiment(path: Path, group: str = "") -> list[Grid]:
    """The grids of an experiment, or of a file in one of the user's config groups.

    Hydra's own way of writing one, with `defaults`, `@package` and `hydra.sweeper.params`, works too.
    """
    try:
        content: Any = OmegaConf.to_container(OmegaConf.load(path))
    except (yaml.YAMLError, OSError, UnicodeError) as error:
        raise InputError(f"{path} is not valid YAML in UTF-8: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys and values, such as `study: forecast`.")
    hydra = content.pop("hydra", None) or {}
    params = (hydra.get("sweeper") or {}).pop("params", None)
    sweep = content.pop("sweep", None) or params or {}
    sweeps = sweep if isinstance(sweep, list) else [sweep]
    if not all(isinstance(grid, dict) for grid in sweeps):
        raise InputError(f"In {path}, `sweep` must map keys to lists of values, such as `seed: [0, 1, 2]`.")
    given = _defaults(content.pop("defaults", []), group)
    given |= {key.lstrip("+"): value for key, value in settings.leaves(content, _package(path, group))}
    given |= {key: value for key, value in settings.leaves(hydra, "hydra.") if value != {}}
    for key in [key for key in given if key.startswith(("hydra.", "hydra/"))]:
        advice = without_effect(key, given.pop(key))
        if advice and key == "hydra/sweeper":
            raise InputError(f"In {path}, {advice}")
        if advice:
            print(f"Note: in {path}, {advice}", file=sys.stderr)
    fixed = {key: [value] for key, value in given.items()}
    return [fixed | {key.lstrip("+"): _swept(key, values) for key, values in settings.leaves(grid)} for grid in sweeps]


def _defaults(entries: list[Any], group: str) -> dict[str, Any]:
    """The option that a defaults list chooses in each group. A bare name is of the file's own group."""
    chosen: dict[str, Any] = {}
    for entry in entries:
        if isinstance(entry, dict):
            chosen |= {key.split()[-1].lstrip("/"): option for key, option in entry.items()}
        elif group and entry != "_self_":
            chosen[group] = entry
    return chosen


def _package(path: Path, group: str) -> str:
    """The prefix of a file's keys: as in Hydra its group, unless it has an `@package` line."""
    if not group:
        return ""
    header = re.search(r"^#\s*@package\s+(\S+)", path.read_text(encoding="utf-8-sig"), re.MULTILINE)
    package = header[1] if header else "_global_" if group == "profile" else group.replace("/", ".")
    return "" if package == "_global_" else f"{package}."


def _swept(key: str, values: Any) -> list[Any]:
    return values if isinstance(values, list) else parse(key, values) if isinstance(values, str) else [values]
