"""What the injectors that blank cells by their content share."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weka_impute.errors import ImputeWarning
from weka_impute.injectors.base import RangeInjector
from weka_impute.options import option
from weka_impute.table import Floats, Kind, Table


class MatchingInjector(RangeInjector):
    """Blanks matching labels, strings and numbers."""

    update_header: bool = option(default=False, help="Also remove the matching labels from nominal columns.")

    def _match_texts(self, texts: Sequence[str]) -> list[bool]:
        raise NotImplementedError

    def _match_numbers(self, numbers: Floats) -> list[bool]:
        raise NotImplementedError

    def _start(self, table: Table) -> None:
        holed = self._inject(table)
        if holed.gaps.sum() == table.gaps.sum() and holed.attributes == table.attributes:
            warnings.warn("nothing matches, so no gap is made", ImputeWarning, stacklevel=3)

    def _inject(self, table: Table) -> Table:
        cells, attributes = table.cells.copy(order="F"), list(table.attributes)
        for column in self._targets(table):
            attribute, values = attributes[column], cells[:, column]
            observed = ~np.isnan(values)
            if attribute.kind is Kind.NUMERIC:
                numbers = np.unique(values[observed])
                values[np.isin(values, numbers[np.array(self._match_numbers(numbers), dtype=bool)])] = np.nan
            elif attribute.kind in (Kind.NOMINAL, Kind.STRING):
                kept = ~np.array(self._match_texts(attribute.labels), dtype=bool)
                renumber = self.update_header and attribute.is_nominal
                codes = np.cumsum(kept) - 1 if renumber else np.arange(len(kept))
                values[observed] = np.where(kept, codes, np.nan)[values[observed].astype(np.intp)]
                if renumber:
                    labels = tuple(label for label, keep in zip(attribute.labels, kept, strict=True) if keep)
                    attributes[column] = replace(attribute, labels=labels)
        return replace(table, cells=cells, attributes=tuple(attributes))
