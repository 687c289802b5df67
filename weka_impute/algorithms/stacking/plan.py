"""How much of each model a table gets. The figures come from trials on many tables, and none is critical."""

from dataclasses import dataclass, replace

from weka_impute.learners.forest_bins import BLOCK
from weka_impute.learners.forest_trees import Growth
from weka_impute.learners.mixtures import MixtureSettings

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 30_000, 2000, 1_000_000
# Forests take about 7 bytes for each cell and tree, so large tables get fewer trees.
_TREES, _FEWEST_TREES, _MOST_TREE_CELLS = 36, 12, 16_000_000
_HIGH = 3  # times as many rows and trees
# From so many rows on, the fine mixtures do most of the work, and two light forests are enough.
_LONG, _LIGHT_TREES = 8000, 12
_COARSE = MixtureSettings(n_components=2, n_folds=8, n_banks=1, pooling=0.1, ridge=0.6, rounds=6)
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


def sample_size(n_columns: int, high: bool) -> int:
    """The most rows that are learnt from."""
    return max(_FEWEST_ROWS, min(_MOST_ROWS, _MOST_CELLS // n_columns)) * (_HIGH if high else 1)


def make_plan(n_rows: int, n_columns: int, width: int, high: bool) -> Plan:
    """For a block with `width` coordinates, in a table of this many rows and columns.

    Fine mixtures follow clusters and curves, and feed the forests. Coarse ones are nearly a ridge regression,
    which is hard to beat on few or noisy rows.
    """
    fine = _fine_mixtures(n_rows, width)
    trees = max(_FEWEST_TREES, min(_TREES, _MOST_TREE_CELLS // (n_rows * n_columns)))
    if not high:
        forest = ForestSettings(Growth(trees, min_split=5, min_leaf=1.5, row_share=0.7))
        light = ForestSettings(Growth(min(trees // 2, _LIGHT_TREES), min_split=10, row_share=0.6))
        forests = (forest,) if n_rows < _LONG else (light, replace(light, residual=True))
        return Plan({"fine": _in_thirds(fine, n_rows), "coarse": _in_thirds(_COARSE, n_rows)}, forests)
    forest = ForestSettings(Growth(trees * 4 // 3, min_split=5, row_share=0.8))
    components = min(2 * fine.n_components, BLOCK)
    mixtures = {
        "fine": replace(
            fine, n_components=components, n_folds=8, n_banks=components // 4, rounds=fine.rounds * 3 // 2
        ),
        "coarse": replace(_COARSE, rounds=12),
        "middle": replace(
            fine, n_components=min(fine.n_components, 8), n_folds=8, n_banks=2, pooling=0.1, ridge=0.2
        ),
    }
    return Plan(mixtures, (forest, replace(forest, residual=True), replace(forest, mixtures="middle")))


def residual_plan(n_rows: int, width: int, outer: Plan) -> Plan:
    """For what kriging leaves of one column. Each column pays for its own, so it is light."""
    fine = MixtureSettings(4 if n_rows < 100 * width else 8, 4, 1, pooling=0.3, ridge=0.05, rounds=12)
    trees = max(_FEWEST_TREES, sum(forest.growth.n_trees for forest in outer.forests) * 3 // 4)
    forest = ForestSettings(Growth(trees, min_split=12, row_share=0.6), residual=n_rows > 1000)
    coarse = replace(_COARSE, ridge=0.3, rounds=7)
    mixtures = {"fine": _in_thirds(fine, n_rows)} | ({"coarse": coarse} if n_rows < _LONG else {})
    return Plan(mixtures, (forest,))


def _in_thirds(settings: MixtureSettings, n_rows: int) -> MixtureSettings:
    """A round on a third of the rows gains as much as one on all."""
    return replace(settings, batch=min(settings.batch, max(_FEWEST_BATCH_ROWS, n_rows // 3)))


def _fine_mixtures(n_rows: int, width: int) -> MixtureSettings:
    if n_rows < 400:
        return MixtureSettings(n_components=4, n_folds=8, n_banks=1, pooling=0.1, ridge=0.1, rounds=12)
    if n_rows < max(1200, 60 * width):
        return MixtureSettings(n_components=8, n_folds=4, n_banks=1, pooling=0.1, ridge=0.05, rounds=15)
    if n_rows < max(3000, 200 * width):
        return MixtureSettings(n_components=16, n_folds=4, n_banks=2, pooling=0.0, ridge=0.02, rounds=20)
    batch = 2048 if n_rows >= _LONG else 1024
    return MixtureSettings(32, n_folds=4, n_banks=4, pooling=0.0, ridge=0.02, rounds=20, batch=batch)
