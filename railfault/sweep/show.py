"""`--cfg` and `--info`: what a command would run, without running it."""

import logging
from typing import Any

import yaml
from hydra import initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from omegaconf import OmegaConf

from railfault import InputError, settings
from railfault.sweep.arguments import Request
from railfault.sweep.plan import Job

_SECTIONS = {
    "all": ("plugins", "searchpath", "defaults-tree", "defaults"),
    "config": ("searchpath", "defaults-tree", "defaults"),
}


def show(request: Request, jobs: list[Job], command: Any) -> None:
    """`command` is the composed conf/command.yaml."""
    if request.info:
        _print_info(_SECTIONS.get(request.info, (request.info,)), request, jobs[0])
    if not request.cfg and request.info not in _SECTIONS:
        return
    hydra = {"hydra": {"launcher": OmegaConf.to_container(command.hydra.launcher, resolve=True)}}
    if request.cfg == "hydra":
        print(_yaml(hydra, request.package), end="")
        return
    more = hydra if request.cfg == "all" else {}
    print(*(f"# {job.folder}\n{_yaml(job.config | more, request.package)}" for job in jobs), sep="---\n", end="")


def _yaml(config: Any, package: str | None) -> str:
    for key in package.split(".") if package and package != "_global_" else []:
        if not isinstance(config, dict) or key not in config:
            raise InputError(f"--package {package}: there is no such setting.")
        config = config[key]
    return yaml.safe_dump(config, allow_unicode=True, sort_keys=False).removesuffix("...\n")


def _print_info(sections: tuple[str, ...], request: Request, job: Job) -> None:
    """Hydra's own account of its plugins, and of the files behind a job."""
    search_path = [text for text in request.command if text.startswith("hydra.searchpath=")]
    root = logging.getLogger()
    level = root.level
    with initialize_config_dir(str(settings.ROOT / "conf"), version_base="1.3"):
        hydra: Any = GlobalHydra.instance().hydra
        for section in sections:
            hydra.show_info(section, "config", [*job.groups, *search_path])
            root.removeHandler(root.handlers[-1])  # Hydra adds one for each call
    root.setLevel(level)
