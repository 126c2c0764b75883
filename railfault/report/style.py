"""One look for every figure."""

import io
import warnings
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from noto_cjk_sans_otc import FONT_PATH
from PIL import Image

from railfault.comparison import Comparison

# Okabe and Ito's colour-blind-safe palette.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY, BLACK = PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#888888", "#000000",
)  # fmt: skip
COLOURS = {
    "recommended": BLUE,
    "paper": VERMILION,
    "repaired": ORANGE,
    "peer": GREEN,
    "variant": SKY,
    "extra": PURPLE,
    "naive": GREY,
}
LINES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))

_STYLE: Any = {
    "font.family": ["DejaVu Sans", "Noto Sans CJK SC"],
    "font.size": 9,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
}


@cache
def _apply_style() -> None:
    """When the first figure is drawn, and not on import."""
    fontManager.addfont(str(FONT_PATH))
    mpl.rcParams.update(_STYLE)


def subplots(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 3.2), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes. It belongs to no window, so a notebook shows it only through `Run.figure`."""
    _apply_style()
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def line_style(comparison: Comparison, model: str) -> dict[str, Any]:
    """A model's colour, which is that of its role, and a dash pattern that tells it from the others of that role."""
    role = comparison.roles[model]
    place = [name for name, other in comparison.roles.items() if other == role].index(model)
    return {"color": COLOURS[role], "linestyle": LINES[place % len(LINES)], "label": model}


def to_png(figure: Figure, footnote: str = "") -> bytes:
    """The figure as a small PNG."""
    if footnote:
        figure.text(1, 0, footnote, ha="right", va="top", fontsize=7, color="#666666")
    drawn = _render(figure, format="png", dpi=110, pil_kwargs={"compress_level": 0})
    small = io.BytesIO()
    Image.open(io.BytesIO(drawn)).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE).save(small, "PNG")
    return small.getvalue()


def to_vector(figure: Figure, kind: str) -> bytes:
    """The figure as a "pdf" or "svg" that holds no date."""
    return _render(figure, format=kind, metadata={"CreationDate" if kind == "pdf" else "Date": None})


def _render(figure: Figure, **options: Any) -> bytes:
    """No text is read as a formula: a label such as $5-$6 is text, and Greek letters are written as they are."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), mpl.ticker.LogFormatter):  # its own labels are formulas
            if abs(axis.get_view_interval()[1] / axis.get_view_interval()[0]) < 30:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axis.set_minor_formatter(NullFormatter())
    stream = io.BytesIO()
    with warnings.catch_warnings(), mpl.rc_context({"text.parse_math": False, "svg.hashsalt": "railfault"}):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the user's labels may hold signs that no font here has
        for text in figure.findobj(Text):
            text.set_parse_math(False)
        figure.savefig(stream, bbox_inches="tight", **options)
    return stream.getvalue()
