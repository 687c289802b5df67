"""General plots, each returned as the text of an SVG file."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from weka_impute.common.svg import BLUE, COLOURS, INK, MARKERS, MUTED, Svg, add_legend, render
from weka_impute.common.wording import printable
from weka_impute.evaluation.ranking import Ranking

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_MARKED = 30


def line_plot(
    x: ArrayLike,
    lines: Mapping[str, ArrayLike],
    *,
    x_label: str = "",
    y_label: str = "",
    title: str = "",
    log_y: bool = False,
    size: tuple[float, float] = (6.4, 3.4),
) -> str:
    """A line for each name, all over the same `x`. NaN leaves a point out."""
    steps = np.asarray(x)

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        markers = cycle(MARKERS if len(steps) <= _MOST_MARKED else [""])
        handles = [
            axes.plot(steps, values, color=colour, marker=next(markers), markersize=4, linewidth=1.6)[0]
            for values, colour in zip(lines.values(), cycle(COLOURS))
        ]
        if steps.dtype.kind == "i":
            axes.locator_params("x", integer=True, min_n_ticks=1)
        if log_y:
            _log_scale(axes)
        axes.grid(axis="y")
        axes.set(xlabel=x_label, ylabel=y_label, title=title)
        if len(lines) > 1:
            add_legend(figure, handles, list(lines))

    return render(draw, *size)


def scatter_plot(
    panels: Mapping[str, ArrayLike],
    groups: Sequence[Any] | ArrayLike | None = None,
    *,
    x_label: str = "",
    y_label: str = "",
) -> str:
    """Side by side on one scale, each title's points (rows of x and y), coloured by their `groups`."""

    def draw(figure: "Figure") -> None:
        row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
        for axes, (title, points) in zip(row, panels.items(), strict=True):
            places = np.asarray(points)
            names, codes = np.unique(np.zeros(len(places)) if groups is None else groups, return_inverse=True)
            handles = [
                axes.plot(*places[codes == code].T, marker, color=colour, markersize=3.5, alpha=0.7, mew=0)[0]
                for code, colour, marker in zip(range(len(names)), cycle(COLOURS), cycle(MARKERS))
            ]
            axes.set(title=printable(title), xlabel=x_label)
        row[0].set_ylabel(y_label)
        if len(names) > 1:
            add_legend(figure, handles, [str(name) for name in names])

    return render(draw, 1.2 + 2.9 * len(panels), 3.3)


def critical_difference_plot(ranking: Ranking, title: str = "") -> Svg:
    """Demšar's diagram: the mean ranks on one axis, and bars over the methods that Nemenyi's test joins.

    A star marks the methods that differ from the control by Li's test.
    """
    ranks = [method.mean_rank for method in ranking.methods]
    bars = _cliques(ranks, ranking.critical_difference)
    first_row = 0.9 + 0.4 * len(bars)
    depth = first_row + (len(ranks) + 1) // 2 - 0.4
    note = f"A bar joins methods that do not differ at the {100 * ranking.alpha:g}% level (Nemenyi)."
    if any(method.differs for method in ranking.methods):
        note += f"\n* differs from {printable(ranking.control, 32)} (Li)."

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        _draw_rank_axis(axes, len(ranks), ranking.critical_difference)
        _draw_methods(axes, ranking, first_row)
        for level, (low, high) in enumerate(bars):
            height = [0.55 + 0.4 * level] * 2
            axes.plot([low - 0.03, high + 0.03], height, color=BLUE, linewidth=3.5, clip_on=False, zorder=3)
        axes.set(ylim=(depth, -2.4), xlim=(1, len(ranks)), title=title)
        figure.supxlabel(note, fontsize=8, color=MUTED)

    return render(draw, 8, 0.6 + 0.3 * bool(title) + 0.24 * (depth + 2.4))


def _log_scale(axes: "Axes") -> None:
    from matplotlib.ticker import NullFormatter

    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:g}")  # the usual labels are mathematical text, which is turned off
    axes.yaxis.set_minor_formatter(NullFormatter())


def _cliques(ranks: Sequence[float], difference: float) -> list[tuple[float, float]]:
    """The ends of the longest runs of sorted ranks that lie within the critical difference.

    >>> _cliques([1, 2, 2.5, 5], 1.2)
    [(1, 2), (2, 2.5)]
    """
    runs, reached = [], 0
    for start, low in enumerate(ranks):
        end = max(at for at, rank in enumerate(ranks) if rank - low < difference)
        if end > max(start, reached):
            runs.append((low, ranks[end]))
            reached = end
    return runs


def _draw_rank_axis(axes: "Axes", methods: int, difference: float) -> None:
    axes.set_axis_off()
    ticks = range(1, methods + 1, 1 + methods // 21)
    line: dict[str, Any] = {"color": INK, "linewidth": 1, "clip_on": False}
    axes.plot([1, methods], [0, 0], **line)
    for tick in ticks:
        axes.plot([tick, tick], [0, -0.22], **line)
        axes.text(tick, -0.35, str(tick), ha="center", va="bottom")
    label = f"critical difference {difference:.2f}"
    if 1 + difference <= methods:
        axes.plot([1, 1 + difference], [-1.4, -1.4], marker="|", **line)
    else:
        label += ", more than the whole axis"
    axes.text(1, -1.7, label, va="bottom", color=MUTED)


def _draw_methods(axes: "Axes", ranking: Ranking, first_row: float) -> None:
    total = len(ranking.methods)
    for place, method in enumerate(ranking.methods):
        left = place < (total + 1) // 2
        row = first_row + (place if left else total - 1 - place)
        edge = 1 - 0.03 * total if left else 1.03 * total
        rank = method.mean_rank
        axes.plot([rank, rank, edge], [0, row, row], color=MUTED, linewidth=1, clip_on=False)
        axes.annotate(
            f"{printable(method.name, 28)}{'*' * bool(method.differs)} ({rank:.2f})",
            (edge, row),
            (-4 if left else 4, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
            weight="bold" if method.name == ranking.control else "normal",
            annotation_clip=False,
        )
