"""The multilayer-perceptron imputer of Silva-Ramírez et al. (2011)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from weka_impute.common.columns import Columns
from weka_impute.core.cost import Cost
from weka_impute.core.summary import Training
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Model
from weka_impute.imputers.base.selecting import SelectedModel, SelectingImputer
from weka_impute.learners.patterns import common_patterns
from weka_impute.learners.rowwise import map_rows
from weka_impute.neural.fitting import choose_hyperparameters, fit, perturbation_rate
from weka_impute.neural.perceptron import Coding, Perceptron
from weka_impute.neural.perturbation import Perturber
from weka_impute.neural.rules import RuleName
from weka_impute.neural.selection import Grid, select
from weka_impute.neural.training import train
from weka_impute.options import option
from weka_impute.table import Floats, Mask, Table

_SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 10_000_000  # rows times inputs
_SELECTION_ROWS = 450, 2000  # a smaller table is perturbed in several copies, and a larger one is sampled


@dataclass(frozen=True, eq=False)
class MLPModel(SelectedModel):
    network: Perceptron
    # The monotone variant's network, for rows that lack its whole block and none of the `complete` columns,
    # which are those where it has never seen a gap.
    block_network: Perceptron | None = None
    complete: Mask | None = None

    def predict(self, table: Table, jobs: int) -> Floats:
        return map_rows(lambda rows: self._predict(table.cells[rows]), len(table), jobs, 512)

    def _predict(self, cells: Floats) -> Floats:
        values, gaps = self.network.predict(cells), np.isnan(cells)
        if self.block_network:
            block = self.block_network.fills
            rows = gaps[:, block].all(axis=1) & ~gaps[:, self.complete].any(axis=1)
            values[rows] = np.where(block, self.block_network.predict(cells[rows]), values[rows])
        values[gaps.all(axis=1)] = np.nan
        return values


class MLPImputer(SelectingImputer):
    """One neural network that fills all columns at once.

    From Silva-Ramírez, Pino-Mejías, López-Coello and Cubiles-de-la-Vega, "Missing value imputation on missing
    completely at random data using multilayer perceptrons", Neural Networks 24 (2011).

    1. Scale numbers to 0..1, give each label a dummy, and code a gap as -1.
    2. Hide further cells at random, and train a network with one layer of tanh units and as many linear
       outputs as inputs to give them back.
    3. Stop at the last epoch that fills held-out cells as well as the best one did, keep the best of the
       random starts, and train it a little longer on all cells. Given `epochs`, train for just that long.
    4. Fill a number with its output, and a label with the largest of its column's outputs.

    With `select`, the rule, hidden size and epochs come from the paper's grid instead, and `selection_` holds
    the results. With `monotone`, a second network predicts a block of columns from the others; the options
    and the summary are then about that one.

    The paper trains against a complete table, with equal weight on all cells. A real file has no complete
    version, so here the loss is over observed cells, mostly the hidden ones, in units of each column's
    spread, with a small penalty on the weights. `gd` and `gdm` take small steps on rows that are perturbed
    afresh. `weka_impute.neural` has the paper's own protocol.

    It is strongest on labels. Among numbers, a -1 disturbs every unit that it reaches, so on small numeric
    tables with many gaps a forest or a Gaussian model does better.

    >>> x = np.linspace(0, 10, 60)
    >>> table = np.column_stack([x, 2 * x])
    >>> table[30, 1] = np.nan
    >>> round(float(MLPImputer().fit_transform(table)[30, 1]))
    10
    """

    name = "mlp"
    published = True

    rule: RuleName | None = option(
        default=None,
        help="Training rule: gradient descent, with momentum, with an adaptive rate, RProp, Fletcher-Reeves "
        "conjugate gradients, BFGS or Levenberg-Marquardt. By default, chosen from the table.",
    )
    hidden: int | None = option(
        default=None, minimum=1, help="Number of hidden units; by default, chosen from the table."
    )
    epochs: int | None = option(
        default=None, minimum=1, help="Number of epochs; by default, found on held-out cells."
    )
    starts: int | None = option(
        default=None, minimum=1, help="Keep the best of this many random starts: 1 to 3, or 5 in a selection."
    )
    perturbation: float | None = option(
        default=None,
        minimum=0.01,
        maximum=0.5,
        help="Share of the observed cells hidden in training; by default, chosen from the table.",
    )
    monotone: bool = option(
        default=False, help="Train a network of its own for the columns that are most often missing together."
    )
    block: Columns | None = option(
        default=None, role="columns", help="The columns that are missing together; implies monotone."
    )
    grid_rules: Sequence[RuleName] | None = option(
        default=None, help="Select among these rules, not all seven; implies select."
    )
    grid_hidden: Sequence[int] | None = option(
        default=None, minimum=1, help="Select among these hidden sizes, not 5, 10 and 15; implies select."
    )
    grid_epochs: Sequence[int] | None = option(
        default=None, minimum=1, help="Select among these epoch counts, not 17 from 5 to 300; implies select."
    )

    def _cost(self, table: Table) -> Cost:
        if not self.selects:
            return Cost()  # the fit keeps to a budget, and refuses a network that is too large
        grid, width = self._grid(), table.encoded_width
        fewest, most = _SELECTION_ROWS
        rows = min(max(len(table), fewest), max(self.max_rows or most, 2 * fewest))
        epoch = 0.0
        for rule, hidden in product(grid.rules, grid.sizes):
            weights = hidden * width
            curvature = 7e-11 * weights**2 * (rows + min(weights, rows * hidden)) if rule == "lm" else 0
            epoch += rows * (1e-8 * (hidden + width) + 2e-10 * weights) + curvature
        seconds = epoch * max(grid.epochs) * grid.folds * grid.starts
        return Cost(seconds, faster="narrow the selection with --grid-rules (lm is the slowest) or --folds")

    def _learn(self, table: Table) -> Model:
        coding = Coding.paper(table)
        sample = self._sample(table, int(np.clip(_SAMPLE_CELLS / coding.encoding.width, 1000, _SAMPLE_ROWS)))
        if sample.gaps.all():
            return Model()
        coding, block = coding.conditioned(sample), self._block(sample)
        general = Perturber.of(sample, coding, self.perturbation or perturbation_rate(sample))
        if not block.any():
            return self._train(general)
        special = self._train(Perturber.of(sample, replace(coding, reads=~block, fills=block), 0.0))
        return replace(
            special,
            network=fit(general, choose_hyperparameters(general), self._seed).perceptron,
            block_network=special.network,
            complete=~sample.gaps[(~sample.gaps[:, block]).any(axis=1)].any(axis=0) & ~block,
        )

    def _block(self, table: Table) -> Mask:
        block = np.isin(table.names, self._in_view(self.block, table))
        if block.all():
            raise ImputeError("the block leaves no column to predict it from: name fewer columns in --block")
        if self.monotone and self.block is None:
            patterns, counts = common_patterns(table.gaps[~table.gaps.all(axis=1)])
            block = patterns[np.argmax(counts * patterns.sum(axis=1))]
        return block & ~table.gaps.all(axis=0)

    def _train(self, perturber: Perturber) -> MLPModel:
        if self.selects:
            return self._train_selected(perturber)
        settings = choose_hyperparameters(perturber, self.rule, self.hidden, self.epochs, self.starts)
        result = fit(perturber, settings, self._seed)
        chosen = _chosen(perturber, settings.rule, settings.hidden, len(result.losses), settings.starts)
        training = Training(len(result.losses), result.losses, chosen, result.errors)
        return MLPModel(result.perceptron, training=training)

    def _train_selected(self, perturber: Perturber) -> MLPModel:
        fewest, most = _SELECTION_ROWS
        copies = 1 if perturber.is_monotone else -(-fewest // len(perturber))
        rows = min(copies * len(perturber), max(self.max_rows or most, 2 * fewest))
        exercise, grid = perturber.exercise(rows, np.random.default_rng(self._seed)), self._grid()
        selection = select(exercise, grid, self._seed, self._jobs)
        rule, hidden, epochs = (selection[0][setting] for setting in ("rule", "hidden", "epochs"))
        result = train(exercise, rule, hidden, epochs, grid.starts, self._seed)
        training = Training(epochs, result.losses, _chosen(perturber, rule, hidden, epochs, grid.starts))
        return MLPModel(result.perceptron, training=training, selection=selection)

    def _grid(self) -> Grid:
        return Grid(
            self._axis("rule", "grid_rules", Grid.rules),
            self._axis("hidden", "grid_hidden", Grid.sizes),
            self._axis("epochs", "grid_epochs", Grid.epochs),
            self.folds,
            self.starts or Grid.starts,
        )


def _chosen(perturber: Perturber, rule: str, hidden: int, epochs: int, starts: int) -> dict[str, str | float]:
    chosen: dict[str, str | float] = {"rule": rule, "hidden": hidden, "epochs": epochs, "starts": starts}
    if perturber.is_monotone:
        return chosen | {"block": ", ".join(np.array(perturber.table.names)[perturber.coding.fills])}
    return chosen | {"perturbation": perturber.rate}
