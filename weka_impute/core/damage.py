"""Turns the failure of a model that came from a file into a message about that file."""

from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from weka_impute.core.fitted import Fitted
from weka_impute.errors import ImputeError

origins: WeakKeyDictionary[Fitted, str] = WeakKeyDictionary()


@contextmanager
def blaming_the_file(fitted: Fitted) -> Iterator[None]:
    """Loading checks each part of a model, but only its use shows that they all fit together."""
    try:
        yield
    except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        if isinstance(error, ImputeError) or fitted not in origins:
            raise
        raise ImputeError(
            f"cannot use {origins[fitted]}: its parts do not fit together ({error!r}): fit it again"
        ) from error
