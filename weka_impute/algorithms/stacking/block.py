"""Columns that are modelled together: their mixtures, and the inputs that these give the members."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from weka_impute.algorithms.stacking.member import Batch, Inputs, Target, TrainingSet
from weka_impute.algorithms.stacking.plan import Plan
from weka_impute.algorithms.stacking.shift import Shift
from weka_impute.common.parallel import thread_map
from weka_impute.learners.encoding import Encoding
from weka_impute.learners.forest_bins import Bins, Codes, cut_points, pad_lanes
from weka_impute.learners.mixtures import Mixtures, Singles, fit_bank
from weka_impute.learners.rowwise import row_blocks
from weka_impute.table import Floats, Ints, Mask, Table

MOST_DUMMIES = 12
_FARTHEST = 300  # scale units; float32 moments lose the bulk of a column beside anything farther out
_TASK_VALUES = 2**18  # completed coordinates that one task holds
_MOSTLY = 0.5  # of the rows
_EDGES = 255

_View = tuple[Singles, Codes]  # rows as coordinates, and as the forests' codes
Hints = Mapping[int, Singles]  # for a column of the whole table, the wide model's guess in each row


def varying(cells: Floats) -> Ints:
    """The columns with two or more values."""
    return np.flatnonzero(np.fmin.reduce(cells) < np.fmax.reduce(cells))


def encoding_of(table: Table) -> Encoding:
    return Encoding.robust(table).full_rank(table, MOST_DUMMIES).centred(table, numbers=False)


def coordinates_of(encoding: Encoding, cells: Floats) -> Singles:
    return encoding.encode(cells).clip(-_FARTHEST, _FARTHEST).astype(np.float32)


class Block:
    """`columns` are positions in the whole table. The first `n_targets` are filled here; the rest only help.

    The training rows are in random order, and rows of one of the `units` are left out together.
    """

    def __init__(
        self,
        batch: Batch,
        encoding: Encoding,
        columns: Ints,
        n_targets: int,
        units: Ints,
        plan: Plan,
        seed: int,
        jobs: int,
    ) -> None:
        self.columns, self.targets = columns, columns[:n_targets].tolist()
        self._batch, self._plan, self._seed = batch, plan, seed
        self._table, self._encoding = batch.table.select(columns), encoding.select(columns)
        self._spans = np.column_stack([self._encoding.starts[:-1], self._encoding.starts[1:]])
        self._rows, self._units = coordinates_of(self._encoding, self._table.cells), _renumbered(units)
        fit = partial(fit_bank, self._rows, self._table.row_weights, self._units, self._encoding.dummies)
        tasks = [
            (settings, number) for settings in plan.mixtures.values() for number in range(settings.n_banks)
        ]
        banks = iter(thread_map(lambda task: fit(*task, seed), tasks, jobs))
        self._mixtures = {
            name: Mixtures(settings, [next(banks) for _ in range(settings.n_banks)])
            for name, settings in plan.mixtures.items()
        }
        self._lanes = _Lanes(self._table, self._encoding, self._rows)

    def training_sets(
        self, columns: list[int], jobs: int, hints: Hints | None = None
    ) -> dict[int, TrainingSet]:
        """The training rows that have each column, as they would look if they had not.

        Completions that had seen the column would carry it into the predictors. Forests would then trust
        them too much, and every estimate of error would be too low.
        """
        targets = [self.targets.index(column) for column in columns]
        further = [self._shift.further_gaps(target, self._seed_of(target)) for target in targets]
        size = max(64, _TASK_VALUES // (len(targets) * self._encoding.width))
        parts = thread_map(
            partial(self._cross_inputs, targets, further), row_blocks(len(self._table), size), jobs
        )
        return {
            column: self._training_set(target, _joined(own), gaps, hints or {})
            for column, target, gaps, *own in zip(columns, targets, further, *parts, strict=True)
        }

    def inputs(self, batch: Batch, hints: Hints, columns: list[int]) -> Iterator[tuple[int, Inputs]]:
        """Each of the columns that has gaps in new rows, with the inputs of those rows."""
        targets, own = [self.targets.index(column) for column in columns], batch.table.cells[:, self.columns]
        asked = np.flatnonzero(np.isnan(own[:, targets]).any(axis=1))
        own = own[asked]
        view = self._encode(own)
        completions = {name: mixtures.complete(view[0]) for name, mixtures in self._mixtures.items()}
        for column, target in zip(columns, targets, strict=True):
            if len(gaps := np.isnan(own[:, target]).nonzero()[0]):
                inputs = self._inputs(target, view, completions, gaps, batch, asked[gaps])
                if column in hints:
                    inputs.guesses["wide"] = hints[column][inputs.rows]
                yield column, inputs

    def forget_rows(self) -> None:
        """Free the training rows, once no more training sets are wanted."""
        for name in ("_batch", "_table", "_rows", "_units", "_shift"):
            vars(self).pop(name, None)

    @cached_property
    def _shift(self) -> Shift:
        return Shift(self._table.gaps, self._rows, self._encoding.owners)

    def _cross_inputs(self, targets: list[int], further: list[Mask | None], part: slice) -> list[Inputs]:
        """Each target's inputs in a part of the training rows."""
        cells, spans = self._table.cells[part], self._spans[targets]
        plain = self._encode(cells)
        views = [
            plain if gaps is None else self._encode(np.where(gaps[part], np.nan, cells)) for gaps in further
        ]
        hidden = None if all(view is plain for view in views) else np.isnan([rows for rows, _ in views])
        completions = {
            name: mixtures.cross_complete(plain[0], self._units[part], spans, hidden)
            for name, mixtures in self._mixtures.items()
        }
        found = []
        for at, (target, view) in enumerate(zip(targets, views, strict=True)):
            seen = (~np.isnan(cells[:, target])).nonzero()[0]
            own = {name: completion[at] for name, completion in completions.items()}
            found.append(self._inputs(target, view, own, seen, self._batch, part.start + seen))
        return found

    def _inputs(
        self,
        target: int,
        view: _View,
        completions: dict[str, Singles],
        picked: Ints,
        batch: Batch,
        rows: Ints,
    ) -> Inputs:
        """Of the `picked` rows of the view, which are these `rows` of the batch."""
        span = self._spans[target]
        guesses = {name: completion[picked, span[0] : span[1]] for name, completion in completions.items()}
        filled = {
            name: self._lanes.fill_in(view, completions[name], span, picked) for name in self._plan.sources
        }
        codes = {name: codes for name, (_, codes) in filled.items()}
        return Inputs(batch, rows, guesses, codes, filled["fine"][0], {})

    def _seed_of(self, target: int) -> int:
        return ((self._seed << 32) + (int(self.columns[target]) << 4)) % 2**63

    def _training_set(self, at: int, inputs: Inputs, further: Mask | None, hints: Hints) -> TrainingSet:
        column, seen, others = int(self.columns[at]), inputs.rows, np.arange(len(self.columns)) != at
        values, weights = self._table.cells[seen, at], self._table.row_weights[seen]
        target = Target.of(self._encoding, at, values, weights)
        if column in hints:
            inputs.guesses["wide"] = hints[column][seen]
        if further is not None:
            # Held against the rest of its row, a guess shows which fold it lacked, and so that fold's values.
            inputs.completed[:, (further[seen].mean(axis=0) > _MOSTLY)[self._encoding.owners]] = 0
        return TrainingSet(
            column,
            target,
            target.scaled(values),
            self._rows[seen, slice(*self._spans[at])],
            weights,
            self._shift.relevance(at),
            self._units[seen],
            inputs,
            self.columns[others],
            None if further is None else further[seen][:, others],
            self._lanes.chances(at),
            self._plan,
            self._seed_of(at),
        )

    def _encode(self, cells: Floats) -> _View:
        rows = coordinates_of(self._encoding, cells)
        return rows, self._lanes.observed(cells, rows)


