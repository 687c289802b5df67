"""Writes the source's rows again, touching only the cells that differ."""

import numpy as np

from weka_impute.common.recoding import label_codes
from weka_impute.io.arff.numbers import plain_number
from weka_impute.io.arff.rows import Rows
from weka_impute.io.arff.source import ArffSource, Block
from weka_impute.io.arff.spelling import Speller
from weka_impute.io.arff.values import is_gap
from weka_impute.io.spans import Bytes, Positions, Spans
from weka_impute.table import Attribute, Floats, Kind, Table

_IN_WORD = np.array([byte > ord(" ") and byte not in b",{}%" for byte in range(256)])


def can_patch(table: Table, source: ArffSource) -> bool:
    """Whether the table has the source's rows and columns, with at most some columns added."""
    same_columns = table.names[: len(source.columns)] == tuple(source.columns)
    return same_columns and np.array_equal(table.row_weights, source.weights)


class Patcher:
    def __init__(self, table: Table, source: ArffSource, speller: Speller) -> None:
        self.table, self.source, self.speller = table, source, speller
        pairs = zip(source.attributes, table.attributes, strict=False)
        self.recodings = {c: _recoding(*pair) for c, pair in enumerate(pairs) if not _spelled_alike(*pair)}

    def patch(self, block: Block) -> Bytes:
        rows = self.source.split(block)
        changed, values = self._changes(block, rows)
        old = rows.cells.take(changed)
        starts, ends = old.starts, old.ends
        words = _set_apart(self.speller.words(values, rows.columns[changed]), old)
        added_rows, added_columns = self._additions(block, rows)
        if len(added_rows):
            at, added = self._insertions(block, rows, added_rows, added_columns)
            # An insertion lies before a cell's index or after its value, so never where a change starts.
            order = np.argsort(np.concatenate([starts, at]), kind="stable")
            starts, ends = np.concatenate([starts, at])[order], np.concatenate([ends, at])[order]
            parts = [(slice(len(words)), words), (slice(len(words), None), added)]
            words = Spans.placed(len(order), parts).take(order)
        text = rows.cells.buffer
        if not len(words):
            return text
        kept_from = np.concatenate([[0], ends])
        kept = Spans(text, kept_from, np.append(starts, len(text)) - kept_from)
        return Spans.placed(
            2 * len(words) + 1, [(slice(0, None, 2), kept), (slice(1, None, 2), words)]
        ).join()

    def _changes(self, block: Block, rows: Rows) -> tuple[Positions, Floats]:
        """Which of the cells that the source spells out need another word, and their values."""
        cells = self.table.cells[block.rows, : len(self.source.attributes)]
        new = cells[rows.row_numbers, rows.columns] if rows.sparse.any() else cells.ravel()
        old = block.values.copy() if self.recodings else block.values
        for column, codes in self.recodings.items():
            chosen = np.flatnonzero((rows.columns == column) & ~np.isnan(old))
            old[chosen] = codes[old[chosen].astype(np.intp)] if len(codes) else np.nan
        # Every gap becomes ? and every infinity Infinity, since WEKA reads neither <null> nor inf.
        changed = np.flatnonzero((new != old) | np.isinf(old))
        changed = changed[~(np.isnan(new[changed]) & is_gap(rows.cells.take(changed)))]
        return changed, new[changed]

    def _additions(self, block: Block, rows: Rows) -> tuple[Positions, Positions]:
        """The rows and columns of the cells that the source does not spell out, but the output must."""
        cells = self.table.cells[block.rows]
        if len(rows.columns) == cells.size:
            return np.empty(0, np.intp), np.empty(0, np.intp)
        needed = self.speller.must_write(cells, rows.sparse)
        needed[rows.row_numbers, rows.columns] = False
        return np.divmod(np.flatnonzero(needed), cells.shape[1])

    def _insertions(
        self, block: Block, rows: Rows, numbers: Positions, columns: Positions
    ) -> tuple[Positions, Spans]:
        """Where the additions go, and their text with indices and commas."""
        width = len(self.table.attributes)
        written = np.searchsorted(rows.row_numbers * width + rows.columns, numbers * width + columns)
        opening = written == (np.cumsum(rows.counts) - rows.counts)[numbers]  # before all the row's cells
        at = np.where(opening, rows.starts[numbers] + 1, np.concatenate([[0], rows.cells.ends])[written])
        first = opening & (np.diff(numbers, prepend=-1) != 0)
        last = opening & (np.diff(at, append=-1) != 0) & (rows.counts[numbers] > 0)
        return at, Spans.beside(
            self.speller.lead(columns, rows.sparse[numbers], first),
            self.speller.words(self.table.cells[block.rows][numbers, columns], columns),
            Spans.of(["", ","]).take(last.astype(np.intp)),
        )


def _set_apart(words: Spans, old: Spans) -> Spans:
    """With a blank on each side where only a quote parted the old word from its neighbour, as in `1'a'`."""
    before, after = (_IN_WORD.take(old.buffer[at]).astype(np.intp) for at in (old.starts - 1, old.ends))
    blanks = Spans.of(["", " "])
    return Spans.beside(blanks.take(before), words, blanks.take(after)) if (before | after).any() else words


def _spelled_alike(old: Attribute, new: Attribute) -> bool:
    """Whether each value of the old column has the same meaning in the new."""
    same_labels = new.labels[: len(old.labels)] == old.labels
    return old.kind is new.kind and old.date_format == new.date_format and same_labels


def _recoding(old: Attribute, new: Attribute) -> Floats:
    """What each old label means in the new column: NaN, or nothing at all, if its word cannot be kept."""
    if new.kind is Kind.NUMERIC:
        return np.array([float(plain_number(label) or "nan") for label in old.labels])
    return label_codes(old.labels, new.labels)
