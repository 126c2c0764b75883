"""Every key in conf/ has the library's default, and a path from the command line to the computation."""

import importlib
import inspect
import json
import re
from pathlib import Path

import pytest

from railfault import InputError, settings
from railfault.report import notebooks
from railfault.report.run import Run
from railfault.sweep.job import parameters
from railfault.sweep.plan import plan

pytestmark = pytest.mark.parametrize("study", settings.STUDIES)


def package(study):
    return importlib.import_module(f"railfault.{study}")


def code(study):
    return "\n".join(cell.source for cell in notebooks.source(study).cells if cell.cell_type == "code")


def plain(values):
    return json.loads(json.dumps(values))


def test_model_keys_are_the_models_own_parameters_and_defaults(study):
    model = settings.resolve(study).model
    for given, build, call in [
        (model.without("predict_with", "recommended", "extra"), package(study).paper_model, "run.paper_params"),
        (model.get("recommended", {}), package(study).recommended_model, "run.model.recommended"),
    ]:
        own = build().get_params()
        assert plain({key: own[key] for key in given}) == plain(given)
        assert not given or call in code(study)
    assert "run.model.predict_with" in code(study)
    assert "run.extra_models()" in code(study)


def test_simulator_keys_are_its_own_parameters_and_defaults(study):
    given = settings.resolve(study).data.simulate
    own = inspect.signature(package(study).simulate).parameters
    assert plain({key: own[key].default for key in given}) == plain(given)


def test_every_other_key_is_named_where_it_is_used(study):
    config = settings.resolve(study)
    library = "\n".join(path.read_text("utf-8") for path in Path(package(study).__file__).parent.glob("*.py"))
    assert [key for key in config.evaluation if not re.search(rf"evaluation\.{key}\b", code(study))] == []
    used = library + code(study)
    assert [key for key in config.data if not re.search(rf"data\.{key}\b|\b{key}: |[\"']{key}[\"']", used)] == []
    assert [role for role in config.data.columns if f'"{role}"' not in library] == []


def test_every_number_and_switch_reaches_the_notebook_and_the_stamp(study, tmp_path):
    (usual,) = plan([], {"study": [study], "seed": [0]}, tmp_path)[0].jobs
    for key, value in settings.known_keys(study).items():
        if isinstance(value, int | float):
            other = (
                not value if isinstance(value, bool) else value + 1 if isinstance(value, int) else value * 0.9 or 0.01
            )
            try:
                (job,) = plan([], {"study": [study], key: [other]}, tmp_path)[0].jobs
            except InputError:  # the default is the largest value allowed
                (job,) = plan([], {"study": [study], key: [other := value - 1]}, tmp_path)[0].jobs
            given = {"data": {}, "model": {}, "evaluation": {}} | parameters(job.config)
            assert dict(settings.leaves(Run(study, **given, output_dir=None).config))[key] == other
            assert job.stamp != usual.stamp


def test_rules_name_real_keys_and_allow_the_defaults(study):
    known = settings.known_keys(study)
    for key, rule in settings.defaults(study)["allowed"].items():
        settings.check_value(key, known[key], known[key], rule)


def test_a_notebook_refuses_an_unknown_key_with_the_nearest(study):
    with pytest.raises(InputError, match=r"Did you mean model\.predict_with"):
        Run(study, 0, {}, {"predict_wit": "paper"}, {}, None)
