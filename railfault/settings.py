"""The settings in conf/: their defaults, and the checks that the command and the notebooks both make."""

import difflib
import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import fastjsonschema
from omegaconf import OmegaConf

from railfault import InputError, limits
from railfault.files import find_files

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent  # of conf/, experiments/ and notebooks/
FIRST_CHAPTERS = ("text", "track", "multifault", "vibration", "forecast")  # any others follow, by name
STUDIES = tuple(dict.fromkeys([*FIRST_CHAPTERS, *sorted(path.parent.name for path in _PACKAGE.glob("*/recommended*"))]))
RUN_KEYS = ("study", "seed", "report", "language", "notebook", "data", "model", "evaluation")
_HEADER = {"format": "text", "type": ["string", "integer"]}  # or a column's number
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


class Settings(dict[str, Any]):
    """A mapping whose keys are attributes too."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__({key: Settings(value) if isinstance(value, dict) else value for key, value in values.items()})

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(key)
        return self[key]

    def without(self, *keys: str) -> dict[str, Any]:
        return {key: value for key, value in self.items() if key not in keys}


def paper_params(model: Settings) -> dict[str, Any]:
    """The arguments of a study's `paper_model`, among the `model` settings."""
    return model.without("predict_with", "recommended", "extra")


def suggest(word: str, known: Any) -> str:
    """The sentence that names the nearest right word."""
    nearest = difflib.get_close_matches(word, list(known), 1, 0)
    return f"Did you mean {nearest[0]}?" if nearest else ""


def choices(group: str) -> list[str]:
    return sorted(path.stem for path in (ROOT / "conf" / group).glob("*.yaml"))


@cache
def conf(group: str, name: str) -> dict[str, Any]:
    """One file of conf/, which the caller must not change."""
    if name not in choices(group):
        raise InputError(
            f"There is no {group}={name}. {suggest(name, choices(group))} All: {', '.join(choices(group))}."
        )
    values: Any = OmegaConf.to_container(OmegaConf.load(ROOT / "conf" / group / f"{name}.yaml"))
    return values


def study_of(data: str) -> str | None:
    """The study that a public data set belongs to."""
    return next((entry["override /study"] for entry in conf("data", data).get("defaults", [])), None)


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both = isinstance(value, Mapping) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if both else deepcopy(value)
    return result


@cache
def defaults(study: str, data: str = "simulated") -> dict[str, Any]:
    """Everything that conf/ says about a study on a data set, which the caller must not change."""
    if study_of(data) not in (None, study):
        raise InputError(f"data={data} belongs to study={study_of(data)}, not to study={study}.")
    return merged(conf("", "config"), conf("study", study), conf("data", data))


