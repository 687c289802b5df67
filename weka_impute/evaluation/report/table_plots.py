"""The plots of the reports. Their size does not grow with the table."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from weka_impute.common.svg import BLUE, FAINT, INK, LIGHT_BLUE, MUTED, ORANGE, Svg, render
from weka_impute.common.wording import printable
from weka_impute.evaluation.comparison import Spread
from weka_impute.evaluation.results import value_text
from weka_impute.table import DAY, Attribute, Floats, Ints, Kind, Mask, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAP_ROWS, MAP_COLUMNS = 200, 400

_NAMED_COLUMNS = 50
_BINS = 24
_LABELS = 6
_LARGE = ((1e12, "T"), (1e9, "bn"), (1e6, "M"))


def gap_map(table: Table) -> str:
    """The table from above. Where a dot stands for several cells, its shade is their share of gaps."""
    shares = _block_means(_block_means(table.gaps, MAP_ROWS).T, MAP_COLUMNS).T
    rows, columns = table.cells.shape
    names = [printable(name, 24) for name in table.names] if columns <= _NAMED_COLUMNS else []
    tilted = any(len(name) > 100 / columns for name in names)

    def draw(figure: "Figure") -> None:
        from matplotlib.colors import LinearSegmentedColormap

        axes = figure.subplots()
        colours = LinearSegmentedColormap.from_list("gaps", [FAINT, ORANGE])
        extent = (0.5, columns + 0.5, rows + 0.5, 0.5)
        # Even one gap among thousands of cells must show.
        shades = np.where(shares > 0, 0.15 + 0.85 * shares, 0)
        axes.imshow(shades, colours, vmin=0, vmax=1, aspect="auto", interpolation="none", extent=extent)
        axes.spines[:].set_visible(False)
        axes.xaxis.tick_top()
        axes.locator_params(integer=True, min_n_ticks=1)
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.set_ylabel("row")
        if names:
            tilt: dict[str, Any] = {"rotation": 50, "ha": "left", "rotation_mode": "anchor"} if tilted else {}
            axes.set_xticks(range(1, columns + 1), names, fontsize=8, **tilt)
            axes.vlines(np.arange(1.5, columns), 0.5, rows + 0.5, color="white", linewidth=1)
            axes.tick_params("x", length=0)
        else:
            axes.set_xlabel("column")
            axes.xaxis.set_label_position("top")

    return render(draw, 9.4, min(3.2, 1 + 0.1 * rows) + 0.05 * tilted * max(map(len, names), default=0))


def distribution_plot(attribute: Attribute, observed: Floats, fills: Floats) -> str:
    """One column's observed values against its fills, each as shares of their own number."""

    def draw(figure: "Figure") -> None:
        if attribute.is_nominal:
            _draw_labels(figure.add_axes((0.38, 0.03, 0.5, 0.94)), attribute, observed, fills)
        else:
            _draw_numbers(figure.add_axes((0.08, 0.15, 0.84, 0.82)), attribute, observed, fills)

    return render(draw, 3.1, 1.6, fit=False)


def spread_plot(
    spreads: Mapping[str, Spread], label: str, reference: float | None, percent: bool = False
) -> Svg:
    """For each name its mean as a large dot, and the single values as small ones.

    What is far above `reference` becomes an arrow at the edge, so that it does not squeeze the rest.
    """
    limit = np.inf if reference is None else 2 * max(reference, min(s.mean for s in spreads.values()))

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        if reference is not None:
            axes.axvline(reference, color=MUTED, linewidth=1, linestyle="--")
        for place, spread in enumerate(spreads.values()):
            colour, values = BLUE if place else ORANGE, np.minimum(spread.values, limit)
            axes.plot(values, [place] * len(values), "o-", color=colour, alpha=0.35, markersize=4, mew=0)
            marker = ">" if spread.mean > limit else "o"
            axes.plot(min(spread.mean, limit), place, marker, color=colour, markersize=8, mec="white")
        _name_rows(axes, spreads, label, percent)

    return render(draw, 8, 0.7 + 0.23 * len(spreads))


def shares_plot(shares: Mapping[str, float], label: str) -> Svg:
    """A bar for each name."""

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.barh(range(len(shares)), list(shares.values()), 0.7, color=ORANGE)
        axes.set_xlim(0, None if any(shares.values()) else 1)
        _name_rows(axes, shares, label, percent=True)

    return render(draw, 7, 0.7 + 0.23 * len(shares))


def interval_plot(intervals: Mapping[str, tuple[float, float, float]], label: str) -> Svg:
    """For each name a line from its low to its high end, with a dot at the estimate between them."""
    lows, estimates, highs = zip(*intervals.values(), strict=True)

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.axvline(0, color=MUTED, linewidth=1, linestyle="--")
        axes.hlines(range(len(intervals)), lows, highs, color=BLUE, linewidth=2)
        axes.plot(estimates, range(len(intervals)), "o", color=BLUE, markersize=7, mec="white")
        _name_rows(axes, intervals, label, percent=False)

    return render(draw, 7, 0.7 + 0.23 * len(intervals))


