"""The cells that `na_values` named, as a filled table shows them: it has replaced them."""

from dataclasses import replace

import numpy as np

from weka_impute.common.recoding import label_codes, recode
from weka_impute.io.read_options import as_number
from weka_impute.table import Attribute, Floats, Kind, Table


def with_named_gaps(holed: Table, filled: Table) -> Table:
    """With gaps also where a cell was replaced, and with the kinds that `types` gave the columns."""
    if len(holed) != len(filled):
        return holed
    cells, attributes = holed.cells.copy(), list(holed.attributes)
    positions = {name: at for at, name in enumerate(filled.names)}
    for index, before in enumerate(holed.attributes):
        if (at := positions.get(before.name)) is None:
            continue
        old, new, after = holed.cells[:, index], filled.cells[:, at], filled.attributes[at]
        if before.labels and after.labels:
            cells[recode(old, label_codes(before.labels, after.labels)) != new, index] = np.nan
        elif before.kind is after.kind:
            cells[old != new, index] = np.nan
        else:
            is_dated = Kind.DATE in (before.kind, after.kind)
            gaps = np.isnan(old) if is_dated else _numbers(before, old) != _numbers(after, new)
            attributes[index], cells[:, index] = after, np.where(gaps, np.nan, new)
    return replace(holed, cells=cells, attributes=tuple(attributes))


def _numbers(attribute: Attribute, values: Floats) -> Floats:
    labels = attribute.labels
    return recode(values, np.array(list(map(as_number, labels)), np.float64)) if labels else values
