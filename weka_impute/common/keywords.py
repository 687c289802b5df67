"""What the public functions take as `**options`, in the forms that editors and `help()` can read.

A type checker cannot derive these from the options' declarations, so a test compares the two.
"""

import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar, get_args

from weka_impute.common.columns import Columns
from weka_impute.options import Configurable
from weka_impute.table import Attribute

Data = TypeVar("Data")
"""A table in any container, where the result comes in the same."""
_Function = TypeVar("_Function", bound=Callable[..., Any])
_ByColumn = Sequence[str] | Mapping[Any, Any]


class ReadKeywords(TypedDict, total=False):
    encoding: str | None
    separator: str | None
    decimal_mark: Literal[".", ","] | None
    header_line: int | None
    header_rows: int | None
    sheet: str | None
    types: _ByColumn
    na_values: Any
    not_na: _ByColumn
    date_order: Literal["dmy", "mdy", "ymd"] | None
    empty_rows: Literal["fill", "skip"] | None
    like: Sequence[Attribute]


class _Shared(TypedDict, total=False):
    class_column: str | int | None
    columns: Columns | None
    random_state: int | None


class _Keyed(_Shared, total=False):
    ignore: Columns | None
    time: Columns | int | None
    group: Columns | int | None
    n_jobs: int | None


class CompareKeywords(_Keyed, total=False):
    ratio: float
    mechanism: Literal["mcar", "mar", "mnar", "monotone", "runs"]
    run_length: int | None
    repeats: int
    classifiers: Sequence[str] | None
    folds: int
    max_rows: int | None


class DrawKeywords(TypedDict, total=False):
    analysis: str | None
    strata: str | int | None
    models: _ByColumn
    predictors: _ByColumn
    delta: _ByColumn
    iterations: int | None


class FitAndDrawKeywords(DrawKeywords, _Keyed, total=False):
    trust: Columns | None
    na_values: Any
    types: _ByColumn
    add_indicator: bool
    rules: Sequence[str] | None


class InjectKeywords(_Shared, total=False):
    invert: bool
    values: str
    expression: str
    update_header: bool
    as_original: bool
    stages: Sequence[Any]


def listing_options(*owners: type[Configurable]) -> Callable[[_Function], _Function]:
    """Spells out a function's `**options` in its signature and docstring, as these classes declare them."""

    def spell_out(function: _Function) -> _Function:
        signature = inspect.signature(function)
        *own, options = signature.parameters.values()
        (keywords,) = get_args(options.annotation)
        declared = {name: f for owner in reversed(owners) for name, f in owner.__dataclass_fields__.items()}
        fields = [declared[name] for name in keywords.__annotations__ if name in declared]
        own += [inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default) for f in fields]
        rest = [options] * (len(fields) < len(keywords.__annotations__))
        vars(function)["__signature__"] = signature.replace(parameters=own + rest)
        helps = (
            textwrap.fill(f"- `{f.name}`: {f.metadata['help']}", 100, subsequent_indent="    ")
            for f in fields
        )
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options:", "", *helps])
        return function

    return spell_out
