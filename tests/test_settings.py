"""Every key in conf/ has the library's default, and a path from the command line to the computation."""

import importlib
import inspect
import json

import pytest

from railfault import InputError, settings, studies
from railfault.report.run import Run
from railfault.sweep.job import parameters
from railfault.sweep.plan import plan

pytestmark = pytest.mark.parametrize("study", settings.STUDIES)


def package(study):
    return importlib.import_module(f"railfault.{study}")


def plain(values):
    return json.loads(json.dumps(values))


def test_model_keys_are_the_models_own_parameters_and_defaults(study):
    model = settings.resolve(study).model
    for given, build in [
        ({k: v for k, v in settings.paper_params(model).items() if k != "try_encoder"}, package(study).paper_model),
        (model.recommended, package(study).recommended_model),
    ]:
        own = build().get_params()
        assert plain({key: own[key] for key in given}) == plain(given)
        assert given.keys() <= inspect.signature(build).parameters.keys()
        assert [key for key in given if key not in inspect.getdoc(build)] == []


def test_every_model_key_reaches_its_entrant(study):
    data = package(study).load()
    for key, value in settings.known_keys(study).items():
        if key.startswith("model.") and isinstance(value, int | float):
            model = settings.Settings(settings.merged(settings.resolve(study), settings.nested(key, 77))).model
            role = "recommended" if key.startswith("model.recommended.") else "paper"
            entrants = studies.module(study, "evaluation").models(data, model).values()
            entrant = next(each for each in entrants if each.role == role)
            assert entrant.model.get_params()[key.rpartition(".")[2]] == 77, key


def test_simulator_keys_are_its_own_parameters_and_defaults(study):
    given = settings.resolve(study).data.simulate
    own = inspect.signature(package(study).simulate).parameters
    assert plain({key: own[key].default for key in given}) == plain(given)


def _needs_a_file(study, key):
    return bool(settings.idle_keys(settings.merged(settings.resolve(study), settings.nested(key, "other"))))


def test_every_number_and_switch_reaches_the_notebook_and_the_stamp(study, tmp_path):
    (usual,) = plan([], {"study": [study], "seed": [0]}, tmp_path)[0].jobs
    for key, value in settings.known_keys(study).items():
        if isinstance(value, int | float) and not _needs_a_file(study, key):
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


def test_a_setting_without_effect_is_refused_by_the_command_and_the_notebook(study, tmp_path):
    role = next(iter(settings.resolve(study).data.columns))
    with pytest.raises(InputError, match=f"data.columns.{role} has no effect on this run: it needs data.path"):
        plan([], {"study": [study], f"data.columns.{role}": ["x"]}, tmp_path)
    with pytest.raises(InputError, match="has no effect"):
        Run(study, 0, {"columns": {role: "x"}}, {}, {}, None)
    (own := tmp_path / "a.csv").write_text("a")
    key, value = next(iter(settings.resolve(study).data.simulate.items()))
    with pytest.raises(InputError, match="needs the simulated data"):
        plan([], {"study": [study], "data.path": [str(own)], f"data.simulate.{key}": [value + 1]}, tmp_path)
    assert plan([], {"study": [study], "data.path": [str(own)], "profile": ["quick"]}, tmp_path)[0].jobs
