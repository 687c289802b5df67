"""The calls of python-weka-wrapper3's filters, for anything with `fit_transform` and `transform`."""

from collections.abc import Mapping
from typing import Any

from weka_impute.io.containers import has_names


class BatchFilter:
    """`inputformat(data)`, then `filter(data)`: the first batch is learnt from, later ones are not."""

    fit_transform: Any
    transform: Any
    _awaits_first_batch = False

    def inputformat(self, data: Any) -> bool:
        """Start anew, so that the next batch is learnt from.

        Returns False, which in WEKA means that the output's format is not known before the first batch.
        """
        self._awaits_first_batch = True
        return False

    def filter(self, data: Any) -> Any:
        """One data set filtered, or a list of them. A fitted imputer needs no `inputformat`."""
        if isinstance(data, list) and all(map(_is_data_set, data)):
            return [self.filter(batch) for batch in data]
        result = self.fit_transform(data) if self._awaits_first_batch else self.transform(data)
        self._awaits_first_batch = False
        return result


def _is_data_set(item: Any) -> bool:
    """Whether this item of a list is a whole table, and not a row."""
    is_row = isinstance(item, str | tuple) or (isinstance(item, Mapping) and "attributes" not in item)
    return getattr(item, "ndim", 0) == 2 or (not is_row and has_names(item))
