import os
import subprocess
import sys
import time

import psutil
import pytest

# Nine months are too few for the network, so these jobs never load TensorFlow.
QUICK = ["study=forecast", "report=metrics", "data.simulate.months=9"]
MODEL = """
import os, pathlib, time
from railfault.forecast import Mean

class Mine(Mean):
    def __init__(self, factor=1.0):
        self.factor = factor

    def predict(self, horizon):
        trouble = pathlib.Path(f"trouble-{self.factor}")
        if trouble.exists():
            pathlib.Path("reached").write_text(str(os.getpid()))
            exec(trouble.read_text())
        return super().predict(horizon) * self.factor
"""


class Command:
    """The real command, in a working folder that holds a model of the user's."""

    def __init__(self, folder):
        self.folder = folder
        self.quick = QUICK
        self.mine = [*QUICK, "+model.extra.mine._target_=my_models.Mine"]
        (folder / "my_models.py").write_text(MODEL)

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "railfault", *arguments]
        environment = os.environ | {"RAILFAULT_TEST": str(self.folder)}
        pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return subprocess.Popen(command, cwd=self.folder, env=environment, **pipes, **options)

    def __call__(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        output = process.communicate(timeout=600)[0]
        assert process.returncode == status, output
        assert "Traceback" not in output, output
        return output

    def runs(self):
        return sorted(path.parent for path in self.folder.glob("results/local/[!.]*/*/[!.]*/metrics.json"))

    def files(self, run):
        return {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}

    def survivors(self):
        found = (
            process for process in psutil.process_iter(["environ", "status"]) if process.info["status"] != "zombie"
        )
        return [p for p in found if (p.info["environ"] or {}).get("RAILFAULT_TEST") == str(self.folder)]

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.1)


@pytest.fixture
def railfault(tmp_path):
    command = Command(tmp_path)
    yield command
    for process in command.survivors():
        process.kill()