def leaves(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key with its value. An empty mapping is a value."""
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def is_within(name: str, key: str) -> bool:
    """Whether `name` is `key`, or a setting below it."""
    return f"{name}.".startswith(f"{key}.")


def nested(key: str, value: Any) -> dict[str, Any]:
    for part in reversed(key.split(".")):
        value = {part: value}
    return value


def known_keys(study: str) -> dict[str, Any]:
    return dict(leaves({key: defaults(study)[key] for key in RUN_KEYS}))


def rule(study: str, key: str) -> dict[str, Any]:
    """The JSON Schema of a key's value. A column's header is text."""
    rules = defaults(study)["allowed"]
    return _HEADER | rules.get(key, {}) if key.startswith("data.columns.") else rules.get(key, {})


def check_key(study: str, key: str) -> None:
    """Refuse a key that is not a setting, above one, or inside an open mapping such as model.extra."""
    known = known_keys(study)
    is_open = [name for name, value in known.items() if value == {} or "object" in rule(study, name).get("type", "")]
    if not any(is_within(name, key) for name in known) and not any(is_within(key, name) for name in is_open):
        raise InputError(f"The {study} study has no setting {key}. {suggest(key, known)}")


def check(config: Mapping[str, Any]) -> None:
    """Refuse unknown keys, wrong types, values out of range and missing files."""
    study, known = config["study"], known_keys(config["study"])
    for key, value in leaves(config):
        check_key(study, key)
        if (key in known and value != known[key]) or type(value) is not type(known.get(key, value)):
            check_value(key, value, known[key], rule(study, key))
        elif key not in known and any(name.startswith(f"{key}.") for name in known):
            raise InputError(f"{key} is a group of settings, not one value. {suggest(key + '.', known)}")
    data = config["data"]
    if data["path"] and data["name"] != "simulated":
        raise InputError(f"Give either data={data['name']} or data.path, not both.")
    if config["notebook"] and not Path(config["notebook"]).expanduser().is_file():
        raise InputError(f"No such notebook: {config['notebook']}")
    for name, estimator in config["model"]["extra"].items():
        if not isinstance(estimator, dict) or "_target_" not in estimator:
            raise InputError(f"model.extra.{name} needs a class: +model.extra.{name}._target_=my_models.Net")
    own_files(config)


def idle_keys(config: Mapping[str, Any]) -> dict[str, str]:
    """The settings that differ from their defaults but have no effect on this run's data, each with the reason."""
    data = config["data"]
    names = {source(config)} if data["path"] else {source(config), data["name"]}
    usual = dict(leaves(defaults(config["study"], data["name"])))
    idle = {}
    for key, value in leaves(config):
        applies = rule(config["study"], key).get("applies") or _usually_applies(key)
        if applies and value != usual.get(key) and names.isdisjoint(applies):
            needs = {"own": "data.path", "simulated": "the simulated data", "public": "a public set"}
            where = " or ".join(needs.get(name, f"data={name}") for name in applies)
            idle[key] = f"{key} has no effect on this run: it needs {where}."
    return idle


def _usually_applies(key: str) -> list[str]:
    if not key.startswith("data.") or key == "data.name":
        return []
    return ["simulated"] if key.startswith("data.simulate.") else ["own"]


def check_value(key: str, value: Any, default: Any, schema: dict[str, Any]) -> None:
    if value is None and default is None:
        return
    if "enum" not in schema and (default is not None or "format" in schema):
        schema = {"type": _TYPES.get(type(default), "string")} | schema
    try:
        fastjsonschema.validate(schema, value, use_formats=False)
    except fastjsonschema.JsonSchemaValueException as error:
        problem = error.message.removeprefix("data")
        raise InputError(f"{key}{problem}, not {value!r}. The default is {default}.") from error
    if isinstance(value, float) and (schema.get("type") == "integer" or not math.isfinite(value)):
        raise InputError(f"{key} cannot be {value}. The default is {default}.")


def resolve(study: str, **given: Any) -> Settings:
    """A notebook's parameters merged over conf/, and checked."""
    for key in ("data", "model", "evaluation"):
        if not isinstance(given.get(key, {}), Mapping):
            raise InputError(f'{key} must be a mapping. With papermill: -y "data: {{name: ttc_subway}}"')
    base = defaults(study, given.get("data", {}).get("name", "simulated"))
    config = merged({key: base[key] for key in RUN_KEYS}, given)
    check(config)
    for reason in idle_keys(config).values():
        raise InputError(reason)
    return Settings(config)


def own_files(config: Mapping[str, Any]) -> list[Path]:
    """The user's files that a run reads. Any of them makes the run "own"."""
    paths = [value for key, value in leaves(config) if value and rule(config["study"], key).get("format") == "path"]
    files = [file for path in paths if isinstance(path, str) for file in find_files(path)]
    if (size := sum(file.stat().st_size for file in files)) > limits.RUN_BYTES:  # before a run hashes them
        raise InputError(f"Your files hold {size / 1e9:.0f} GB, above a run's limit of {limits.RUN_BYTES / 1e9:g} GB.")
    return files


def source(config: Mapping[str, Any]) -> str:
    """Of the data that the models learn from: own, simulated or public."""
    if config["data"]["path"]:
        return "own"
    return "simulated" if config["data"]["name"] == "simulated" else "public"


def kind(config: Mapping[str, Any]) -> str:
    return "own" if own_files(config) else source(config)


def digest(*parts: Any) -> str:
    """A hash of plain values and of the names and contents of files."""

    def content(path: Path) -> str:
        with path.open("rb") as stream:
            return path.name + hashlib.file_digest(stream, "sha256").hexdigest()

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=content).encode()).hexdigest()
