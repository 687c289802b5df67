"""The studies' own plots, each as the text of an SVG file."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from weka_impute.common.svg import BLUE, COLOURS, MARKERS, MUTED, add_legend, render
from weka_impute.evaluation.results import Sheet
from weka_impute.studies.tasks import grouped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Values = Mapping[Any, Mapping[str, float | None]]
"""For each place on an axis, each method's value."""

_PANELS_IN_A_ROW = 3


def agreement_plot(accuracy: Sheet) -> str:
    """Our accuracies against the paper's, in a panel for each method. Empty if the paper has none of them."""
    cells = [dict(zip(accuracy.headers, row, strict=True)) for row in accuracy.rows]
    panels = grouped((cell for cell in cells if cell["paper"] is not None), "method")
    if not panels:
        return ""
    columns, rows = min(len(panels), _PANELS_IN_A_ROW), -(-len(panels) // _PANELS_IN_A_ROW)

    def draw(figure: "Figure") -> None:
        for place, (method, group) in enumerate(panels.items()):
            axes = figure.add_subplot(rows, columns, place + 1)
            axes.plot([0, 100], [0, 100], color=MUTED, linewidth=0.8)
            points = np.array([(cell["paper"], cell["accuracy"]) for cell in group])
            axes.plot(*points.T, "o", color=BLUE, markersize=3, mew=0)
            axes.set(title=method, xlim=(0, 100), ylim=(0, 100))
        figure.supxlabel("the paper's accuracy, %", fontsize=9)
        figure.supylabel("our accuracy, %", fontsize=9)

    return render(draw, 0.5 + 2.5 * columns, 0.4 + 2.4 * rows)


def curves_plot(panels: Mapping[tuple[str, str], Values], methods: Sequence[str], y_label: str) -> str:
    """A line for each method, in a panel for each title and label of the x axis."""

    def draw(figure: "Figure") -> None:
        row = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, ((title, x_label), values) in zip(row, panels.items(), strict=True):
            handles = [
                axes.plot(list(values), series, **style)[0] for series, style in _series(values, methods)
            ]
            axes.set(title=title, xlabel=x_label, xticks=list(values))
            axes.grid(axis="y")
        row[0].set_ylabel(y_label)
        add_legend(figure, handles, methods)

    return render(draw, 1.5 + 2.1 * len(panels), 3.2)


def dots_plot(panels: Mapping[str, Values], methods: Sequence[str], x_label: str) -> str:
    """A row for each data set with a mark for each method, in a panel for each title."""
    names = list(dict.fromkeys(name for values in panels.values() for name in values))

    def draw(figure: "Figure") -> None:
        row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
        for axes, (title, values) in zip(row, panels.items(), strict=True):
            places = [names.index(name) for name in values]
            handles = [
                axes.plot(series, places, linestyle="", alpha=0.85, **style)[0]
                for series, style in _series(values, methods)
            ]
            axes.set(title=title, xlabel=x_label, ylim=(len(names) - 0.5, -0.5))
            axes.set_yticks(range(len(names)), names)
            axes.grid(axis="y")
        add_legend(figure, handles, methods)

    return render(draw, 2.4 + 3 * len(panels), 1.2 + 0.22 * len(names))


def _series(values: Values, methods: Sequence[str]) -> list[tuple[Any, dict[str, Any]]]:
    return [
        (
            np.array([row[method] for row in values.values()], dtype=float),
            {"color": colour, "marker": marker, "markersize": 4.5},
        )
        for method, colour, marker in zip(methods, cycle(COLOURS), cycle(MARKERS))
    ]
