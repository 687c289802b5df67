"""The draws for rows that share their models: which of them are donors, and which columns need a chain."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.draws.chain import Chain
from weka_impute.algorithms.draws.equations import Equations
from weka_impute.algorithms.draws.groups import FEWEST_GROUPS, TIME, Grouping, grouping_of, with_time
from weka_impute.algorithms.draws.options import Request
from weka_impute.algorithms.series.keys import Keys
from weka_impute.common.parallel import thread_map
from weka_impute.errors import ImputeError
from weka_impute.learners.rowwise import row_blocks
from weka_impute.table import Floats, Ints, Mask, Table

_BLOCK_ROWS = 16384
_TRACED_CHAINS, _TRACED_ITERATIONS = 5, 24


class Part(NamedTuple):
    condition: str | None  # such as "sex = f"; None if there are no strata
    donors: Ints
    rows: Ints


class Trace(NamedTuple):
    """How one column was drawn in one stratum."""

    column: str
    stratum: str | None
    model: str
    moments: Floats  # by chain and iteration, the mean and the deviation of the draws, standardised
    stops: Ints  # for each chain, the iteration from which its draw is taken


class Stratum:
    def __init__(
        self,
        donors: Table,
        table: Table,
        part: Part,
        keys: Keys,
        derived: Mapping[int, Collection[int]],
        request: Request,
        seed: Sequence[int],
        jobs: int,
    ) -> None:
        self.part, self._jobs = part, jobs
        donors, entities = with_time(donors.take(part.donors), keys)
        table, own = with_time(table.take(part.rows), keys)
        self._cells = table.cells
        # A row that has a donor's place and cells needs no draw of its own.
        self._twins = twins = np.searchsorted(part.donors, part.rows).clip(max=len(donors) - 1)
        self._is_donor = (part.donors[twins] == part.rows) & _equal(entities[twins], own)
        self._is_donor &= _equal(donors.cells[twins], table.cells).all(axis=1)
        self._groups = groups = None
        if len(np.unique(entities[~np.isnan(entities)])) >= FEWEST_GROUPS:
            # Only its own rows can tell the effect of a new group. A row without a key is a group by itself.
            new = np.flatnonzero(~self._is_donor & ~np.isin(own, entities))
            self._twins[new], self._is_donor[new] = len(donors) + np.arange(len(new)), True
            weights = None if donors.weights is None else np.append(donors.weights, np.ones(len(new)))
            donors = Table(np.vstack([donors.cells, table.cells[new]]), donors.attributes, weights)
            distinct, groups = np.unique(np.append(entities, own[new]), return_inverse=True, equal_nan=False)
            self._groups = np.searchsorted(distinct, own)
        # In a sample or a stratum, a column may be constant or empty.
        self._low = np.fmin.reduce(donors.cells)
        if part.condition and len(empty := np.flatnonzero(np.isnan(self._low))):
            name = donors.names[empty[0]]
            raise ImputeError(
                f"{name!r} has no observed value where {part.condition}: ignore it, or drop strata"
            )
        self._varied = np.flatnonzero(self._low < np.fmax.reduce(donors.cells))
        self._equations = None
        if np.isnan(table.cells[:, self._varied]).any():
            donors, places = (
                donors.select(self._varied),
                {at: k for k, at in enumerate(self._varied.tolist())},
            )
            donors, grouping = (donors, Grouping()) if groups is None else grouping_of(donors, groups, keys)
            inputs = {
                places[at]: [places[k] for k in derived[at] if k in places] for at in derived if at in places
            }
            if request.analysis:
                request = replace(request, analysis=request.analysis.among(self._varied, self._low))
            self._equations = Equations(donors, grouping, inputs, request, seed, jobs)
            self._equations.choose(
                np.flatnonzero(np.isnan(table.cells[:, self._varied]).any(axis=0)).tolist()
            )

    def draw(self, number: int) -> Floats:
        cells = np.where(np.isnan(self._cells), self._low, self._cells)
        if self._equations is None:
            return cells
        chain, drawn = Chain(self._equations, number), self._cells[:, self._varied]
        chain.run()
        drawn[self._is_donor] = chain.state.cells[self._twins[self._is_donor]]
        others = np.flatnonzero(np.isnan(drawn).any(axis=1))
        for block in row_blocks(len(others), _BLOCK_ROWS) if len(others) else ():
            rows = others[block]
            groups = None if self._groups is None else self._groups[rows]
            drawn[rows] = chain.complete(drawn[rows], groups, self.part.rows[rows])
        cells[:, self._varied] = drawn
        return cells

    def models(self) -> dict[str, str]:
        if (equations := self._equations) is None:
            return {}
        wanted = np.isnan(self._cells[:, self._varied]).sum(axis=0)
        names = equations.donors.names
        return {name: equations.describe(at) for at, name in enumerate(names) if wanted[at] and name != TIME}

    def traces(self) -> list[Trace]:
        """The first draws' chains, run on beyond their stops, since a few iterations show little."""
        if (equations := self._equations) is None:
            return []

        def trace(number: int) -> tuple[int, Chain]:
            chain = Chain(equations, number)
            chain.run()
            return len(chain.trace), chain

        def run_on(chain: Chain) -> Floats:
            while len(chain.trace) < max(_TRACED_ITERATIONS, *stops):
                chain.iterate()
            return np.array(chain.trace)

        stops, chains = zip(*thread_map(trace, range(_TRACED_CHAINS), self._jobs), strict=True)
        moments = np.array(thread_map(run_on, chains, self._jobs, "Tracing the chains"))
        return [
            Trace(name, self.part.condition, equations.describe(column), moments[:, :, at], np.array(stops))
            for at, column in enumerate(equations.incomplete)
            if (name := equations.donors.names[column]) != TIME
        ]


def _equal(a: Floats, b: Floats) -> Mask:
    return (a == b) | (np.isnan(a) & np.isnan(b))
