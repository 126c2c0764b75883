"""A table as LaTeX, for the booktabs package."""

import pandas as pd

from railfault.report.export import readable

# Greek letters and signs in our names and errors, which pdfLaTeX does not read as they are.
_SIGNS = {
    "−": "-",
    "÷": r"\div",
    "×": r"\times",
    "σ": r"\sigma",
    "ν": r"\nu",
    "γ": r"\gamma",
    "α": r"\alpha",
    "²": "^2",
}
_SIGNS |= {sign: sign for sign in "<>|"}
_ESCAPES = str.maketrans(
    {sign: f"${formula}$" for sign, formula in _SIGNS.items()}
    | {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
)


def to_latex(frame: pd.DataFrame) -> bytes:
    """`low` and `high` become one column, and the figures that they belong to get three decimals."""
    cells = frame.astype(object).map(lambda cell: readable(cell).translate(_ESCAPES))
    estimate = frame.columns[frame.columns.get_loc("low") - 1]
    cells[estimate] = [_number(value) for value in frame[estimate]]
    cells["low"] = [f"[{_number(low)}, {_number(high)}]" for low, high in zip(frame.low, frame.high)]
    cells = cells.drop(columns="high").rename(columns={"low": "interval"})
    alignment = "".join("r" if header in (estimate, "interval", "runs") else "l" for header in cells)
    head = " & ".join(header.translate(_ESCAPES) for header in cells)
    body = [" & ".join(row) + r" \\" for row in cells.itertuples(index=False)]
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head + r" \\", r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""]).encode()


def _number(value: float) -> str:
    return "--" if pd.isna(value) else f"${value:.3f}$"
