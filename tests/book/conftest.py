import shutil

import pytest

from railfault import settings
from railfault.sweep.command import main


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A copy of the committed results, with the book built in it."""
    local = shutil.ignore_patterns("local", "book", "*.html", ".stamp", ".files.local.json")
    results = shutil.copytree(settings.ROOT / "results", tmp_path_factory.mktemp("book") / "成果 1", ignore=local)
    assert main(["book", str(results)]) == 0
    return results
