"""Labels and column names that stand for Python values other than text."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np


class Label(str):
    """A value's text, which remembers the value.

    Labels are matched by their text alone. A fill still comes back as `True` or `3`, not as "True" or "3",
    in a batch that holds no other value of its column.
    """

    value: Any

    def __new__(cls, text: str, value: Any = None) -> Self:
        label = super().__new__(cls, text)
        label.value = value
        return label


BOOLEANS = (Label("False", False), Label("True", True))


def value_of(label: str) -> Any:
    return label.value if isinstance(label, Label) else label


def labels_for(values: Iterable[Any]) -> tuple[str, ...]:
    """A distinct text for each value. As in pandas, a repeat gets a number.

    >>> labels_for(["a", 3.0, "a", "3"])
    ('a', '3.1', 'a.1', '3')
    """
    pending = list(values)
    texts = {value for value in pending if type(value) is str}
    if len(texts) == len(pending):
        return tuple(pending)
    labels: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for value in pending:
        if type(value) is str and value not in labels:
            labels[value] = None
            continue
        plain = value.item() if isinstance(value, np.generic) and value.dtype.kind in "biufU" else value
        # Gaps turn a column of whole numbers into floats, and it must keep its labels.
        stem = text = str(plain).removesuffix(".0") if isinstance(plain, float) else str(plain)
        while text in labels or text in texts:
            repeats[stem] = repeats.get(stem, 0) + 1
            text = f"{stem}.{repeats[stem]}"
        labels[text if type(plain) is str and plain == text else Label(text, plain)] = None
    return tuple(labels)
