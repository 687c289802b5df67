"""Blanks the class."""

import numpy as np

from weka_impute.injectors.base import Injector
from weka_impute.table import Mask, Table


class ClassOnlyInjector(Injector):
    """Blanks the class column, if there is one."""

    name = "class-only"
    weka_scheme = "ClassOnly"

    def _hide(self, table: Table) -> Mask:
        return np.isin(np.arange(len(table.names)), table.class_indices)