class _Lanes:
    """What the forests split on: a byte for each coordinate, with the gaps as the mixtures fill them.

    A filled dummy holds a probability, so trees can tell it from a known one. The target's own lanes hold the
    mixtures' prediction of it. A column with more labels than dummies also gets the lanes of a plain forest,
    in which every label can be told apart.
    """

    def __init__(self, table: Table, encoding: Encoding, rows: Singles) -> None:
        assert encoding.centre is not None
        self._edges = np.full((rows.shape[1], _EDGES), np.inf, np.float32)
        self._edges[encoding.dummies] = (np.arange(_EDGES) + 0.5) / _EDGES - encoding.centre[
            encoding.dummies, None
        ]
        for place in np.flatnonzero(~encoding.dummies):
            points = cut_points(rows[~np.isnan(rows[:, place]), place].astype(np.float64))
            self._edges[place, : len(points)] = points
        self._many = np.flatnonzero(table.label_counts > MOST_DUMMIES + 1)
        self._bins = Bins.fit(table.cells[:, self._many], table.label_counts[self._many])
        self._n_extra = sum(lanes.shape[1] for lanes in self._bins.lanes)
        self._width = pad_lanes(rows.shape[1] + self._n_extra)

    def observed(self, cells: Floats, rows: Singles) -> Codes:
        """The codes of the observed cells; those of gaps mean nothing yet."""
        codes = np.zeros((len(rows), self._width), np.uint8)
        _, codes = self.fill_in((rows, codes), rows, np.array([0, rows.shape[1]]), np.arange(len(rows)))
        if self._n_extra:
            extra = self._bins.encode(cells[:, self._many])[:, : self._n_extra]
            codes[:, rows.shape[1] : rows.shape[1] + self._n_extra] = extra
        return codes

    def fill_in(self, view: _View, completion: Singles, span: Ints, picked: Ints) -> _View:
        """The picked rows, with their gaps and the coordinates in `span` taken from their completion."""
        from weka_impute.learners import mixture_kernels

        rows, codes = view
        out = np.empty((len(picked), rows.shape[1]), np.float32), codes[picked]
        mixture_kernels.fill_in(
            rows, completion, span, picked, self._edges, (*out, np.empty(rows.shape[1], np.uint32))
        )
        return out

    def chances(self, target: int) -> NDArray[np.float32]:
        chances, width = np.zeros(self._width, np.float32), len(self._edges)
        chances[:width] = 1
        if self._n_extra:
            without = self._many.tolist().index(target) if target in self._many else None
            chances[width : width + self._n_extra] = self._bins.chances(2, without)[: self._n_extra]
        return chances


def _renumbered(units: Ints) -> Ints:
    """From 0 up, in the order in which they first occur, so that folds are random and equally large."""
    _, firsts, codes = np.unique(units, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[codes]


def _joined(parts: list[Inputs]) -> Inputs:
    first = parts[0]
    if len(parts) == 1:
        return first
    return Inputs(
        first.batch,
        np.concatenate([part.rows for part in parts]),
        {name: np.concatenate([part.guesses[name] for part in parts]) for name in first.guesses},
        {name: np.concatenate([part.codes[name] for part in parts]) for name in first.codes},
        np.concatenate([part.completed for part in parts]),
        {},
    )
