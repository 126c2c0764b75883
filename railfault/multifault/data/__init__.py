"""The three kinds of data: simulated, public and the user's own."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from railfault import InputError
from railfault.language import N_, tr
from railfault.multifault import reader
from railfault.multifault.data.readings import flat
from railfault.multifault.data.simulator import simulate
from railfault.tables import Ledger

if TYPE_CHECKING:
    from railfault.settings import Settings

_SENSORS = {
    "CE": "cooling efficiency (%)",
    "CP": "cooling power (kW)",
    "FS1": "flow (l/min)",
    "PS1": "pressure 1 (bar)",
    "PS2": "pressure 2 (bar)",
    "SE": "efficiency (%)",
    **{f"TS{i}": f"temperature {i} (°C)" for i in range(1, 5)},
    "VS1": "vibration (mm/s)",
}
_SOUND = {"cooler": 100, "valve": 100, "pump": 0, "accumulator": 130}
_DEFECTS = {
    "MissingTooth": "missing tooth",
    "RootCrack": "root crack",
    "Surface": "tooth surface",
    "ChippedTooth": "chipped tooth",
    "OuterRace": "outer race",
    "InnerRace": "inner race",
    "Ball": "ball",
}


def hydraulic() -> Bunch:
    """ZeMA's rig: 60 s cycles of 11 sensors. A group is one setting of the four components."""
    from railfault.public import fetch

    X = np.stack([np.loadtxt(fetch("hydraulic", f"{sensor}*")[0]) for sensor in _SENSORS], axis=-1)
    levels = np.loadtxt(fetch("hydraulic", "profile.txt")[0])[:, :4]
    Y = (levels != list(_SOUND.values())).astype(int)
    groups = np.unique(levels, axis=0, return_inverse=True)[1]
    return Bunch(X=X, Y=Y, groups=groups, parameters=list(_SENSORS.values()), faults=list(_SOUND))


def gear_bearing() -> Bunch:
    """Every fourth row of 20 gearbox recordings, 33 features each. A group is the same quarter of every recording."""
    from railfault.public import fetch

    with np.load(fetch("gear_bearing")[0], allow_pickle=False) as arrays:
        parts = {name: arrays[name][::4] for name in arrays}
    X = np.vstack(list(parts.values()))
    Y = np.array([[defect in name.split("_") for defect in _DEFECTS] for name, x in parts.items() for _ in x], int)
    groups = np.concatenate([np.arange(len(x)) * 4 // len(x) for x in parts.values()])
    parameters = [f"feature {i + 1}" for i in range(X.shape[1])]
    recordings = np.repeat(np.arange(len(parts)), [len(x) for x in parts.values()])
    return Bunch(X=X, Y=Y, groups=groups, recordings=recordings, parameters=parameters, faults=list(_DEFECTS.values()))


def own(data: "Settings", ledger: Ledger) -> Bunch:
    options = {"dayfirst": data.dayfirst, "decimal": data.decimal, "ledger": ledger}
    chosen = {"faults": data.faults, "parameters": data.parameters}
    cases = reader.read(data.path, data.columns, keep_open=not data.new, **chosen, **options)
    if len(cases.Y) < 2:
        message = tr("The file has one diagnosed case. Learning needs at least two, and some tens of each fault.")
        raise InputError(message)
    if data.new:
        cases.new = reader.read_new(data.new, cases, data.columns, **options)
    # Sorted, so that the order of the rows changes nothing. `labels` and the index of `ids` keep the file's order.
    order = np.lexsort(flat(cases.X)[:, :8].T)
    cases.update({key: cases[key].take(order, axis=0) for key in ("X", "Y", "groups", "ids") if cases[key] is not None})
    return _completed(cases, data, ledger)


def public(data: "Settings", ledger: Ledger) -> Bunch:
    return _completed({"hydraulic": hydraulic, "gear_bearing": gear_bearing}[data.name](), data, ledger)


def simulated(data: "Settings", seed: int) -> Bunch:
    return _completed(simulate(seed, **data.simulate), data, None)


def _completed(cases: Bunch, data: "Settings", ledger: Ledger | None) -> Bunch:
    """Cases of any source have `ids`, `labels`, `new` (cases, or None) and `expert_map` (the user's map, if any)."""
    cases.setdefault("labels", np.arange(len(cases.X)) + 1)
    cases.setdefault("ids", pd.DataFrame({N_("case"): cases.labels}))
    cases.setdefault("new", None)
    cases.expert_map = reader.read_symptoms(data.symptoms, ledger) if data.symptoms else {}
    return cases


def as_table(cases: Bunch) -> pd.DataFrame:
    """Simulated cases as an engineer would keep them: a row per time step, and the faults in one cell."""
    count, steps, _ = cases.X.shape
    about = {
        "case": [f"A{i + 1:03d}" for i in range(count)],
        "engine": [f"E{group + 1:02d}" for group in cases.groups],
        "faults": [";".join(np.compress(row, cases.faults)) for row in cases.Y],
    }
    table = pd.DataFrame(about).iloc[np.arange(count).repeat(steps)].reset_index(drop=True)
    table.insert(2, "step", np.tile(np.arange(steps) + 1, count))
    return table.join(pd.DataFrame(cases.X.reshape(count * steps, -1).round(3), columns=cases.parameters))


def example() -> dict[str, pd.DataFrame]:
    """Small simulated files to fill in, by file name."""
    table = as_table(simulate(cases=210, steps=6))
    return {"multifault.csv": table[: 200 * 6], "multifault_new.csv": table[200 * 6 :].drop(columns="faults")}
