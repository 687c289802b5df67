"""Small tools that tests share."""

from pathlib import Path

import numpy as np
import pytest

from weka_impute.bridge import rotation_forest
from weka_impute.table import Attribute, Kind, Table

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "arff_data"
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference material ../shared is absent")
needs_rotation_forest = pytest.mark.skipif(
    not rotation_forest.find_jars(), reason="RotationForest is absent: run `gradle rotationForest`"
)


def table_of(class_index=None, weights=None, **columns):
    """A table from lists, in which None is a gap. A column with a string in it is nominal."""
    attributes, cells = [], []
    for name, values in columns.items():
        labels = tuple(dict.fromkeys(value for value in values if isinstance(value, str)))
        attributes.append(Attribute(name, Kind.NOMINAL, labels) if labels else Attribute(name))
        cells.append([np.nan if v is None else labels.index(v) if labels else v for v in values])
    weights = None if weights is None else np.array(weights, dtype=float)
    return Table(np.array(cells, dtype=float).T, attributes, weights, class_index)


def column_of(table, name):
    """One column as a list of numbers or labels, in which None is a gap."""
    index = table.names.index(name)
    attribute = table.attributes[index]
    return [
        None if np.isnan(cell) else cell if attribute.is_quantity else attribute.labels[int(cell)]
        for cell in table.cells[:, index].tolist()
    ]
