"""A sweep's command line: Hydra's flags, the settings that say how jobs are run, and the grid."""

import re
from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from railfault import InputError, settings
from railfault.settings import is_within
from railfault.sweep import overrides

_COMMAND_KEYS = ("launcher", "force", "dry_run", "timeout", "workers", "threads", "hydra")
_INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


@dataclass(frozen=True)
class Request:
    experiments: list[str]  # names of ours, and paths
    grid: overrides.Grid
    command: list[str]  # Hydra's overrides for conf/command.yaml
    results: str | None
    config_dir: Path | None
    cfg: str | None
    package: str | None
    info: str | None


class _Flags(ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        self.add_argument("--multirun", "-m", "--run", "-r", "--resolve", action="store_true")  # all are implied
        self.add_argument("--dry-run", action="store_true")
        self.add_argument("--cfg", "-c", choices=("job", "hydra", "all"))
        self.add_argument("--package", "-p")
        self.add_argument("--info", "-i", nargs="?", const="all", choices=_INFO)
        self.add_argument("--config-dir", "-cd", "--config-path", "-cp", type=lambda text: Path(text).expanduser())
        self.add_argument("--config-name", "-cn")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See railfault --help.")


def read(arguments: list[str]) -> Request:
    is_override = re.compile(r"~\w|\+*[\w.@][\w./@-]*=").match
    flags, unknown = _Flags().parse_known_args([text for text in arguments if not is_override(text)])
    if unknown:
        raise InputError(f"{unknown[0]} is not of the form key=value, nor one of the flags in railfault --help.")
    if flags.package and not flags.cfg:
        raise InputError("--package chooses what --cfg prints. Add --cfg job.")
    if flags.config_dir and not flags.config_dir.is_dir():
        raise InputError(f"--config-dir {flags.config_dir}: there is no such folder.")
    given = _last_words([text for text in arguments if is_override(text)])
    if flags.dry_run:
        given["dry_run"] = "true"
    results = given.pop("results", None)  # taken as typed, so it does not go through Hydra
    experiments = _experiments(given.pop("experiment", flags.config_name or ""), flags.config_dir)
    command = _command_overrides({key: text for key, text in given.items() if _is_command_key(key)}, flags.config_dir)
    grid = {key: overrides.parse(key, text) for key, text in given.items() if not _is_command_key(key)}
    return Request(experiments, grid, command, results, flags.config_dir, flags.cfg, flags.package, flags.info)


def _is_command_key(key: str) -> bool:
    return re.split(r"[./]", key)[0] in _COMMAND_KEYS


def _last_words(arguments: list[str]) -> dict[str, str]:
    """Each key with the last text that it was given. `~key` takes back what came before it."""
    given: dict[str, str] = {}
    for key, text in map(overrides.split, arguments):
        removed = key.removeprefix("~")
        if key != removed and (_is_command_key(removed) or removed in ("results", "experiment")):
            given = {name: value for name, value in given.items() if not is_within(name, removed)}
        else:
            given.pop(key, None)
            given[key] = text
    return given


def _experiments(text: str, config_dir: Path | None) -> list[str]:
    ours = {name: name for name in overrides.named_experiments()}
    folders = [config_dir, config_dir / "experiments", config_dir / "experiment"] if config_dir else []
    known = {path.stem: str(path) for folder in folders for path in sorted(folder.glob("*.yaml"))} | ours
    if text.startswith("glob("):
        names = overrides.matches("experiment", overrides.parse("experiment", text)[0], list(known))
    else:
        names = [text] if Path(text).is_file() else list(filter(None, text.split(",")))
    return [name if Path(name).is_file() else known.get(name.removesuffix(".yaml"), name) for name in names]


def _command_overrides(given: dict[str, str], config_dir: Path | None) -> list[str]:
    command = [f"hydra.searchpath=[{overrides.quoted(f'file://{config_dir.resolve()}')}]"] if config_dir else []
    if "launcher" in given and "hydra/launcher" in given:
        raise InputError("Give either launcher= or hydra/launcher=, not both.")
    for key, text in given.items():
        if key == "hydra/launcher":
            ours = _launcher_names().get(text)
            command += [f"launcher={ours}"] if ours else ["~launcher", f"{key}={text}"]
        elif key.startswith("hydra.launcher."):  # only a mapping such as additional_parameters takes new keys
            command.append(f"{'++' if key.count('.') > 2 else ''}{key}={text}")
        elif not key.startswith("hydra"):
            command.append(f"{key}={text}")
        elif refusal := overrides.without_effect(key, text):
            raise InputError(refusal)
    return command


def _launcher_names() -> dict[str, str]:
    """The name in conf/launcher/ of each of Hydra's launchers."""
    chosen = {name: settings.conf("launcher", name)["defaults"][0] for name in settings.choices("launcher")}
    return {entry["override /hydra/launcher"]: name for name, entry in chosen.items()}
