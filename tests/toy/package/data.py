import numpy as np
import pandas as pd

from railfault.tables import Role, read_table

ROLES = {"load": Role("load, 轴重", required=True), "wear": Role("wear, 磨耗", required=True)}


def simulate(seed=0, wheels=200):
    rng = np.random.default_rng(seed)
    load = rng.uniform(8, 16, wheels)
    return pd.DataFrame({"load": load, "wear": load / 4 + rng.normal(0, 0.1, wheels)})


def simulated(data, seed):
    return simulate(seed, **data.simulate)


def own(data, ledger):
    table = read_table(data.path, ROLES, data.columns, ledger=ledger)
    table = table.drop(table.strays("wear", table.numbers("wear")), "a mistyped cell")
    return pd.DataFrame({role: table.numbers(role) for role in ROLES}).reset_index(drop=True)


def example():
    return {"toy.csv": simulate(wheels=40)}
