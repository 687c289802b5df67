"""The draws for one table: what its rules settle, and the rest stratum by stratum."""

import numpy as np

from weka_impute.algorithms.draws.options import Request
from weka_impute.algorithms.draws.stratum import Part, Stratum, Trace
from weka_impute.algorithms.rules import Rules
from weka_impute.algorithms.rules.clause import Clause
from weka_impute.algorithms.rules.column import Rows
from weka_impute.algorithms.rules.lookup import Lookup
from weka_impute.algorithms.series.keys import Keys
from weka_impute.errors import ImputeError
from weka_impute.learners.encoding import Encoding
from weka_impute.table import Floats, Table

_MOST_STRATA = 100


class Sampler:
    """Completes `table`, which has the columns of `donors`."""

    def __init__(
        self, donors: Table, table: Table, keys: Keys, rules: Rules, request: Request, seed: int, jobs: int
    ) -> None:
        self._rules, self._derived, self._given = rules, _derived(rules), table.cells
        donors, table = (part.with_cells(rules.deduce(part.cells)) for part in (donors, table))
        self._cells, self._gaps = table.cells, table.gaps
        if rules:
            # Small, so that a row moves to the nearest that obeys, and not to the likeliest.
            self._errors = 0.01 * np.where(donors.label_counts, 1, Encoding.standard(donors).scale)
        self._strata = [
            Stratum(donors, table, part, keys, self._derived, request, (seed, number), jobs)
            for number, part in enumerate(_parts(donors, table, request.strata))
            if self._gaps[part.rows].any()
        ]

    def draw(self, number: int) -> Floats:
        cells = self._cells.copy()
        for stratum in self._strata:
            cells[stratum.part.rows] = stratum.draw(number)[:, : cells.shape[1]]
        if not self._rules:
            return cells
        derived = self._gaps & np.isin(np.arange(cells.shape[1]), list(self._derived))
        computed = self._rules.deduce(np.where(derived, np.nan, cells))
        cells = np.where(np.isnan(computed), cells, computed)
        with np.errstate(all="ignore"):
            broken = np.logical_or.reduce(
                [rule.broken(Rows(cells.T, slice(None))) for rule in self._rules.rules]
            )
        cells[broken] = self._rules.reconcile(
            cells[broken], np.isnan(self._given[broken]), self._errors, True
        )
        return cells

    def models(self) -> dict[str, str]:
        """For each column that is drawn its model in words, or those of its strata."""
        found: dict[str, dict[str, None]] = {}
        for stratum in self._strata:
            for name, model in stratum.models().items():
                found.setdefault(name, {})[model] = None
        return {name: " or ".join(models) for name, models in found.items()}

    def traces(self) -> list[Trace]:
        return [trace for stratum in self._strata for trace in stratum.traces()]


def _derived(rules: Rules) -> dict[int, set[int]]:
    """The columns that are computed or looked up from others, with those. None is its own input."""
    derived: dict[int, set[int]] = {}
    for rule in rules.rules:
        if not rule.constrains:
            continue
        columns = [column.at for column in rule.columns]
        if isinstance(rule, Lookup):
            inputs, results = columns[: len(rule.key.columns)], columns[len(rule.key.columns) :]
        elif isinstance(rule, Clause) and rule.computes and len(rule.tests) == 1:
            left = rule.text.partition("=")[0].strip("` ")
            results = [column.at for column in rule.columns if str(column).strip("`") == left] or columns[:1]
            inputs = [at for at in columns if at not in results]
        else:
            continue
        ancestors = set(inputs)
        for _ in derived:
            ancestors = ancestors.union(*(derived.get(at, ()) for at in ancestors))
        derived |= {at: set(inputs) for at in results if inputs and at not in derived and at not in ancestors}
    return derived


def _parts(donors: Table, table: Table, name: str | None) -> list[Part]:
    if name is None:
        return [Part(None, np.arange(len(donors)), np.arange(len(table)))] if len(donors) else []
    at = donors.names.index(name)
    known, values, labels = donors.cells[:, at], table.cells[:, at], donors.attributes[at].labels
    distinct = np.unique(known[~np.isnan(known)])
    if len(distinct) > _MOST_STRATA:
        raise ImputeError(f"{name!r} has {len(distinct)} values, too many for strata: name it as the group")
    if len(strays := np.flatnonzero(~np.isin(values, distinct))):
        raise ImputeError(
            f"row {strays[0] + 1} is in no stratum, since its {name!r} is missing or new: fill that column "
            "first, or drop strata"
        )
    return [
        Part(
            f"{name} = {labels[int(value)] if labels else f'{value:g}'}",
            np.flatnonzero(known == value),
            np.flatnonzero(values == value),
        )
        for value in distinct
    ]
