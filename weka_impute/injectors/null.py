"""The injector that makes no gaps."""

from weka_impute.injectors.base import Injector
from weka_impute.table import Table


class NullInjector(Injector):
    """Changes nothing."""

    name = "null"
    weka_scheme = "NullInjection"

    def _inject(self, table: Table) -> Table:
        return table
