"""Install railfault into .venv if need be, then run it. This needs only Python.

python run.py [ARGUMENTS]         railfault ARGUMENTS
python run.py test [ARGUMENTS]    pytest ARGUMENTS
python run.py lab [ARGUMENTS]     jupyter lab ARGUMENTS
python run.py install [PART ...]  only install; a part is an extra such as slurm, or test or lint
"""

from __future__ import annotations

import ast
import hashlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
UV = "uv==0.14.0"
GROUPS = ("test", "lint")
NEEDS = {"test": ["test"], "assign": ["teach"], "grade": ["teach"]}
TOOLS = {"test": "pytest", "lab": "jupyterlab"}
PIP_TO_UV = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


def pip_settings(listing: str) -> dict[str, str]:
    """The settings in force for `pip install`, from the output of `pip config list`."""
    pairs = [line.split("=", 1) for line in listing.splitlines() if "=" in line]
    return {
        key[len(section) :]: ast.literal_eval(value).strip()
        for section in ("global.", "install.", ":env:.")
        for key, value in pairs
        if key.startswith(section)
    }


def uv_environment(pip: dict[str, str]) -> dict[str, str]:
    """uv reads none of pip's settings, so give it the same mirror, proxy and certificates."""
    environment = {PIP_TO_UV[key]: value for key, value in pip.items() if key in PIP_TO_UV and value}
    for name, separator in (("UV_EXTRA_INDEX_URL", " "), ("UV_INSECURE_HOST", " "), ("UV_FIND_LINKS", ",")):
        if name in environment:
            environment[name] = separator.join(environment[name].split())
    return {"UV_INDEX_STRATEGY": "unsafe-best-match", "UV_SYSTEM_CERTS": "1", "UV_HTTP_TIMEOUT": "120", **environment}


def find_pip() -> list[str]:
    python = Path(sys.executable)
    if not importlib.util.find_spec("pip"):
        if not importlib.util.find_spec("ensurepip"):
            sys.exit("This Python has no pip. On Debian and Ubuntu: sudo apt install python3-pip")
        venv.create(VENV / "pip", with_pip=True)
        python = VENV / "pip" / PYTHON.relative_to(VENV)
    return [str(python), "-m", "pip"]


def find_uv(pip: list[str]) -> str:
    """Our own copy of uv. It goes into .venv, since many systems forbid installing into their Python."""
    folder = VENV / UV.replace("==", "-")
    if not folder.exists():
        environment = {**os.environ, "PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_ROOT_USER_ACTION": "ignore"}
        subprocess.run([*pip, "install", "--quiet", "--target", str(folder), UV], check=True, env=environment)
    return shutil.which("uv", path=os.pathsep.join(map(str, folder.iterdir()))) or sys.exit(f"Delete {VENV} and retry.")


def install(parts: list[str]) -> None:
    """Does nothing, and needs no network, where these parts are installed and the lists of packages are unchanged."""
    lists = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    digest = hashlib.sha256(lists + bytes(ROOT)).hexdigest()
    stamp = VENV / "installed.txt"
    installed = stamp.read_text(encoding="utf-8").split() if stamp.exists() and PYTHON.exists() else [""]
    if installed[0] == digest and set(parts) <= set(installed):
        return
    parts = sorted({*parts, *installed[1:]})
    print(f"Installing into {VENV}", file=sys.stderr, flush=True)
    pip = find_pip()
    uv = find_uv(pip)
    settings = pip_settings(subprocess.check_output([*pip, "config", "list"], text=True))
    environment = {**uv_environment(settings), **os.environ}
    offline = ["--no-index"] if settings.get("no-index", "").lower() in ("1", "true", "yes", "on") else []
    commands = []
    if not PYTHON.exists():  # uv finds or downloads a Python where this one is too old or too new
        python = sys.executable if (3, 11) <= sys.version_info < (3, 14) else ">=3.11,<3.14"
        commands.append(["venv", "--quiet", "--allow-existing", "--python", python, str(VENV)])
    extras = ",".join(part for part in parts if part not in GROUPS)
    groups = [f"--group={part}" for part in parts if part in GROUPS]
    packages = ["--editable", f".[{extras}]" if extras else ".", *groups, "pip"]
    commands.append(["pip", "install", "--python", str(PYTHON), "--constraint", "constraints.txt", *offline, *packages])
    for command in commands:
        subprocess.run([uv, *command], check=True, cwd=ROOT, env=environment, stdout=sys.stderr)
    stamp.write_text(" ".join([digest, *parts]), encoding="utf-8")


def main(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    try:
        install(arguments[1:] if first == "install" else NEEDS.get(first, []))
    except subprocess.CalledProcessError:
        sys.exit("The install failed; the same command goes on from here. See docs/install.md.")
    if first == "install":
        return 0
    os.environ["PATH"] = os.pathsep.join([str(PYTHON.parent), os.environ.get("PATH", "")])
    if first in TOOLS:
        command = [str(PYTHON), "-m", TOOLS[first], *arguments[1:]]
    else:
        command = [str(PYTHON), "-m", "railfault", *arguments]
        os.environ["RAILFAULT_COMMAND"] = subprocess.list2cmdline(["python", sys.argv[0]])  # for commands to copy
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows has no exec; Ctrl-C reaches the child too
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
