"""A fleet of metro gates that wears out. It shows how the methods behave, and is no benchmark."""

import numpy as np
import pandas as pd

from railfault.forecast.reader.periods import count_log

_CAUSES = {"电机磨损": "扇门动作迟缓", "线缆松动": "扇门无响应", "门体偏移": "扇门刮擦", "轴承老化": "运行异响"}
_READINGS = {"current": (1.2, 0.008, 0.15), "gap": (10, 0.05, 1), "noise": (52, 0.15, 3)}  # new, rise a month, noise


def simulate_log(
    seed: int = 0, gates: int = 237, months: int = 70, shape: float = 2.0, repair: float = 0.1
) -> pd.DataFrame:
    """A row per failure, with the paper's record fields, 2% of rows entered twice and 3% of readings left empty.

    A gate of age a months fails at the Weibull rate z·s·(shape/60)·(a/30)^(shape − 1) per month, where z is its own
    Gamma-distributed frailty and s the month's load, shared by all gates and correlated from month to month. A repair
    takes the share `repair` off the age (Kijima's second model). Current, gap and noise rise with age. The
    parameters are those of `simulate`.
    """
    rng = np.random.default_rng(seed)
    age = rng.uniform(0, 6, gates)
    frailty = rng.gamma(4, 1 / 4, gates)
    load = 0.0
    rows = []
    for month in pd.period_range("2014-03", periods=months, freq="M"):
        load = 0.5 * load + rng.normal(0, 0.12)
        hazard = frailty * np.exp(load) * 0.5 * (((age + 1) / 30) ** shape - (age / 30) ** shape)
        failed = np.repeat(np.arange(gates), rng.poisson(hazard))
        minutes = rng.integers(month.days_in_month * 1440, size=len(failed))
        dates = month.start_time + pd.to_timedelta(minutes, "min")
        rows.append(pd.DataFrame({"gate": failed, "date": dates, "age": age[failed]}))
        age = (age + 1) * (1 - repair) ** np.bincount(failed, minlength=gates)
    log = pd.concat(rows).sort_values("date", ignore_index=True, kind="stable")
    wear = log.pop("age")
    cause = pd.Series(rng.choice(list(_CAUSES), len(log)))
    log = log.assign(station=log.gate // 12 + 1, cause=cause, symptom=cause.map(_CAUSES))
    log = log.assign(cable_secure=cause != "线缆松动", mechanism_normal=cause == "线缆松动")
    for name, (new, per_month, spread) in _READINGS.items():
        readings = new + per_month * wear + rng.normal(0, spread, len(log))
        log[name] = readings.round(2).mask(rng.random(len(log)) < 0.03)
    return pd.concat([log, log[rng.random(len(log)) < 0.02]]).sort_index(kind="stable").reset_index(drop=True)


def simulate(
    seed: int = 0, gates: int = 237, months: int = 70, shape: float = 2.0, repair: float = 0.1
) -> pd.DataFrame:
    """Monthly counts of the failures of `simulate_log`, as `read` would return them.

    Parameters
    ----------
    seed : int
        Of all the random draws.
    gates : int
        The size of the fleet.
    months : int
        The length of the record, from March 2014.
    shape : float
        Of the Weibull law. Above 1 the gates wear out.
    repair : float
        The share of its age that a repair takes off a gate.
    """
    return monthly_counts(simulate_log(seed, gates, months, shape, repair), months)


def monthly_counts(log: pd.DataFrame, months: int) -> pd.DataFrame:
    counts = count_log(log.drop_duplicates(), find_unrecorded=False)
    return counts.reindex(pd.period_range("2014-03", periods=months, freq="M", name="month"), fill_value=0)
