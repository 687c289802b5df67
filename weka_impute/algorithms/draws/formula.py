"""The analysis as a formula. formulaic splits it into terms; their arithmetic is read here, never run."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np

from weka_impute.common.columns import find_column
from weka_impute.errors import ImputeError
from weka_impute.table import Floats, Ints, Table

_OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_FUNCTIONS: dict[str, Any] = {
    name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos")
}
_FUNCTIONS |= dict.fromkeys(("I", "center", "scale"), np.positive)  # a linear change alters no draw
_INVERSES: dict[str, Any] = {"log": np.exp, "log1p": np.expm1, "sqrt": lambda root: np.square(root.clip(0))}
_NO_EVENT = {"0", "false", "no", "n", "alive", "censored"}

Read = Callable[[int], Floats]
"""Gives the values of a column."""

Expression = Callable[[Read], Any]


class Outcome(NamedTuple):
    column: int
    value: Expression
    inverse: Callable[[Floats], Floats] = np.positive


@dataclass(frozen=True, eq=False)
class Formula:
    outcome: Outcome  # for a Cox model, the time
    event: Outcome | None
    terms: tuple[tuple[Expression, ...], ...]  # products of factors, each of which gives one line or several
    covariates: frozenset[int]
    has_functions: bool  # on its right side

    @classmethod
    def parse(cls, text: str, table: Table) -> Self:
        import formulaic

        parser, example = _Parser(text, table), "write it like 'y ~ x * g' or 'Surv(time, event) ~ x + z'"
        # R writes a power with ^, to which Python gives another meaning and precedence.
        powers = re.sub(r"(`[^`]*`|'[^']*'|\"[^\"]*\")|\^", lambda found: found[1] or "**", text)
        try:
            context = {"__formulaic_variables_available__": table.names}
            parsed: Any = formulaic.Formula.from_spec(powers, context=context)
            ((left,),) = (term.factors for term in parsed.lhs)
            right = [[f for f in term.factors if f.eval_method.name != "LITERAL"] for term in parsed.rhs]
        except Exception:  # formulaic raises errors of many kinds, which show its own workings
            hint = "; random effects go in the option group" * ("|" in text)
            raise ImputeError(f"cannot read the analysis {text!r}: {example}{hint}") from None
        outcome, event = parser.outcomes(parser.tree(left))
        outcomes, parser.used = parser.used, set()
        terms = tuple(tuple(parser.factor(parser.tree(factor)) for factor in term) for term in right if term)
        if not terms or ("." not in text and outcomes & parser.used):
            raise ImputeError(f"the analysis {text!r} needs other columns on its right side: {example}")
        calls = any(f.eval_method.name == "PYTHON" for term in right for f in term)
        return cls(outcome, event, terms, frozenset(parser.used - outcomes), calls)

    @property
    def outcomes(self) -> set[int]:
        return {part.column for part in (self.outcome, self.event) if part}

    def among(self, columns: Ints, values: Floats) -> Self:
        """For a table of only these columns, as in a stratum. Each other one has its value in `values`."""
        places = {at: place for place, at in enumerate(columns.tolist())}
        if not self.outcomes <= places.keys():
            raise ImputeError("the outcome of the analysis is constant in a stratum: drop strata")

        def moved(expression: Expression) -> Expression:
            return lambda read: expression(
                lambda at: read(places[at]) if at in places else np.full(len(read(0)), values[at])
            )

        def outcome(old: Outcome) -> Outcome:
            return Outcome(places[old.column], moved(old.value), old.inverse)

        return replace(
            self,
            outcome=outcome(self.outcome),
            event=self.event and outcome(self.event),
            terms=tuple(tuple(map(moved, term)) for term in self.terms),
            covariates=frozenset(places[at] for at in self.covariates if at in places),
        )

    def matrix(self, read: Read) -> Floats:
        """A line for each term and label. They may depend on each other, and need not be finite."""

        def cross(a: Floats, b: Floats) -> Floats:
            return (a[:, None] * b).reshape(-1, a.shape[1])

        with np.errstate(all="ignore"):
            return np.vstack(
                [reduce(cross, (np.atleast_2d(f(read)) * 1.0 for f in term)) for term in self.terms]
            )


class _Parser:
    def __init__(self, text: str, table: Table) -> None:
        self._text, self._table = text, table
        self.used: set[int] = set()

    def tree(self, factor: Any) -> ast.expr:
        if factor.eval_method.name == "LOOKUP":
            return ast.Name(factor.expr)
        quoted = re.findall("`([^`]*)`", factor.expr)
        numbers = iter(range(len(quoted)))
        tree = ast.parse(
            re.sub("`[^`]*`", lambda _: f"_quoted{next(numbers)}", factor.expr), mode="eval"
        ).body
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and (found := re.fullmatch(r"_quoted(\d+)", node.id)):
                node.id = quoted[int(found[1])]
        return tree

    def outcomes(self, node: ast.expr) -> tuple[Outcome, Outcome | None]:
        match _call(node):
            case "Surv", [time, event]:
                return self._outcome(time), self._event(event)
            case "Surv", _:
                raise self._refusal("Surv takes a time and an event")
            case name, [ast.Name() as inner] if name in _INVERSES:
                return Outcome(self._column(inner), self._number(node), _INVERSES[name]), None
        return self._outcome(node), None

    def factor(self, node: ast.expr) -> Expression:
        match _call(node):
            case "C" | "factor", [inner, *_]:
                return self._dummies(self._column(inner))
            case "poly", [inner, ast.Constant(int(degree))] if 1 <= degree <= 9:
                value, powers = self._number(inner), np.arange(1, degree + 1)[:, None]
                return lambda read: value(read) ** powers
        if isinstance(node, ast.Name) and self._table.attributes[self._column(node)].is_nominal:
            return self._dummies(self._column(node))
        return self._number(node)

    def _outcome(self, node: ast.expr) -> Outcome:
        column = self._column(node)
        return Outcome(column, lambda read: read(column))

    def _event(self, node: ast.expr) -> Outcome:
        if isinstance(node, ast.Compare):
            return Outcome(self._column(node.left), self._number(node))
        column = self._column(node)
        attribute, levels = self._table.attributes[column], self._levels(column)
        if attribute.is_nominal:
            levels = levels[np.argsort([attribute.labels[int(k)].lower() not in _NO_EVENT for k in levels])]
        if len(levels) != 2 or (
            attribute.is_nominal and attribute.labels[int(levels[0])].lower() not in _NO_EVENT
        ):
            raise self._refusal(f"say which value is the event, as in Surv(time, {attribute.name} == 'dead')")
        return Outcome(column, lambda read: read(column) == levels[1])

    def _dummies(self, column: int) -> Expression:
        levels = self._levels(column)[:, None]
        if len(levels) > 100:
            name = self._table.names[column]
            raise self._refusal(f"{name!r} has over 100 values: leave it out, and name it as the group")
        return lambda read: read(column) == levels

    def _levels(self, column: int) -> Floats:
        values = self._table.cells[:, column]
        return np.unique(values[~np.isnan(values)])

    def _number(self, node: ast.expr) -> Expression:
        parts: list[ast.expr]
        match node:
            case ast.Constant(int(number) | float(number)):
                return lambda read: float(number)
            case ast.Name():
                column = self._column(node)
                if self._table.attributes[column].is_nominal:
                    raise self._refusal(f"{node.id!r} holds labels, on which there is no arithmetic")
                return lambda read: read(column)
            case ast.Compare(ast.Name() as name, [ast.Eq() | ast.NotEq() as test], [ast.Constant(label)]) if (
                labels := self._table.attributes[column := self._column(name)].labels
            ):
                if str(label) not in labels:
                    raise self._refusal(f"{name.id!r} has no label {label!r}")
                return lambda read: _OPERATORS[type(test)](read(column), labels.index(str(label)))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                function, parts = _OPERATORS.get(type(op)), [left, right]
            case ast.UnaryOp(sign, operand):
                function, parts = _OPERATORS.get(type(sign)), [operand]
            case _:
                called, parts = _call(node)
                function = _FUNCTIONS.get(called) if len(parts) == 1 else None
        if function is None:
            known = ", ".join([*_FUNCTIONS, "C", "poly"])
            raise self._refusal(
                f"{ast.unparse(node)} is not understood: use arithmetic, comparisons, {known}"
            )
        values = [self._number(part) for part in parts]
        return lambda read: function(*(1.0 * value(read) for value in values))

    def _column(self, node: ast.expr) -> int:
        if not isinstance(node, ast.Name):
            raise self._refusal(f"{ast.unparse(node)} must be the name of a column")
        try:
            column = find_column(node.id, self._table.names)
        except ImputeError as error:
            raise self._refusal(f"among the columns that vary and are not ignored, {error}") from None
        self.used.add(column)
        return column

    def _refusal(self, problem: str) -> ImputeError:
        return ImputeError(f"in the analysis {self._text!r}, {problem}")


def _call(node: ast.expr) -> tuple[str, list[ast.expr]]:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np" | "numpy"), name), arguments):
            return name, arguments
    return "", []
