"""Reads the rules that users state. The text is parsed into clauses and never run."""

import ast
import itertools
import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import NamedTuple

from weka_impute.algorithms.rules.clause import Among, Comparison, Sign, Test
from weka_impute.algorithms.rules.column import NAME, WORDS, Column
from weka_impute.algorithms.rules.one_hot import is_dummy, is_reversed
from weka_impute.algorithms.rules.polynomial import FUNCTIONS, Polynomial, in_cells
from weka_impute.common.wording import listed, printable
from weka_impute.errors import ImputeError
from weka_impute.table import DAY

_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<word>{NAME})
    |(?P<quoted>`(?:[^`]|``)*`|"(?:[^"]|"")*"|'(?:[^']|'')*')|(?P<sign>->|\*\*|[<>=!]=|[-+*/^<>=(),\[\]]))""",
    re.VERBOSE,
)
_SPELLINGS = {"=": "==", "^": "**", "->": "determines"}
_SIGNS: dict[type, Sign] = {
    ast.Eq: "=",
    ast.NotEq: "!=",
    ast.Gt: ">",
    ast.Lt: ">",
    ast.GtE: ">=",
    ast.LtE: ">=",
}
_MOST_TERMS, _MOST_CLAUSES, _MOST_TOKENS = 1000, 256, 1500
_EXAMPLES = 'write it like total = net + tax, 0 <= age <= 120 or pregnant = "yes" only if sex = "f"'
_ONE = Polynomial.number(1)

Clauses = list[tuple[Test, ...]]  # all must hold, each through at least one of its tests


class Dependency(NamedTuple):
    keys: list[Column]
    dependents: list[Column]


class Ratio(NamedTuple):
    top: Polynomial
    bottom: Polynomial = _ONE


class _Word(NamedTuple):
    text: str
    mark: str  # the quotation mark, if any


def parse(text: str, columns: Sequence[Column]) -> Clauses | Dependency:
    try:
        return _Parser(columns).rule(text)
    except (SyntaxError, RecursionError):
        raise rule_error(text, f"cannot be read; {_EXAMPLES}") from None
    except OverflowError:
        raise rule_error(text, "has a number that is too large") from None
    except ImputeError as error:
        raise rule_error(text, str(error)) from None


def rule_error(text: str, problem: str) -> ImputeError:
    return ImputeError(f"the rule '{printable(text, 120)}' {problem}")


class _Parser:
    """Names and labels are replaced by placeholders, so that Python's grammar can read what is left."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        self._named = {column.attribute.name: column for column in columns}
        self._words: dict[str, _Word] = {}

    def rule(self, text: str) -> Clauses | Dependency:
        source = f" {' '.join(self._tokens(text.strip()))} "
        if parts := re.fullmatch("(.*) determines (.*)", source):
            keys, dependents = (
                [self._column(node) for node in _items(_tree(part))] for part in parts.groups()
            )
            if not keys or not dependents or len({*keys, *dependents}) < len(keys) + len(dependents):
                raise ImputeError("must name different columns on its two sides")
            return Dependency(keys, dependents)
        if parts := re.fullmatch(" if (.*) then (.*)", source) or re.fullmatch("(.*) only if (.*)", source):
            source = f"not ({parts[1]}) or ({parts[2]})"
        elif parts := re.fullmatch("(.*) if (.*)", source):
            source = f"not ({parts[2]}) or ({parts[1]})"
        return self._clauses(_tree(source), True)

    def _tokens(self, text: str) -> list[str]:
        tokens: list[str] = []
        at = 0
        while at < len(text):
            if not (match := _TOKEN.match(text, at)):
                odd = printable(text[at:].lstrip()[0])
                raise ImputeError(f"cannot be read at {odd}; put names with such signs in `backticks`")
            at, token = match.end(), match[0].strip()
            if match["quoted"] or (match["word"] and token not in WORDS):
                mark = token[0] if match["quoted"] else ""
                word = _Word(token[1:-1].replace(2 * mark, mark) if mark else token, mark)
                self._words[token := f"w{len(self._words)}"] = word
            elif match["number"]:
                if not math.isfinite(float(token)):
                    raise OverflowError
                token = repr(float(token))
            tokens.append(_SPELLINGS.get(token, token))
        if len(tokens) > _MOST_TOKENS:
            raise ImputeError("is too long; split it")
        if any(a in self._words and b in self._words for a, b in itertools.pairwise(tokens)):
            raise ImputeError(f"cannot be read; put names with spaces in `backticks`, and {_EXAMPLES}")
        return tokens

    def _clauses(self, node: ast.expr, wanted: bool) -> Clauses:
        """The conjunctive normal form of the statement, or of its negation."""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return self._clauses(node.operand, not wanted)
        if isinstance(node, ast.BoolOp):
            parts = [self._clauses(value, wanted) for value in node.values]
            every = isinstance(node.op, ast.And)
        elif isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            tests = map(self._test, sides, node.ops, sides[1:])
            parts, every = [[(test if wanted else test.negated(),)] for test in tests], True
        elif isinstance(node, ast.Name) and is_dummy(column := self._column(node)):
            return [(Among.of(column, {float(not is_reversed(column))}, wanted),)]
        elif isinstance(node, ast.Name):
            raise ImputeError(
                f"compares {printable(str(self._column(node)))} with nothing; {_EXAMPLES}. To leave "
                "gaps where a column does not apply, use --inapplicable leave"
            )
        else:
            raise ImputeError(f"compares nothing; {_EXAMPLES}")
        if every == wanted:
            return [clause for part in parts for clause in part]
        if math.prod(map(len, parts)) > _MOST_CLAUSES:
            raise ImputeError("has too many alternatives; split it")
        return [tuple(dict.fromkeys(itertools.chain(*choice))) for choice in itertools.product(*parts)]

    def _test(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> Test:
        if isinstance(sign, ast.In | ast.NotIn):
            column = self._column(left)
            if not (values := {self._value(column, item) for item in _items(right)}):
                raise SyntaxError
            return Among.of(column, values, isinstance(sign, ast.In))
        if isinstance(sign, ast.Eq | ast.NotEq):
            for subject, other in ((left, right), (right, left)):
                if (named := self._find(subject)) and self._is_value(named, other):
                    return Among.of(named, {self._value(named, other)}, isinstance(sign, ast.Eq))
        if isinstance(sign, ast.Lt | ast.LtE):
            left, right = right, left
        top, bottom = _combined(self._ratio(left), ast.Sub(), self._ratio(right))
        if not top.factors:
            raise ImputeError("compares no column with anything else")
        if not all(math.isfinite(coefficient) for _, coefficient in top.terms):
            raise OverflowError
        is_order = not isinstance(sign, ast.Eq | ast.NotEq)
        if is_order and not self._is_positive(bottom):
            top = _product(top, bottom)
        columns = tuple(self._columns[at] for at in top.factors)
        return Comparison(columns, in_cells(top, columns), _SIGNS[type(sign)])

    def _is_positive(self, formula: Polynomial) -> bool:
        signs = (c > 0 and not any(factor.function for factor in product) for product, c in formula.terms)
        return all(signs) and all(self._columns[at].support.low >= 0 for at in formula.factors)

    def _ratio(self, node: ast.expr) -> Ratio:
        match node:
            case ast.Constant(value=float(value)):
                return Ratio(Polynomial.number(value))
            case ast.Name():
                return Ratio(self._quantity(node))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                top, bottom = self._ratio(node.operand)
                return Ratio(top * (-1.0 if isinstance(node.op, ast.USub) else 1.0), bottom)
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]):
                return self._call(self._words[name].text, argument)
            case ast.BinOp(op=ast.Pow()):
                return _raised(self._ratio(node.left), self._number(node.right))
            case ast.BinOp():
                return _combined(self._ratio(node.left), node.op, self._ratio(node.right))
        raise SyntaxError

    def _call(self, function: str, argument: ast.expr) -> Ratio:
        if function == "sqrt":
            return _raised(self._ratio(argument), 0.5)
        if function not in FUNCTIONS or not isinstance(argument, ast.Name):
            raise ImputeError("may call only sqrt, and log, log10 or clock on one column")
        column = self._column(argument)
        if column.is_label or column.is_date:
            raise ImputeError(f"takes {function} of {printable(str(column))}, which is not a number")
        return Ratio(Polynomial.column(column.at, function))

    def _number(self, node: ast.expr) -> float:
        top, bottom = self._ratio(node)
        if top.factors or bottom.factors:
            raise ImputeError("has a column where only a number can stand")
        return float(top({})) / float(bottom({}))

    def _quantity(self, node: ast.Name) -> Polynomial:
        word = self._words[node.id]
        if not self._find(node) and word.mark in ("'", '"') and (date := _date(word.text)) is not None:
            return Polynomial.number(date / DAY)
        column = self._column(node)
        if column.is_label and not is_dummy(column):
            raise ImputeError(f"computes with {printable(str(column))}, which holds labels; use =, != or in")
        return _ONE - Polynomial.column(column.at) if is_reversed(column) else Polynomial.column(column.at)

    def _find(self, node: ast.expr) -> Column | None:
        return self._named.get(self._words[node.id].text) if isinstance(node, ast.Name) else None

    def _column(self, node: ast.expr) -> Column:
        if not isinstance(node, ast.Name):
            raise SyntaxError
        if column := self._find(node):
            return column
        name = self._words[node.id].text
        near = get_close_matches(name, self._named, 1)
        hint = f"did you mean {printable(near[0])}?" if near else f"there are {listed(list(self._named))}"
        raise ImputeError(f"names {printable(name)}, which is not a column that the method uses; {hint}")

    def _is_value(self, column: Column, node: ast.expr) -> bool:
        if isinstance(node, ast.UnaryOp):
            return isinstance(node.operand, ast.Constant)
        if not isinstance(node, ast.Name):
            return isinstance(node, ast.Constant)
        word = self._words[node.id]
        if column.is_label:
            return not self._find(node) or (word.mark != "`" and word.text in column.attribute.labels)
        return column.is_date and not self._find(node) and _date(word.text) is not None

    def _value(self, column: Column, node: ast.expr) -> float:
        """A label's code, a date or a number."""
        text = self._words[node.id].text if isinstance(node, ast.Name) else None
        if column.is_date and text is not None and (date := _date(text)) is not None:
            return date
        if not column.is_label:
            value, seen = self._number(node) * column.unit, column.frequencies[0]
            # A column that has been through float32 holds 0.10000000149 for 0.1.
            return float(next(iter(seen[abs(seen - value) <= column.support.noise * abs(value)]), value))
        labels = column.attribute.labels
        if text is None:
            text = f"{(number := self._number(node)):g}"
            if is_dummy(column) and number in (0, 1):
                return float(bool(number) != is_reversed(column))
            labels = tuple(label.removesuffix(".0") for label in labels)
        elif text not in labels and is_dummy(column):
            text, labels = text.lower(), tuple(label.lower() for label in labels)
        if text not in labels:
            known = listed(column.attribute.labels)
            raise ImputeError(
                f"names {printable(text)}, which {printable(str(column))} never holds; it has {known}"
            )
        return float(labels.index(text))


