import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data. Tests that need it skip without it, so that none of them downloads anything."""
    folder = os.environ.get("RAILFAULT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("RAILFAULT_DATA is not set")
    return Path(folder)
