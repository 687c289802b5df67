"""How much of each model a table gets."""

from dataclasses import dataclass

from weka_impute.learners.forest_trees import Growth
from weka_impute.learners.mixtures import Recipe
from weka_impute.stored import Stored

T = dict(trees=48, share=0.8, ms=4, msn=4, ch=0.6, chn=0.4)


@dataclass(frozen=True)
class Planting(Stored):
    """One forest for each column."""

    source: int  # which of the mixtures completes its rows
    n_trees: int
    residual: bool = False  # it learns what the mixtures got wrong; for numbers only

    def growth(self, nominal: bool) -> Growth:
        return Growth(self.n_trees, min_split=T["msn"] if nominal else T["ms"], row_share=T["share"])

    def lane_share(self, nominal: bool) -> float:
        return T["chn"] if nominal else T["ch"]


@dataclass(frozen=True)
class Plan:
    recipes: tuple[Recipe, ...]
    plantings: tuple[Planting, ...]


def sample_size(n_columns: int, high: bool) -> int:
    """The most rows that are learnt from."""
    return max(2000, min(30_000, 1_000_000 // n_columns)) * (3 if high else 1)


def make_plan(n_rows: int, n_columns: int, high: bool) -> Plan:
    coarse = Recipe(2, 8, 1, pooling=0.1, ridge=0.6)
    fine = Recipe(8, 4, 1, pooling=0.1, ridge=0.05)
    return Plan((coarse, fine), (Planting(1, T["trees"]),))
