"""One look for all plots, and their way to SVG."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from weka_impute.common.wording import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, ORANGE, INK, MUTED, FAINT = "#2a6fb0", "#e07b1a", "#1f2933", "#66727f", "#e3e8ee"
LIGHT_BLUE = "#9cbfe0"
# These stay apart for the colour-blind, and the markers do so in grey.
COLOURS = (BLUE, ORANGE, "#12966f", "#c0508f", "#56b4e9", "#7a5c1e", MUTED, INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text, in any script that the viewer has a font for
    "svg.hashsalt": "weka-impute",  # the same plot gives the same bytes
    "text.parse_math": False,  # a name may have $ in it
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), "#9aa5b1"),
}


def in_notebook(markup: str) -> str:
    """Jupyter would typeset what stands between two dollar signs in a name."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


class Svg(str):
    """The text of an SVG file, which a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


def render(draw: Callable[["Figure"], object], width: float, height: float, fit: bool = True) -> Svg:
    """The SVG of what `draw` puts on a figure of that many inches: a file's content, or part of a page.

    With `fit` the margins are made to fit the labels, which doubles the time.
    """
    from matplotlib import style
    from matplotlib.figure import Figure

    text = io.StringIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The viewer draws the letters that Matplotlib has no font for.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure((width, height), layout="constrained" if fit else None)
        draw(figure)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = text.getvalue()
    # Every plot numbers its groups alike, and ids must not repeat in a page.
    return Svg(re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]))


def add_legend(figure: "Figure", handles: Sequence[Any], names: Sequence[str]) -> None:
    legend = figure.legend(handles, ["-"] * len(names), loc="outside right upper")
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(printable(name, 32))  # set afterwards, or a name that starts with _ is dropped
