import numpy as np

from railfault.language import N_, tr
from railfault.worklist import Worklist


def worklist(data, config, comparison, ledger):
    name = comparison.named(config.model.predict_with)
    model = comparison.estimators[name].fit(data[["load"]], data.wear)
    listed = data.assign(expected=model.predict(data[["load"]]))
    listed[N_("flag")] = np.where(listed.load > 15.5, N_("uncertain"), "")
    close = np.abs(comparison.predictions[name] - comparison.task.truth) < 0.2
    return Worklist(
        title=tr("Wheels to turn"),
        headline=tr("Turn {count} wheels.").format(count=(listed.expected > 3.5).sum()),
        predictions=listed.sort_values("expected", ascending=False),
        caption=tr("The most worn first"),
        record=[tr("{close} of {count} tested wheels were close.").format(close=close.sum(), count=len(close))],
    )
