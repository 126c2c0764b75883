"""One look for every figure."""

import io
import warnings
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from noto_cjk_sans_otc import FONT_PATH
from PIL import Image

from railfault.scoring import Scoreboard

# Okabe and Ito's colour-blind-safe palette.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY, BLACK = PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#888888", "#000000",
)  # fmt: skip
COLOURS = {"recommended": BLUE, "paper": VERMILION, "peer": GREEN, "variant": ORANGE, "extra": PURPLE, "naive": GREY}
LINES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))

fontManager.addfont(str(FONT_PATH))
mpl.rcParams.update(
    {
        "font.family": ["DejaVu Sans", "Noto Sans CJK SC"],
        "font.size": 9,
        "text.parse_math": False,  # a label such as $5-$6 is text; write Greek letters as they are
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "legend.frameon": False,
        "lines.linewidth": 1.4,
        "lines.markersize": 4,
    }
)


def subplots(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 3.2), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes. It belongs to no window, so a notebook shows it only through `Run.figure`."""
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def line_style(board: Scoreboard, model: str) -> dict[str, Any]:
    """A model's colour, which is that of its role, and a dash pattern that tells it from the others of that role."""
    role = board.roles[model]
    place = [name for name, other in board.roles.items() if other == role].index(model)
    return {"color": COLOURS[role], "linestyle": LINES[place % len(LINES)], "label": model}


def to_png(figure: Figure, footnote: str = "", users_text: bool = False) -> bytes:
    """The figure as a small PNG. The user's own labels may hold signs that no font here has."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), mpl.ticker.LogFormatter):  # its own labels are formulas
            if abs(axis.get_view_interval()[1] / axis.get_view_interval()[0]) < 30:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axis.set_minor_formatter(NullFormatter())
    if footnote:
        figure.text(1, 0, footnote, ha="right", va="top", fontsize=7, color="#666666")
    drawn, small = io.BytesIO(), io.BytesIO()
    with warnings.catch_warnings():
        if users_text:
            warnings.simplefilter("ignore", UserWarning)
        figure.savefig(drawn, format="png", dpi=110, bbox_inches="tight", pil_kwargs={"compress_level": 0})
    Image.open(drawn).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE).save(small, "PNG")
    return small.getvalue()