def _tree(source: str) -> ast.expr:
    return ast.parse(source.strip(), mode="eval").body


def _items(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple | ast.List) else [node]


def _date(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return float(round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000))


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left.terms) * len(right.terms) > _MOST_TERMS:
        raise ImputeError("has too many terms; split it")
    return left * right


def _combined(left: Ratio, operator: ast.operator, right: Ratio) -> Ratio:
    if isinstance(operator, ast.Div):
        if not right.top.terms:
            raise ImputeError("divides by zero")
        right = (
            Ratio(right.bottom, right.top)
            if right.top.factors
            else Ratio(right.bottom * (1 / float(right.top({}))))
        )
    if isinstance(operator, ast.Mult | ast.Div):
        return Ratio(_product(left.top, right.top), _product(left.bottom, right.bottom))
    other = right.top if isinstance(operator, ast.Add) else right.top * -1.0
    if left.bottom == right.bottom:
        return Ratio(left.top + other, left.bottom)
    top = _product(left.top, right.bottom) + _product(other, left.bottom)
    return Ratio(top, _product(left.bottom, right.bottom))


def _raised(base: Ratio, power: float) -> Ratio:
    if power <= 0:
        return _combined(Ratio(_ONE), ast.Div(), _raised(base, -power)) if power else Ratio(_ONE)
    if all(len(part.terms) <= 1 and (power % 1 == 0 or all(c > 0 for _, c in part.terms)) for part in base):
        return Ratio(base.top**power, base.bottom**power)
    if power not in (1, 2, 3, 4):
        raise ImputeError("raises a sum or a negative number to a power other than 2, 3 or 4")
    return base if power == 1 else _combined(base, ast.Mult(), _raised(base, power - 1))