def series_plot(clock: Attribute, times: Floats, values: Floats, fills: Mask, wide: bool) -> Svg:
    """One entity's values over time: a line through those observed, and a dot for each fill."""

    def draw(figure: "Figure") -> None:
        axes = figure.add_axes((0.075, 0.15, 0.915, 0.82) if wide else (0.22, 0.15, 0.75, 0.82))
        size = 3.5 if len(times) < 100 else 2.5
        axes.plot(times, values, color=ORANGE, linewidth=0.8)
        axes.plot(times, np.where(fills, np.nan, values), "o-", color=BLUE, linewidth=1.2, ms=size - 1, mew=0)
        axes.plot(times[fills], values[fills], "o", color=ORANGE, markersize=size + 1, mew=0)
        axes.tick_params(labelsize=8)
        axes.locator_params("y", nbins=4)
        axes.yaxis.set_major_formatter(lambda value, _: _short_number(value))
        axes.grid(axis="y")
        ticks = np.quantile(times, np.linspace(0.1, 0.9, 5) if wide else [0.15, 0.85], method="nearest")
        _set_times(axes, clock, np.unique(ticks), np.ptp(times))

    return render(draw, 9.4 if wide else 3.1, 1.7, fit=False)


def _short_number(value: float) -> str:
    """
    >>> _short_number(1020.0), _short_number(12_500_000.0)
    ('1,020', '12.5M')
    """
    size, letter = next(((size, letter) for size, letter in _LARGE if abs(value) >= size), (1, ""))
    return f"{value / size + 0.0:,.6g}{letter}"


def _set_times(axes: "Axes", clock: Attribute, ticks: Floats, span: float) -> None:
    if clock.kind is Kind.DATE:
        texts = [value_text(clock, tick, 0)[: 10 if span > 4 * DAY else 16] for tick in ticks]
        texts = [text[5:] for text in texts] if clock.date_format == "MM-dd" else texts
    else:
        texts = [f"{tick:.10g}" for tick in ticks]  # a year takes no comma
    axes.set_xticks(ticks, texts)


def _name_rows(axes: "Axes", names: Collection[str], label: str, percent: bool) -> None:
    axes.set_yticks(range(len(names)), [printable(name, 40) for name in names])
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=label)
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    if percent:
        axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:.4g}%")


def _block_means(values: Mask | Floats, most: int) -> Floats:
    """The means of at most `most` runs of rows."""
    edges = np.linspace(0, len(values), min(most, len(values)) + 1).round().astype(int)
    return np.array([values[start:end].mean(axis=0) for start, end in pairwise(edges)])


def _draw_labels(axes: "Axes", attribute: Attribute, observed: Floats, fills: Floats) -> None:
    size = len(attribute.labels)
    shares = np.array(
        [np.bincount(v.astype(np.intp), minlength=size) / max(len(v), 1) for v in (observed, fills)]
    )
    used = np.flatnonzero(shares.any(axis=0))
    shown: Ints = (
        used if len(used) <= _LABELS else np.argsort(-shares.max(axis=0), kind="stable")[: _LABELS - 1]
    )
    names, bars = [printable(attribute.labels[code], 15) for code in shown], shares[:, shown]
    if len(shown) < len(used):
        names.append(f"({len(used) - len(shown):,} others)")
        bars = np.column_stack([bars, (shares.sum(axis=1) - bars.sum(axis=1)).clip(0)])
    places = np.arange(len(names))
    for widths, offset, colour in zip(bars, (-0.21, 0.21), (LIGHT_BLUE, ORANGE), strict=True):
        drawn = axes.barh(places + offset, widths, 0.4, color=colour)
        axes.bar_label(drawn, [f"{width:.0%}" for width in widths], padding=2, fontsize=7, color=MUTED)
    axes.set_yticks(places, names, fontsize=8, color=INK)
    axes.set(xticks=[], ylim=(max(len(names), 4) - 0.5, -0.5), xlim=(0, bars.max()))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _draw_numbers(axes: "Axes", attribute: Attribute, observed: Floats, fills: Floats) -> None:
    observed, fills = observed[np.isfinite(observed)], fills[np.isfinite(fills)]
    edges = _edges(observed, fills)
    seen, filled = (
        np.histogram(v.clip(edges[0], edges[-1]), edges)[0] / max(len(v), 1) for v in (observed, fills)
    )
    axes.stairs(seen, edges, color=LIGHT_BLUE, fill=True, linewidth=0)
    axes.stairs(filled, edges, color=ORANGE, linewidth=1.8)
    axes.set(yticks=[], xlim=(edges[0], edges[-1]))
    axes.spines["left"].set_visible(False)
    axes.tick_params(labelsize=8)
    if attribute.kind is Kind.DATE:
        _set_times(axes, attribute, np.interp([0.22, 0.78], [0, 1], edges[[0, -1]]), np.ptp(edges))
    else:
        axes.xaxis.set_major_formatter(lambda value, _: value_text(attribute, value, 12))
        axes.locator_params("x", nbins=5, integer=bool(edges[0] % 1 == 0.5))
        ticks = axes.get_xticks()
        ticks = ticks[(edges[0] < ticks) & (ticks < edges[-1])]
        if len(ticks) > 2 and max(len(value_text(attribute, tick, 12)) for tick in ticks) > 6:
            axes.set_xticks(ticks[[0, -1]])


def _edges(observed: Floats, fills: Floats) -> Floats:
    """Bins that a few outliers cannot stretch. Whole numbers get bins of a whole width."""
    both = np.concatenate([observed, fills])
    low, high = both.min(), both.max()
    inner = np.quantile(both, [0.005, 0.995], method="nearest")
    if 0 < 2 * (inner[1] - inner[0]) < high - low:
        low, high = inner
    if high - low < 1e6 and abs(high) < 1e15 and (observed == np.round(observed)).all():
        width = (np.ceil(high) - np.floor(low)) // _BINS + 1
        return np.arange(np.floor(low) - 0.5, np.ceil(high) + width, width)
    margin = 0 if high - low > 1e-9 * abs(high) else abs(high) / 10 or 1
    return np.linspace(low - margin, high + margin, (_BINS if len(observed) > 200 else _BINS // 2) + 1)
