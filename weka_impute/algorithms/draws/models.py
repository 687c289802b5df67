"""The model of one column given the others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from weka_impute.algorithms.draws.counts import NegativeBinomial
from weka_impute.algorithms.draws.forest import Forest, leaves_of
from weka_impute.algorithms.draws.logistic import Multinomial, vote_odds
from weka_impute.algorithms.draws.margins import BoxCox, Margin
from weka_impute.algorithms.draws.multilevel import Multilevel, MultilevelProbit
from weka_impute.algorithms.draws.regression import Regression, Rows, Sample, Visit
from weka_impute.algorithms.draws.residuals import LeafResiduals, MatchedValues, Residuals
from weka_impute.algorithms.draws.sampling import Uniforms
from weka_impute.algorithms.draws.terms import Basis, Design, State
from weka_impute.learners.forest_bins import Codes
from weka_impute.table import Floats, Ints

Draw = Callable[[State, Ints, Uniforms], Any]


@dataclass(frozen=True, eq=False)
class Equation:
    """One regression in full: what it predicts, on which rows, from what, and how."""

    regression: Regression
    response: Callable[[Floats], Any]  # from the column's values
    rows: Ints
    weights: Floats
    design: Design
    ridge: Floats
    forest: Forest | None = None
    n_categories: int = 0
    deviance: float = 0.0  # of the rows that it was chosen on, with a penalty for each predictor
    gaps_per_donor: float = 0.0
    flexible: Callable[[], "Equation"] | None = None  # its form with a forest, if there are donors enough

    def sample(
        self, state: State, rng: np.random.Generator, is_rough: bool = False
    ) -> tuple[Sample, Callable[[State, Ints], Rows]]:
        """The rows to learn from, and a function that puts other rows in the same form."""
        y, forest = self.response(state.cells[self.rows, self.design.column]), self.forest
        n_groups = 0 if state.groups is None else len(state.first_rows)

        def plain(state: State, rows: Ints) -> Rows:
            return Rows(self.design.matrix(state, rows), None if state.groups is None else state.groups[rows])

        if forest is None:
            return Sample(plain(state, self.rows), y, self.weights, self.ridge, n_groups), plain
        nominal, codes = isinstance(self.regression, Multinomial), forest.codes(state, self.rows)
        trees, own = forest.grow(codes, y, self.n_categories * nominal, self.weights, rng, is_rough)

        def with_votes(rows: Rows, codes: Codes, votes: Floats) -> Rows:
            if nominal:
                return rows._replace(votes=votes)
            if self.n_categories:
                shares = (votes / (self.n_categories - 1)).clip(0, 1)
                votes = vote_odds(shares, 1 - shares)
            leaves = leaves_of(trees, codes) if isinstance(self.regression, LeafResiduals) else None
            return rows._replace(x=np.vstack([rows.x, votes]), leaves=leaves)

        def read(state: State, rows: Ints) -> Rows:
            codes = forest.codes(state, rows)
            return with_votes(plain(state, rows), codes, trees.predict(codes).T)

        ridge = self.ridge if nominal else np.append(self.ridge, 0)
        return Sample(with_votes(plain(state, self.rows), codes, own), y, self.weights, ridge, n_groups), read

    def fit(self, state: State, visit: Visit, shift: float = 0.0) -> Draw:
        sample, read = self.sample(state, visit.rng, visit.is_rough)
        fit = self.regression(sample, visit)
        return lambda state, rows, uniforms: fit.draw(read(state, rows), uniforms, shift)


@dataclass(frozen=True, eq=False)
class ColumnModel:
    """A choice among `categories`, an amount, or both in two parts, where the last category is an amount."""

    margin: Margin
    categories: Floats
    choice: Equation | None
    amount: Equation | None = None
    scale: BoxCox | None = None
    log_odds: float = 0.0
    delta: float = 0.0
    reach: tuple[float, float] = (-np.inf, np.inf)  # of an amount

    def fit(self, state: State, visit: Visit) -> Draw:
        choose = self.choice and self.choice.fit(state, visit, self.log_odds)
        measure = self.amount and self.amount.fit(state, visit)

        def draw(state: State, rows: Ints, uniforms: Uniforms) -> Floats:
            values = self.categories[choose(state, rows, uniforms)] if choose else np.full(len(rows), np.nan)
            if measure and self.scale:
                amounts = self.scale.inverse(measure(state, rows, uniforms)).clip(*self.reach)
                values = np.where(np.isnan(values), self.margin.legal(amounts), values)
            return self.margin.shifted(values, self.delta, uniforms) if self.delta else values

        return draw

    def made_flexible(self) -> Self:
        choice, amount = (p.flexible() if p and p.flexible else p for p in (self.choice, self.amount))
        return replace(self, choice=choice, amount=amount)

    @property
    def has_donors(self) -> bool:
        """Whether like donors can stand in for its gaps."""
        return any(part and part.flexible for part in (self.choice, self.amount))

    @property
    def gaps_per_donor(self) -> float:
        """Of the part that is drawn first."""
        return next(part.gaps_per_donor for part in (self.choice, self.amount) if part)

    @property
    def deviance(self) -> float:
        return sum(part.deviance for part in (self.choice, self.amount) if part)

    @property
    def is_multilevel(self) -> bool:
        return any("multilevel" in words for words in self._parts)

    @property
    def is_plain(self) -> bool:
        """Whether its errors are normal or logistic, and it is linear in its predictors."""
        return not (self.is_irregular or self.is_curved or self.has_forest)

    @property
    def is_irregular(self) -> bool:
        """Whether its amount needs another scale, curves, a forest, or errors that are not normal."""
        amount = self.amount
        if amount is None or self.scale is None:
            return False
        bent = self.scale.power != 1 or amount.design.is_curved or amount.forest is not None
        return bent or self.choice is not None or isinstance(amount.regression, Residuals)

    @property
    def is_curved(self) -> bool:
        return any(part and part.design.is_curved for part in (self.choice, self.amount))

    def nonlinear_in(self, basis: Basis) -> tuple[set[int], set[int]]:
        """The columns that occur in a curve, and those that occur in an interaction."""
        curved, crossed = set[int](), set[int]()
        for part in filter(None, (self.choice, self.amount)):
            curved.update(basis.owners[np.append(part.design.bent, part.design.stepped)].tolist())
            for first, second in basis.owners[part.design.products].tolist():
                (curved if first == second else crossed).update([first, second] if second >= 0 else [])
        return curved, crossed

    @property
    def has_forest(self) -> bool:
        return any(part and part.forest for part in (self.choice, self.amount))

    @property
    def description(self) -> str:
        parts = [", ".join(words) for words in self._parts]
        return parts[0] if len(parts) == 1 else "two-part: " + "; then ".join(parts)

    @property
    def _parts(self) -> list[list[str]]:
        parts = []
        for part in filter(None, (self.choice, self.amount)):
            inner: Any = part.regression
            if isinstance(inner, Residuals):
                name = "pmm" if isinstance(inner, MatchedValues) else "linear with local residuals"
                inner = inner.regression
            elif isinstance(inner, NegativeBinomial):
                name = "negative binomial"
            elif isinstance(inner, Multinomial):
                name, inner = "multinomial", inner.regressions[0]
            else:
                name = {0: "normal", 2: "logistic"}.get(part.n_categories, "proportional odds")
                name = "probit" if isinstance(inner, MultilevelProbit) else name
            power = self.scale.power if self.scale and part is self.amount else 1
            traits = {
                f"power {power:g}" if power else "log scale": power != 1,
                "multilevel": isinstance(inner, Multilevel),
                "random slopes": isinstance(inner, Multilevel) and len(inner.random) > 1,
                "principal components": part.design.loadings is not None,
                "curves": part.design.is_curved,
                "forest": part.forest is not None,
            }
            parts.append([name, *(trait for trait, holds in traits.items() if holds)])
        return parts
