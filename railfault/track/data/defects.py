"""Samples from a list of geometry defects, which have a place and a date but no identity."""

import numpy as np
import pandas as pd

from railfault.track.data.samples import GAPS, STEPS

# Red limits in inches, by defect type and track class, as the tags themselves show them.
RED = {
    "DIP": {2: 2.75, 3: 2.25, 4: 1.75, 5: 1.5},
    "SURFACE": {3: 2.25, 4: 2.0, 5: 1.25},
    "XLEVEL": {2: 2.0, 3: 1.75, 4: 1.25, 5: 1.0},
}
SPOT = 100 / 5280  # miles
SPOT_KM = 2 * SPOT * 1.609344  # what treating one tag covers


def defect_samples(tags: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """X, y and X1 for each yellow tag that is followed, 8 to 365 days later, by one of its type within 100 ft.

    y = 1 if a tag on the first such date is red. The `past_` columns sum up the tags found so far, at the spot and
    around it. `tags` has line, track, mile, date, type, red, amplitude, length, class, curve, speed and passenger.
    """
    tags = tags.assign(limit=[RED[kind][grade] for kind, grade in zip(tags["type"], tags["class"])])
    tags = tags.assign(value=tags["amplitude"].abs(), day=(tags["date"] - tags["date"].min()).dt.days)
    tags = tags.assign(share=tags["value"] / tags["limit"]).sort_values("mile", kind="stable")
    found = pd.DataFrame([row for _, track in tags.groupby(["line", "track"]) for row in _follow_up(track)])
    found = found.set_index("tag").sort_index()
    now = tags.loc[found.index]
    X = now[["value", "type", "length", "class", "curve", "speed", "passenger"]].assign(
        sag=now["amplitude"] < 0, route=now["line"].astype(str), days=found["days"].astype(float)
    )
    X.insert(0, "margin", (now["limit"] - now["value"]).round(6))
    X = X.join(found.filter(like="past_")).assign(**dict.fromkeys([*STEPS, *GAPS], 0.0))
    index = pd.MultiIndex.from_arrays([found.index, now["date"]], names=["segment", "date"])
    increment = (found["next"] - now["value"]).rename("increment")
    return X.set_axis(index), found["fails"].set_axis(index), increment.set_axis(index)


def _follow_up(track: pd.DataFrame) -> list[dict]:
    mile, day, red = (track[name].to_numpy() for name in ("mile", "day", "red"))
    share, value, length = (track[name].to_numpy() for name in ("share", "value", "length"))
    kind = pd.factorize(track["type"])[0]
    rows = []
    for i in np.flatnonzero(~red):
        near = np.arange(*np.searchsorted(mile, [mile[i] - 0.5, mile[i] + 0.5]))
        age = day[i] - day[near]
        distance = abs(mile[near] - mile[i])
        same = kind[near] == kind[i]
        spot = same & (distance <= SPOT)
        later = spot & (age <= -8) & (age >= -365)
        if not later.any():
            continue
        following = near[later & (age == age[later].max())]
        row = {"tag": track.index[i], "days": -age[later].max(), "fails": int(red[following].any())}
        row["next"] = value[following].max()
        today = near[spot & (age == 0)]
        before = spot & (age > 0)
        row |= {"past_worst_today": share[today].max(), "past_length_today": np.log1p(length[today].sum())}
        row["past_quiet"] = np.log(age[before].min() if before.any() else 2000)
        places = {"spot": spot, "other_types": ~same & (distance <= SPOT), "half_mile": same & (distance > SPOT)}
        for name, place in places.items():
            seen = place & (age >= 0) & (near != i)
            weight = 0.5 ** (age[seen] / 365)  # a tag counts half after a year
            was_red = red[near[seen]]
            row[f"past_{name}_tags"] = np.log1p(weight.sum())
            # Shrunk by one typical tag: red three times in ten, at 0.95 of its limit.
            row[f"past_{name}_red"] = (weight @ was_red + 0.3) / (weight.sum() + 1)
            row[f"past_{name}_size"] = (weight @ share[near[seen]] + 0.95) / (weight.sum() + 1)
        rows.append(row)
    return rows
