"""The user's stock of spare parts."""

import pandas as pd

from railfault.forecast.reader.columns import ROLES, amounts
from railfault.language import tr
from railfault.tables import Ledger, Paths, Role, fold, read_table
from railfault.tables.headers import usual_headers_only

_ROLES = {
    "series": Role(f"{ROLES['series'].names} > item, spare part, name, 备件, 备件名称, 物料名称, 名称", required=True),
    "stock": Role(
        "stock, in stock, on hand, stock on hand, inventory, 库存, 库存数量, 库存量, 现有库存, 结存数量"
        "> quantity, qty, count, 数量",
        required=True,
    ),
    "on_order": Role("on order, ordered, in transit, 在途, 在途数量, 已订购"),
}


def read_stock(path: Paths, series: pd.Index, ledger: Ledger | None = None, decimal: str | None = None) -> pd.Series:
    """The parts in store or on order for each of `series`, and NaN for one that the file lacks.

    Several rows for one part, as from several stores, are added up.
    """
    with usual_headers_only(_ROLES):
        table = read_table(path, _ROLES, ledger=ledger, decimal=decimal)
    stock = amounts(table, [role for role in ("stock", "on_order") if role in table]).sum(axis=1, min_count=1)
    known = {_key(name): name for name in series}
    names = table.labels("series").map(lambda name: known.get(_key(name)))
    if len(series) == len(table) == 1 and series[0] == "failures":  # the log names no part
        names = pd.Series(series[0], names.index)
    table.name_cells(names.isna(), "series", tr("is no series of the failure file, so its stock is not used."))
    return stock.groupby(names).sum(min_count=1).reindex(series)


def _key(name: str) -> str:
    return "".join(fold(str(name)).split())
