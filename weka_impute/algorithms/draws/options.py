"""What a user may ask of draws. These are no options of an imputer, so no model file ever holds them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from weka_impute.algorithms.draws.formula import Formula
from weka_impute.common.columns import find_column, find_columns
from weka_impute.common.wording import listed
from weka_impute.errors import ImputeError
from weka_impute.options import Configurable, option
from weka_impute.table import Attribute, Table

MODELS = ("normal", "log-normal", "two-part", "pmm", "count", "logistic", "ordinal", "forest")
_FOR_LABELS = ("logistic", "ordinal", "forest")

ByColumn = Sequence[str] | Mapping[Any, Any]
"""A dictionary by column or, as on the command line, a list of `COLUMN=VALUE`."""


class DrawOptions(Configurable):
    """The options of `draw`, beside those of an imputer."""

    analysis: str | None = option(
        default=None,
        help="Make the draws compatible with this linear, logistic or Cox model, such as 'y ~ x * g' or "
        "'Surv(time, event) ~ x + z'.",
    )
    strata: str | int | None = option(
        default=None, role="column", help="Draw separately for each value of this column."
    )
    models: ByColumn = option(
        default=(),
        cli="--column-model",
        help=f"COLUMN=MODEL, instead of the model chosen from the data: {', '.join(MODELS)}.",
    )
    predictors: ByColumn = option(default=(), help="COLUMN=A,B,C: predict that column from these alone.")
    delta: ByColumn = option(
        default=(),
        help="COLUMN=NUMBER: shift that column's draws, for a sensitivity analysis. For two or ordered "
        "labels, it shifts the log odds of a later one.",
    )
    iterations: int | None = option(
        default=None, minimum=1, help="Visits to each column. By default, a chain runs until it has mixed."
    )

    def check_options(self) -> None:
        for name, declared in self.options().items():
            if not (declared.repeatable and isinstance(getattr(self, name), Mapping)):
                declared.check(getattr(self, name))

    def resolve(self, names: Sequence[str], donors: Table) -> "Request":
        """With columns by name. `names` are all of the table's, of which the donors have only some."""
        self.check_options()
        attributes = {attribute.name: attribute for attribute in donors.attributes}

        def usable_name(index: int, option_name: str) -> str:
            if names[index] not in attributes:
                raise ImputeError(
                    f"{option_name} names {names[index]!r}, which draws do not use, since it is ignored, "
                    "constant, empty, free text or an identifier: leave it out"
                )
            return names[index]

        def by_column(option_name: str) -> dict[str, Any]:
            pairs = _pairs(getattr(self, option_name), option_name, names)
            return {usable_name(find_column(key, names), option_name): value for key, value in pairs}

        predictors = {
            name: tuple(usable_name(index, "predictors") for index in find_columns(columns, names))
            for name, columns in by_column("predictors").items()
        }
        return Request(
            None if self.analysis is None else Formula.parse(self.analysis, donors),
            None if self.strata is None else usable_name(find_column(self.strata, names), "strata"),
            {name: _model(attributes[name], model) for name, model in by_column("models").items()},
            predictors,
            {name: _delta(attributes[name], shift) for name, shift in by_column("delta").items()},
            self.iterations,
        )


@dataclass(frozen=True)
class Request:
    analysis: Formula | None
    strata: str | None
    models: dict[str, str]
    predictors: dict[str, tuple[str, ...]]
    deltas: dict[str, float]
    iterations: int | None


def _pairs(given: ByColumn, option_name: str, names: Sequence[str]) -> list[tuple[Any, Any]]:
    if isinstance(given, Mapping):
        return list(given.items())
    pairs = []
    for text in given:
        if "=" not in text:
            raise ImputeError(f"{option_name} takes COLUMN=VALUE, not {text!r}")
        # A column's name may hold = itself.
        name = max((n for n in names if text.startswith(f"{n}=")), key=len, default=text.partition("=")[0])
        pairs.append((name if name in names else name.strip(), text[len(name) + 1 :].strip()))
    return pairs


def _model(attribute: Attribute, model: Any) -> str:
    allowed = _FOR_LABELS if attribute.is_nominal else MODELS
    if model not in allowed:
        raise ImputeError(
            f"the model of {attribute.name!r} must be one of {listed(allowed, 9)}, not {model!r}"
        )
    return str(model)


def _delta(attribute: Attribute, shift: Any) -> float:
    if attribute.is_nominal and not attribute.ordered and len(attribute.labels) > 2:
        raise ImputeError(f"the labels of {attribute.name!r} have no order to shift along: drop its delta")
    try:
        number = float(shift)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise ImputeError(f"the delta of {attribute.name!r} must be a number, not {shift!r}")
    return number
