"""Tables too wide for one mixture, whose cost is cubic in its width.

Their columns are split into blocks of related ones. One normal distribution over the whole table gives hints,
for faint signals that are spread over many blocks.
"""

import numpy as np

from weka_impute.algorithms.stacking.block import Hints
from weka_impute.algorithms.stacking.shift import Shift
from weka_impute.learners.encoding import Encoding
from weka_impute.learners.gaussian import fit_gaussian
from weka_impute.learners.mixtures import Singles
from weka_impute.learners.rowwise import map_rows
from weka_impute.table import Floats, Ints, Mask, Table

WIDEST = 72  # coordinates in a table that is modelled whole
_BLOCK = 64
_TARGETS = 36  # of a block's coordinates; the others only help to predict these
_AFFINITY_ROWS = 3000
_WIDEST_NORMAL = 2000
_MOST_WORK = 1e11  # multiplications to predict every cell from the rest of its row
_MOST_PATTERNS = 8
_TASK_ROWS = 128

Split = tuple[list[int], list[int]]


def split_columns(table: Table, encoding: Encoding, wanted: Mask) -> list[Split]:
    """Each block's targets and helpers. Every wanted column is a target once."""
    widths = np.diff(encoding.starts)
    if widths.sum() <= WIDEST:
        return [(np.flatnonzero(wanted).tolist(), np.flatnonzero(~wanted).tolist())]
    affinity = encoding.affinities(table.cells[:_AFFINITY_ROWS])
    waiting, splits = wanted.copy(), []
    room = widths[wanted].sum() / -(-widths[wanted].sum() // _TARGETS)
    while waiting.any():
        targets: list[int] = []
        pull = np.zeros(len(widths))
        while waiting.any() and widths[targets].sum() < room:
            targets.append(int(np.where(waiting, pull, -1).argmax()))
            waiting[targets[-1]] = False
            pull += affinity[targets[-1]]
        splits.append((sorted(targets), _helpers(affinity, targets, widths)))
    return splits


def _helpers(affinity: Floats, targets: list[int], widths: Ints) -> list[int]:
    """The other columns that are closest to some target, as many as there is room for."""
    closeness = np.square(affinity[targets]).sum(axis=0)
    closeness[targets] = -1
    closest = np.argsort(-closeness, kind="stable")[: len(widths) - len(targets)]
    return sorted(closest[np.cumsum(widths[closest]) <= _BLOCK - widths[targets].sum()].tolist())


class WideNormal:
    """`training_hints` are for the table's own cells, as if neither a cell nor its row had been seen."""

    def __init__(self, table: Table, encoding: Encoding, seed: int, jobs: int) -> None:
        self._encoding, cells = encoding, encoding.scaled(table.cells)
        self._gaussian, _, influence = fit_gaussian(table.with_cells(cells), seed=seed, jobs=jobs)

        def left_out(further: Mask) -> dict[int, Singles]:
            def predict(rows: slice) -> Floats:
                return self._gaussian.leave_one_out(cells[rows], influence[rows], further[rows]).means

            return self._by_column(map_rows(predict, len(cells), jobs, _TASK_ROWS, None))

        self.training_hints = left_out(np.zeros(cells.shape, bool))
        # Columns that go missing together must not vouch for each other. One pass serves each such set.
        shift, patterns = Shift(table.gaps), dict[bytes, list[int]]()
        for column in range(len(table.names)):
            if (pattern := shift.pattern(column)) is not None:
                del self.training_hints[column]
                patterns.setdefault(pattern.tobytes(), []).append(column)
        for columns in sorted(patterns.values(), key=len, reverse=True)[:_MOST_PATTERNS]:
            further = shift.further_gaps(columns[0], seed)
            assert further is not None
            hints = left_out(
                further | (np.arange(len(table.names)) == columns[0]) & further.any(axis=1, keepdims=True)
            )
            self.training_hints |= {column: hints[column] for column in columns}

    @staticmethod
    def is_affordable(table: Table, encoding: Encoding) -> bool:
        missing, width = (table.gaps * np.diff(encoding.starts)).sum(axis=1), encoding.width
        work = width * np.square(np.minimum(missing, width - missing)).sum()
        return bool(WIDEST < width <= _WIDEST_NORMAL and work <= _MOST_WORK)

    def hints(self, cells: Floats, jobs: int) -> Hints:
        """For the gaps of new rows."""

        def complete(rows: slice) -> Floats:
            return self._gaussian.encoding.expand(self._gaussian.complete(self._encoding.scaled(cells[rows])))

        hints = self._by_column(map_rows(complete, len(cells), jobs, _TASK_ROWS, None))
        return {column: hints[column] for column in self.training_hints}

    def _by_column(self, scores: Floats) -> dict[int, Singles]:
        """The normal model's scores in the coordinates that the mixtures use."""
        ours, theirs = self._encoding, self._gaussian.encoding
        gains, offsets = np.where(
            ours.dummies, [[1], [0]], [theirs.scale[ours.owners], theirs.shift[ours.owners]]
        )
        coordinates = (scores[:, ours.kept] * gains + offsets - ours.centre).astype(np.float32)
        return dict(enumerate(np.split(coordinates, ours.starts[1:-1], axis=1)))
