import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from races.forecast import keras_twin, restart
from railfault import InputError, forecast
from railfault.forecast.evaluation.backtest import rolling_fits


def test_table_3_has_the_parameters_that_keras_counts():
    assert forecast.paper_model().layer_sizes().sum() == keras_twin().count_params() == 67_489


def test_seventy_months_give_sixty_windows_each_ending_before_its_target():
    inputs, targets = forecast.windows(np.arange(70))
    assert inputs.shape == (60, 10, 1)
    assert (inputs[:, -1, 0] + 1 == targets).all()


@pytest.mark.parametrize("optimiser", ["adam", "rmsprop", "sgd"])
def test_the_loop_takes_the_same_steps_as_keras_fit(optimiser):
    from railfault.training import train

    x, y = forecast.windows(np.random.default_rng(0).random((50, 2)))
    architecture = forecast.paper_model(dropout=0.0).architecture(channels=2)
    weights, (mean, variance, mass) = architecture.initial(np.random.default_rng(1))
    twin = keras_twin(channels=2, dropout=0.0, optimiser=optimiser)
    restart(twin, weights)
    theirs = twin.fit(x, y, batch_size=16, epochs=3, shuffle=False, verbose=0, validation_data=(x[:7], y[:7])).history
    options = dict(epochs=3, batch_size=16, optimiser=optimiser, shuffle=False, state=[mean, variance + 1, mass + 1])
    ours = train(architecture, list(weights.values()), [x, y], validation=[x[:7], y[:7]], **options)
    np.testing.assert_allclose(ours.losses, theirs["loss"], rtol=1e-4)
    np.testing.assert_allclose(ours.validation_losses, theirs["val_loss"], rtol=5e-3)
    np.testing.assert_allclose(architecture.predict(ours.weights, ours.state, x), twin(x)[:, 0], atol=1e-3)


def test_batch_normalisation_keeps_nothing_of_its_starting_value():
    x, y = forecast.windows(np.random.default_rng(0).random(50))
    model = forecast.paper_model(batch_size=40, dropout=0.0, learning_rate=1e-9, lstm_layers=0)
    trained, low, high = model.fit_windows(x, y, epochs=3)
    output = model.architecture().predict(trained.weights, trained.state, (x - low) / (high - low))
    assert np.mean((output - (y - low) / (high - low)) ** 2) == pytest.approx(trained.losses[-1], rel=1e-3)


def test_validation_stops_early_on_noise_and_a_backtest_keeps_its_choice():
    months = pd.period_range("2015-01", periods=60, freq="M")
    noise = pd.DataFrame(np.random.default_rng(0).poisson(20, (60, 3)), months)
    first, later = rolling_fits(forecast.paper_model(), noise, [50, 55])
    assert first.epochs_ < 70
    assert first.curves_.validation.iloc[-1] > 2 * first.curves_.training.iloc[-1]
    assert later.epochs == first.epochs_


def test_it_learns_a_cycle_and_survives_clone_and_pickle():
    months = pd.period_range("2015-01", periods=72, freq="M")
    wave = pd.DataFrame({"a": 20 + 10 * np.sin(np.arange(72) * np.pi / 3)}, months)
    model = forecast.paper_model(epochs=200).fit(wave[:-6])
    ahead = model.predict(6)
    np.testing.assert_allclose(ahead, wave[-6:], atol=2)
    assert pickle.loads(pickle.dumps(model)).predict(6).equals(ahead)
    assert clone(model).fit(wave[:-6]).predict(6).equals(ahead)


def test_fields_are_channels_and_are_asked_for_when_absent():
    counts = forecast.simulate()
    fields = pd.DataFrame({"noise": np.arange(70.0)}, counts.index)
    model = forecast.paper_model(epochs=2, use_fields=True).fit(counts, fields)
    before = model.predict(2)
    assert not model.update(counts, fields * 2).predict(2).equals(before)
    with pytest.raises(InputError, match="motor current"):
        model.fit(counts)


def test_a_window_that_the_filters_outreach_says_what_would_do():
    with pytest.raises(InputError, match="at least 13"):
        forecast.paper_model(stride=2).fit(forecast.simulate())
