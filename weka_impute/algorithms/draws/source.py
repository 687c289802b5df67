"""The draws for one table, made as they are asked for."""

import numpy as np

from weka_impute.algorithms.draws.chain import Chain
from weka_impute.algorithms.draws.luck import bootstrap, pick, row_luck
from weka_impute.common import progress
from weka_impute.common.parallel import thread_map
from weka_impute.table import Floats, Ints, Table


class DrawSource:
    """Makes one draw for each thread at a time, and hands them out in turn."""

    def __init__(self, donors: Table, n_draws: int, seed: int, jobs: int) -> None:
        self._donors, self._n_draws, self._seed, self._jobs = donors, n_draws, seed, jobs
        # In a sample, or among the rows with any weight, a column may be constant or empty.
        self._low = np.fmin.reduce(donors.cells, initial=np.nan)
        self._varied = np.flatnonzero(self._low < np.fmax.reduce(donors.cells, initial=np.nan))
        self._chain: Chain | None = None
        self._ready: dict[int, Floats] = {}

    def cells(self, number: int, recipients: Table, positions: Ints) -> Floats:
        cells = np.where(recipients.gaps, self._low, recipients.cells)
        if len(self._varied) == 1:
            cells[:, self._varied[0]] = self._alone(number, positions)
        elif len(self._varied):
            cells[:, self._varied] = self._chained(number, recipients, positions)
        progress.report("Drawing", number + 1, self._n_draws)
        return cells

    def _alone(self, number: int, positions: Ints) -> Floats:
        """With nothing to predict from, every donor is as near as any other."""
        values, rng = self._donors.cells[:, self._varied[0]], np.random.default_rng([self._seed, number])
        observed = np.flatnonzero(~np.isnan(values))
        weights = bootstrap(self._donors.row_weights[observed], rng)
        return values[observed[pick(weights, row_luck(rng, positions, 1)[0])]]

    def _chained(self, number: int, recipients: Table, positions: Ints) -> Floats:
        if self._chain is None:
            donors = self._donors.select(self._varied)
            self._chain = Chain(donors, recipients.cells[:, self._varied], positions, self._seed)
        if number not in self._ready:
            numbers = range(number, min(number + self._jobs, self._n_draws))
            self._ready = dict(zip(numbers, thread_map(self._chain.draw, numbers, self._jobs), strict=True))
        return self._ready.pop(number)
