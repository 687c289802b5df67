"""How much of each model a table gets. The figures come from trials on many tables, and none is critical."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from weka_impute.learners.forest_bins import BLOCK
from weka_impute.learners.forest_trees import Growth
from weka_impute.learners.mixtures import MixtureSettings

if TYPE_CHECKING:
    from weka_impute.algorithms.stacking.experiment import Experiment

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 30_000, 2000, 1_000_000
# Forests take about 7 bytes for each cell and tree, so large tables get fewer trees.
_TREES, _FEWEST_TREES, _MOST_TREE_CELLS = 36, 12, 16_000_000
_HIGH = 3  # times as many rows and trees
# From so many rows on, the fine mixtures do most of the work, and two light forests are enough.
_LONG, _LIGHT_TREES = 8000, 12
_FEWEST_BATCH_ROWS = 150


@dataclass(frozen=True)
class ForestSettings:
    """One forest for each column."""

    growth: Growth
    mixtures: str = "fine"  # those that complete its rows
    residual: bool = False  # in a numeric column, it learns what they get wrong


@dataclass(frozen=True)
class Plan:
    mixtures: dict[str, MixtureSettings]
    forests: tuple[ForestSettings, ...]
    twins: bool = False  # whether rows have near twins
    experiments: tuple["Experiment", ...] = ()  # the factorial designs that the rows form

    @cached_property
    def sources(self) -> set[str]:
        """The mixtures whose completed rows are learnt from."""
        return {"fine", *(forest.mixtures for forest in self.forests)}


def sample_size(n_columns: int, high: bool) -> int:
    """The most rows that are learnt from."""
    return max(_FEWEST_ROWS, min(_MOST_ROWS, _MOST_CELLS // n_columns)) * (_HIGH if high else 1)


def make_plan(n_rows: int, n_columns: int, width: int, high: bool) -> Plan:
    """For a block with `width` coordinates, in a table of this many rows and columns.

    Of all ways to spend more time, averaging more mixtures gains most.
    """
    fine = _in_thirds(_fine_mixtures(n_rows, width), n_rows)
    trees = max(_FEWEST_TREES, min(_TREES, _MOST_TREE_CELLS // (n_rows * n_columns)))
    if high:
        return _thorough_plan(fine, trees, n_rows)
    forest = ForestSettings(Growth(trees, min_split=5, min_leaf=1.5, row_share=0.7))
    light = ForestSettings(Growth(min(trees // 2, _LIGHT_TREES), min_split=10, row_share=0.6))
    forests = (forest,) if n_rows < _LONG else (light, replace(light, residual=True))
    return Plan({"fine": fine}, forests)


def _thorough_plan(usual: MixtureSettings, trees: int, n_rows: int) -> Plan:
    """Mixtures of three sizes. The coarse ones are nearly a ridge regression for each pattern of gaps."""
    per_fold, rounds = (4, 3 * usual.rounds) if n_rows < _LONG else (2, 2 * usual.rounds)

    def sized(n_components: int) -> MixtureSettings:
        n_banks = n_components * usual.n_folds * per_fold // BLOCK
        return replace(usual, n_components=n_components, n_banks=n_banks, rounds=rounds)

    mixtures = {
        "fine": sized(min(2 * usual.n_components, BLOCK)),
        "middle": replace(sized(min(usual.n_components, 8)), pooling=0.1, ridge=0.2, rounds=usual.rounds),
        "coarse": MixtureSettings(n_components=2, n_folds=8, n_banks=1, pooling=0.1, ridge=0.6, rounds=12),
    }
    trees = 2 * trees if n_rows < _LONG else trees * 4 // 3
    deep = ForestSettings(Growth(trees, min_split=3 if n_rows < _LONG else 5, row_share=0.8))
    shallow = ForestSettings(Growth(trees, min_split=10, min_leaf=3, row_share=0.7), "middle")
    return Plan(mixtures, (deep, replace(deep, residual=True), shallow))


def residual_plan(n_rows: int, width: int, outer: Plan) -> Plan:
    """For what kriging leaves of one column. Each column pays for its own, so it is light."""
    fine = MixtureSettings(4 if n_rows < 100 * width else 8, 4, 1, pooling=0.3, ridge=0.05, rounds=12)
    trees = max(_FEWEST_TREES, sum(forest.growth.n_trees for forest in outer.forests) * 3 // 4)
    forest = ForestSettings(Growth(trees, min_split=12, row_share=0.6), residual=n_rows > 1000)
    return Plan({"fine": _in_thirds(fine, n_rows)}, (forest,))


def _in_thirds(settings: MixtureSettings, n_rows: int) -> MixtureSettings:
    """A round on a third of the rows gains as much as one on all."""
    return replace(settings, batch=min(settings.batch, max(_FEWEST_BATCH_ROWS, n_rows // 3)))


def _fine_mixtures(n_rows: int, width: int) -> MixtureSettings:
    if n_rows < 400:
        return MixtureSettings(n_components=4, n_folds=8, n_banks=2, pooling=0.1, ridge=0.1, rounds=12)
    if n_rows < max(1200, 60 * width):
        return MixtureSettings(n_components=8, n_folds=4, n_banks=2, pooling=0.1, ridge=0.05, rounds=15)
    if n_rows < max(3000, 200 * width):
        return MixtureSettings(n_components=16, n_folds=4, n_banks=2, pooling=0.0, ridge=0.02, rounds=20)
    batch = 2048 if n_rows >= _LONG else 1024
    return MixtureSettings(32, n_folds=4, n_banks=4, pooling=0.0, ridge=0.02, rounds=30, batch=batch)
