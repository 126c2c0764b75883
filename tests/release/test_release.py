"""What users wrote for release 0.1.0. The files beside this one are that release's own."""

from pathlib import Path

import pytest

from railfault import settings
from railfault.sweep.plan import plan

HERE = Path(__file__).parent


def test_every_setting_is_still_there():
    for study, *keys in map(str.split, (HERE / "settings.txt").read_text().splitlines()):
        assert set(keys) - settings.known_keys(study).keys() == set()


@pytest.mark.parametrize("path", sorted(HERE.glob("experiments/*.yaml")), ids=lambda path: path.stem)
def test_its_experiment_files_plan_the_same_jobs(path, tmp_path):
    jobs = dict(forecast_factors=30, multifault_folds=2, multifault_rules=3, text_rounding=12, text_schedules=9)
    jobs |= dict(track_members=12, track_noise=6, vibration_examples=4, vibration_packets=4, vibration_sphere=12)
    assert len(plan([str(path)], {}, tmp_path)[0].jobs) == jobs[path.stem]
