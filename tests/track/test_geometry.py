import numpy as np
import pandas as pd
import pytest

from railfault import InputError, track


@pytest.fixture
def raw():
    rng = np.random.default_rng(0)
    channels = {name: rng.normal(size=3200) for name in track.CHANNELS}
    return pd.DataFrame({"mileage": (0.4 + np.arange(3200) / 4000).round(5)} | channels)


@pytest.mark.parametrize("order", [lambda t: t, lambda t: t[::-1], lambda t: t.sample(frac=1, random_state=0)])
def test_tqi_is_the_sum_of_population_deviations_in_any_row_order(raw, order):
    expected = raw[track.CHANNELS].to_numpy().reshape(4, 800, 7).std(axis=1).sum(axis=1)
    result = track.tqi(order(raw.assign(gauge=raw.gauge + 1435)))
    assert result.index.tolist() == [0.4, 0.6, 0.8, 1.0]
    np.testing.assert_allclose(result.tqi, expected, rtol=1e-11)


def test_part_units_and_dead_channels_have_no_tqi(raw):
    raw.loc[800:1599, "twist"] = 0
    raw.loc[1600:1699, "gauge"] = np.nan
    result = track.tqi(raw[:2500])
    assert result.tqi.isna().tolist() == [False, True, False, True]
    assert result.gauge[0.8] == pytest.approx(np.std(raw.gauge[1700:2400].to_numpy()))
    np.testing.assert_allclose(result.coverage, [1, 1, 0.875, 0.125])


def test_simulated_channels_have_the_simulated_tqi():
    run = track.simulate(segments=10, inspections=1).query("line == 'up'")
    np.testing.assert_allclose(track.tqi(track.simulate_geometry(run)).tqi, run.value)


def test_a_missing_channel_is_named(raw):
    with pytest.raises(InputError, match="twist"):
        track.tqi(raw.drop(columns="twist"))
