"""The sphere alone, on two tables for which other detectors' scores are published."""

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler

from railfault import public
from railfault.comparison import auc
from railfault.vibration.paper.sphere import MarginSphere, Svdd
from railfault.vibration.paper.tuning import Tuned

FILES = {"fault": "12_fault.npz", "cardio": "6_cardio.npz"}
# AUC with every anomaly labelled, from Han et al., ADBench (2022).
PUBLISHED = pd.DataFrame(
    {"fault": [0.8357, 0.8256, 0.8980], "cardio": [0.9920, 0.9971, 0.9961]},
    ["DeepSAD (published)", "SVM (published)", "CatBoost (published)"],
)
GRIDS = {"sigma": (0.5, 1, 2), "K": (10, 20, 60)}  # wider than the paper's σ, since these tables have over 20 columns


def adbench_scores(splits: int = 3, seed: int = 0) -> pd.DataFrame:
    """Mean test AUC under ADBench's protocol: stratified 70/30 splits and min-max scaling."""
    spheres = {"hypersphere": MarginSphere(K=10), "SVDD": Svdd(negatives=False)}
    rows = []
    for table, file in FILES.items():
        with np.load(public.fetch("adbench", file)[0], allow_pickle=False) as arrays:
            X, y = arrays["X"], arrays["y"].astype(int)
        for split in range(splits):
            state = (seed + split) % 2**32
            train, test = train_test_split(np.arange(len(y)), test_size=0.3, stratify=y, random_state=state)
            scaled = MinMaxScaler().fit(X[train]).transform(X)
            for name, sphere in spheres.items():
                model = Tuned(sphere, folds=3, grids=GRIDS).fit(scaled[train], y[train])
                rows.append((name, table, auc(y[test], model.decision_function(scaled[test]))))
    ours = pd.DataFrame(rows, columns=["model", "table", "AUC"]).pivot_table("AUC", "model", "table", sort=False)
    return pd.concat([ours, PUBLISHED]).rename_axis("model")
