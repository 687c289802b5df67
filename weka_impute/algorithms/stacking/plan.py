"""How much of each model a table gets. The figures come from trials on many tables, and none is critical."""

from dataclasses import dataclass, replace

from weka_impute.learners.forest_bins import BLOCK
from weka_impute.learners.forest_trees import Growth
from weka_impute.learners.mixtures import Recipe
from weka_impute.stored import Stored

COARSE = 1  # the position of the coarse mixtures in every plan

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 30_000, 2000, 1_000_000
# Forests take about 7 bytes for each cell and tree, so large tables get fewer trees.
_TREES, _FEWEST_TREES, _MOST_TREE_CELLS = 48, 12, 16_000_000
_HIGH = 3  # times as many rows and trees
# From so many rows on, the fine mixtures do most of the work, and two light forests are enough.
_LONG, _LIGHT_TREES = 8000, 12


@dataclass(frozen=True)
class Planting(Stored):
    """One forest for each column."""

    source: int  # which of the mixtures completes its rows
    n_trees: int
    residual: bool = False  # in a numeric column, it learns what those mixtures get wrong
    min_split: int = 5
    row_share: float = 0.8

    @property
    def growth(self) -> Growth:
        return Growth(self.n_trees, self.min_split, row_share=self.row_share)

    def lane_share(self, nominal: bool) -> float:
        return 0.3 if nominal else 0.5


@dataclass(frozen=True)
class Plan:
    recipes: tuple[Recipe, ...]
    plantings: tuple[Planting, ...]


def sample_size(n_columns: int, high: bool) -> int:
    """The most rows that are learnt from."""
    return max(_FEWEST_ROWS, min(_MOST_ROWS, _MOST_CELLS // n_columns)) * (_HIGH if high else 1)


def make_plan(n_rows: int, n_columns: int, width: int, high: bool) -> Plan:
    """For a group with `width` coordinates, in a table of this many rows and columns.

    Fine mixtures follow clusters and curves, and feed the forests. Coarse ones are nearly a ridge regression,
    which is hard to beat on few or noisy rows.
    """
    fine = _fine_recipe(n_rows, width)
    coarse = Recipe(n_components=2, n_folds=8, n_banks=1, pooling=0.1, ridge=0.6, rounds=7)
    trees = max(_FEWEST_TREES, min(_TREES, _MOST_TREE_CELLS // (n_rows * n_columns)))
    if not high:
        if n_rows < _LONG:
            return Plan((fine, coarse), (Planting(0, trees),))
        light = Planting(0, min(trees // 2, _LIGHT_TREES), min_split=10, row_share=0.6)
        return Plan((fine, coarse), (light, replace(light, residual=True)))
    components = min(2 * fine.n_components, BLOCK)
    finer = replace(
        fine, n_components=components, n_folds=8, n_banks=components // 4, rounds=fine.rounds * 3 // 2
    )
    middle = replace(
        fine, n_components=min(fine.n_components, 8), n_folds=8, n_banks=2, pooling=0.1, ridge=0.2
    )
    plantings = (Planting(0, trees), Planting(0, trees, residual=True), Planting(2, trees))
    return Plan((finer, replace(coarse, rounds=12), middle), plantings)


def _fine_recipe(n_rows: int, width: int) -> Recipe:
    if n_rows < 400:
        return Recipe(n_components=4, n_folds=8, n_banks=1, pooling=0.1, ridge=0.1, rounds=12)
    if n_rows < max(1200, 60 * width):
        return Recipe(n_components=8, n_folds=4, n_banks=1, pooling=0.1, ridge=0.05, rounds=15)
    if n_rows < max(3000, 200 * width):
        return Recipe(n_components=16, n_folds=4, n_banks=2, pooling=0.0, ridge=0.02, rounds=20)
    batch = 2048 if n_rows >= _LONG else 1024
    return Recipe(n_components=32, n_folds=4, n_banks=4, pooling=0.0, ridge=0.02, rounds=20, batch=batch)
