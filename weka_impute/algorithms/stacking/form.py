"""What each column's values look like, and the scale on which it is modelled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.support import Support
from weka_impute.learners.encoding import Encoding
from weka_impute.table import Attribute, Floats, Kind, Table

_WIDE_RANGE = 30  # the ratio of an amount's high and low values from which it is modelled in logarithms
_ZEROS, _MOSTLY = 0.2, 0.5  # shares of zeros: too many for logarithms, and enough to fill zeros
_RELATED, _COMPARED_ROWS = 0.25, 2000  # a squared correlation, and the rows that show it


class Form(NamedTuple):
    support: Support
    is_plausible: bool  # whether fills must look so too
    offset: float | None  # the model is of log(value + offset), or without one of the value

    @property
    def is_mostly_zero(self) -> bool:
        """Of two values, the nearer is the likelier anyway."""
        is_flag = self.support.values is not None and len(self.support.values) == 2
        return self.is_plausible and self.support.zero_share >= _MOSTLY and not is_flag

    def modelled(self, values: Floats) -> Floats:
        if self.offset is None:
            return values
        moved = values + self.offset
        return np.log(np.where(moved <= 0, (self.support.low + self.offset) / 2, moved))

    def natural(self, values: Floats) -> Floats:
        return values if self.offset is None else np.exp(values.clip(max=709)) - self.offset


def forms_of(table: Table, supports: Sequence[Support], is_plausible: bool) -> list[Form]:
    """An amount that spans orders of magnitude goes into logarithms, and so does one that grows with it."""
    forms, ranges, logs = [Form(support, is_plausible, None) for support in supports], {}, {}
    for at, (attribute, support) in enumerate(zip(table.attributes, supports, strict=True)):
        is_amount = attribute.kind is Kind.NUMERIC and support.low >= 0 and support.values is None
        if is_amount and support.zero_share < _ZEROS and support.high < 1e150:
            values = np.sort(table.cells[~np.isnan(table.cells[:, at]), at])
            offset = 0.0 if support.low > 0 else float(values[values > 0][np.count_nonzero(values) // 20])
            low, middle, high = values[np.array([1, 10, 19]) * len(values) // 20] + offset
            if len(values) >= 20 and high - middle > 2 * (middle - low) and middle > 1.3 * low:
                logs[at] = forms[at]._replace(offset=offset)
                ranges[at] = high / low if high - middle > 4 * (middle - low) and middle > 2 * low else 0
    wide, others = ([at for at in logs if (ranges[at] > _WIDE_RANGE) == side] for side in (True, False))
    if wide and others:
        rows = table.cells[:_COMPARED_ROWS]
        cells = np.column_stack([*(logs[at].modelled(rows[:, at]) for at in wide + others), rows[:, others]])
        pairs = Table(cells, tuple(Attribute(str(at)) for at in range(cells.shape[1])))
        logged, plain = np.split(
            Encoding.robust(pairs).affinities(cells, range(len(wide))).max(axis=0)[len(wide) :], 2
        )
        wide += [at for at, log, raw in zip(others, logged, plain, strict=True) if log > max(raw, _RELATED)]
    return [logs[at] if at in wide else form for at, form in enumerate(forms)]
