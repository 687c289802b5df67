"""Labels and column names that stand for any Python values, and are distinct."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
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
    if set(map(type, pending)) <= {str} and len(set(pending)) == len(pending):
        return tuple(pending)
    plain = [v.item() if isinstance(v, np.generic) and v.dtype.kind in "biufSU" else v for v in pending]
    texts = _numbered(list(map(_text, plain)), [type(value) is str for value in pending], "{}.{}", 1)
    return tuple(t if type(v) is str and v == t else Label(t, v) for t, v in zip(texts, plain, strict=True))


def unique_names(names: Sequence[str]) -> list[str]:
    """Names by which a file's columns can be told apart.

    >>> unique_names(["", "x", "x", "x_2"])
    ['column_1', 'x', 'x_3', 'x_2']
    """
    texts = [name or f"column_{position}" for position, name in enumerate(names, 1)]
    return _numbered(texts, list(map(bool, names)), "{}_{}", 2)


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    # Gaps turn a column of whole numbers into floats, and it must keep its labels.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _numbered(texts: list[str], literal: list[bool], pattern: str, first: int) -> list[str]:
    """The texts, with a number on each repeat. One that the user wrote goes before one made up for them."""
    reserved, repeats = set(compress(texts, literal)), defaultdict[str, Iterator[int]](lambda: count(first))
    chosen: dict[str, None] = {}
    for stem, is_literal in zip(texts, literal, strict=True):
        text = stem
        while text in chosen or (text in reserved and not (is_literal and text == stem)):
            text = pattern.format(stem, next(repeats[stem]))
        chosen[text] = None
    return list(chosen)
