import subprocess
import sys

from railfault.temporary import temporary_folder

KILLED = """
import os, pathlib, sys
from railfault.temporary import temporary_folder
with temporary_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "data").touch()
    os._exit(1)
"""


def test_a_killed_process_s_folder_is_cleared_and_no_other(tmp_path):
    (users := tmp_path / "railfault-main").mkdir()
    with temporary_folder(tmp_path) as in_use:
        subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=False)
        (left,) = tmp_path.glob("*/data")
        with temporary_folder(tmp_path):
            assert not left.parent.exists()
        assert in_use.is_dir()
    assert list(tmp_path.iterdir()) == [users]
