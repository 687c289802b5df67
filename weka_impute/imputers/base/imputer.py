"""The base of all imputers. It keeps the promises; a method holds only the mathematics."""

import os
import warnings
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, ClassVar, Self, Unpack, overload

import numpy as np

from weka_impute.algorithms.series.keys import names_a_time
from weka_impute.common import progress
from weka_impute.common.columns import Columns, class_option, find_columns, with_class
from weka_impute.common.keywords import Data, ReadKeywords, listing_options
from weka_impute.common.parallel import count_jobs
from weka_impute.core.alignment import Alignment, adjusted, read_like
from weka_impute.core.batch_filter import BatchFilter
from weka_impute.core.cost import Cost, announce
from weka_impute.core.damage import blaming_the_file
from weka_impute.core.filling import Predict, count_left, fill_gaps
from weka_impute.core.fitted import Fitted, Model
from weka_impute.core.keys import key_attributes, read_keys
from weka_impute.core.layout import NOT_CHOSEN, survey
from weka_impute.core.sklearn_protocol import SklearnTransformer, add_indicators
from weka_impute.core.summary import Summary
from weka_impute.core.tallying import added, tally, tally_later
from weka_impute.core.view import Scope, View
from weka_impute.errors import ImputeError, NotApplicableWarning
from weka_impute.io import containers
from weka_impute.io.atomic import replacing
from weka_impute.io.containers.records import with_absent_keys
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.times import Duration
from weka_impute.learners.blas import one_blas_thread
from weka_impute.learners.outliers import Fences
from weka_impute.options import Configurable, option, parameter
from weka_impute.saving.writing import holds_training_rows, to_bytes
from weka_impute.table import Attribute, Kind, Mask, Table


class Imputer(SklearnTransformer, BatchFilter, Configurable):
    """Fills gaps, as a scikit-learn transformer that returns the kind of container it is given.

    Only gaps change, and `transform` never learns. The manual's page "What every method promises" has the
    details and the exceptions.
    """

    name: ClassVar[str]  # what `--method` takes
    weka_scheme: ClassVar[str | None] = None  # the class of the original packages that this stands in for
    # Whether it is a paper's method, to which wild cells and codes are numbers like any other. So it is
    # with every scheme of the original packages.
    published: ClassVar[bool] = False
    min_columns: ClassVar[int] = 2  # with fewer columns in view, there is only the mean or mode

    class_column: str | int | None = class_option("is neither filled nor a predictor")
    columns: Columns | None = option(
        default=None, role="columns", weka="-R", help="Fill only these columns; the others still predict."
    )
    ignore: Columns | None = option(
        default=None, role="columns", help="Columns that are neither filled nor used as predictors."
    )
    trust: Columns | None = option(
        default=None, role="columns", help="Columns whose far values are real, and no typing errors or codes."
    )
    na_values: Any = parameter(
        default=(), help="What else stands for a gap: -999 or a list for all columns, or a dict by column."
    )
    types: Mapping[str, str] | Sequence[str] = parameter(
        default=(),
        help="A dict from column to a type such as numeric, nominal or date, to overrule its dtype.",
    )
    add_indicator: bool = option(
        default=False, help="Add a 0/1 column NAME_filled for each column that had gaps filled at fit."
    )
    random_state: int | None = option(
        default=0,
        minimum=0,
        maximum=2**32 - 1,
        cli="--seed",
        weka="-seed",
        help="Seed of every random choice. It is added to the seeds of WEKA's learners.",
    )
    n_jobs: int | None = option(
        default=None, cli="--jobs", weka="-jobs", help="Number of threads; all cores by default."
    )

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from `X`, or from a sample of a long Dask frame. `y` is ignored."""
        if containers.is_dask_frame(X):
            from weka_impute.core.cluster.sampling import sample

            self.check_options()
            X = sample(X, self._seed, in_runs=self._scope() is Scope.WITH_KEYS)
        self.fitted_ = self._fit(self._read_to_fit(X), containers.has_names(X))
        return self

    @overload
    def transform(self, X: Sequence[Any] | Mapping[Any, Any]) -> Any: ...  # plain data may change its type
    @overload
    def transform(self, X: Data) -> Data: ...
    def transform(self, X: Any) -> Any:
        """`X` with its gaps filled, in the same kind of container. `X` itself is not changed."""
        if containers.is_dask_frame(X):
            from weka_impute.core.cluster.frames import fill_lazily

            return fill_lazily(self, X)
        names = self._fitted.names
        if containers.is_series(X) and (len(names) > 1 or X.index.isin(names).any()):
            row = self._complete(X.to_dict(), configured=False)  # and not a column
            return type(X)(row, name=X.name, dtype=object if X.dtype == object else None)
        return self._complete(with_absent_keys(X, names, optional=self.summary_.class_column))

    @overload
    def fit_transform(self, X: Sequence[Any] | Mapping[Any, Any], y: Any = None) -> Any: ...
    @overload
    def fit_transform(self, X: Data, y: Any = None) -> Data: ...
    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The same as `fit(X).transform(X)`."""
        if containers.is_dask_frame(X):
            return self.fit(X).transform(X)
        table = self._read_to_fit(X)
        self.fitted_ = self._fit(table, containers.has_names(X))
        return self._complete(X, table=table)

    @listing_options(ReadOptions)
    def transform_file(
        self,
        source: str | os.PathLike[str],
        target: str | os.PathLike[str],
        *,
        decimals: int | None = None,
        **options: Unpack[ReadKeywords],
    ) -> Summary:
        """Fill a file of any length in constant memory, and say what was done; `-` is a standard stream.

        The result is that of `read`, `transform` and `write`, whose options these are. The target is replaced
        atomically. A file that changes its format is read whole, as is one whose `time` or `group` was named.
        """
        from weka_impute.io.files import read, read_options, write
        from weka_impute.io.streaming import fill_file

        view, total = self._fitted.view, list[Summary]()

        def fill(table: Table) -> Table:
            # Each piece would start the bar again.
            with progress.listen(None) if total else nullcontext():
                filled = self._complete(table, configured=False)
            total[:] = [added([*total, self.summarize(table)], table.names)]
            return filled

        like = [column.attribute for column in view.columns if self._fitted.by_name]
        if self._fitted.model.reads_batch:
            options.setdefault("like", like)
            whole = read(source, n_jobs=self._jobs, **options)
            write(fill(whole), target, decimals=decimals, n_jobs=self._jobs)
            return total[0]
        fractional = [
            column.attribute.name
            for column in view.columns
            if view.scope is Scope.RAW or np.ceil(column.low) > column.high
        ]
        fill_file(
            source, target, fill, read_options({"like": like, **options}), fractional, decimals, self._jobs
        )
        return total[0]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted imputer to a model file, for `load`. One that holds rows is private."""
        content = self.to_bytes()
        with replacing(path, private=holds_training_rows(self)) as stream:
            stream.write(content)

    def to_bytes(self) -> bytes:
        """The content of a model file, which `from_bytes` reads."""
        return to_bytes(self, self._fitted)

    @property
    def summary_(self) -> Summary:
        """What `transform` does to the table that the imputer was fitted on."""
        if not hasattr(self, "fitted_"):
            raise AttributeError("summary_ exists once the imputer is fitted")
        return self.fitted_.summary

    @property
    def attributes_(self) -> tuple[Attribute, ...]:
        """The fitted columns. With `read(path, like=imputer.attributes_)` a later file gets their types."""
        if not hasattr(self, "fitted_"):
            raise AttributeError("attributes_ exists once the imputer is fitted")
        return tuple(column.attribute for column in self.fitted_.view.columns)

    def summarize(self, X: Any) -> Summary:
        """What `transform` does to `X`."""
        table = self._read(X)
        fitted, by_name = self._fitted, self._matches_by_name(X, table)
        names, known = table.names if by_name else fitted.names, set(fitted.names)
        new = {name: "the imputer was fitted without it" for name in names if name not in known}
        summary = replace(fitted.summary, skipped=fitted.summary.skipped | new)
        return count_left(tally_later(summary, fitted.view, names, table), fitted, table, by_name)

    # What a method defines.

    def _learn(self, table: Table) -> Model:
        """Fit the method on the columns in its scope."""
        raise NotImplementedError

    def _cost(self, table: Table) -> Cost:
        """What `_learn` and filling the same table take, for a method that can take hours or all memory."""
        return Cost()

    def _needs_model(self) -> bool:
        """False if the columns' means and modes are all that is wanted, which saves a copy of the table."""
        return True

    def _scope(self) -> Scope:
        return Scope.COMPACT

    def _named_keys(self) -> Collection[str]:
        """In the scope with keys, the columns and index levels that the user named as time or group."""
        return ()

    def _unfilled(self, view: View, model: Model) -> dict[int, str]:
        """The columns that the method leaves as they are, and why."""
        return {index: column.unusable for index, column in enumerate(view.columns) if column.unusable}

    def _chosen_columns(self, table: Table) -> set[int]:
        return set(
            range(len(table.names)) if self.columns is None else find_columns(self.columns, table.names)
        )

    # What a method may use.

    @property
    def _jobs(self) -> int:
        return count_jobs(self.n_jobs)

    @property
    def _seed(self) -> int:
        return int(self.random_state or 0)

    def _named(self, columns: Columns) -> list[str]:
        """During a fit, the names that an option picks among all of the user's columns."""
        return [self._input_names[index] for index in find_columns(columns, self._input_names)]

    def _read(self, X: Any, table: Table | None = None) -> Table:
        """`X`, which may have been read as `table` already, with the gap markers and types of the fit."""
        table, fitted = containers.to_table(X) if table is None else table, self._fitted
        like = [
            c.attribute
            for c in fitted.view.columns
            if c.attribute.notation.na_values
            or self.types
            or (c.attribute.kind is Kind.DATE and not c.unusable)
        ]
        if like and not self._matches_by_name(X, table):
            like = [replace(a, name=table.names[fitted.names.index(a.name)]) for a in like]
        return read_like(table, like) if like else table

    def _complete(
        self, X: Any, predict: Predict | None = None, table: Table | None = None, configured: bool = True
    ) -> Any:
        """`X`, which may have been read as `table` already, with its gaps filled as by `fill_gaps`."""
        fitted = self._fitted
        table = self._read(X, table)
        with blaming_the_file(fitted):
            aligned = Alignment(table, fitted.view, self._matches_by_name(X, table))
            fill_gaps(aligned, fitted, self._jobs, predict)
            filled = aligned.result()
            if self.add_indicator:
                marked = [aligned.positions[index] for index in fitted.marked if index in aligned.positions]
                class_index = fitted.view.class_index
                class_index = table.class_index if class_index is None else aligned.positions.get(class_index)
                filled = add_indicators(filled, aligned.gaps, marked, class_index)
        return self._deliver(X, table, filled, configured)

    # What all methods share.

    def _read_to_fit(self, X: Any) -> Table:
        table = containers.to_table(X)
        if not {"na_values", "types"} & self.changed_options().keys():
            return table
        for given in (self.na_values, self.types):
            if isinstance(given, Mapping) and not all(isinstance(column, str) for column in given):
                raise ImputeError(
                    f"na_values and types take a column's name, or '1' for the first: {given!r}"
                )
        return adjusted(table, ReadOptions(na_values=self.na_values, types=self.types))

    def _fit(self, table: Table, by_name: bool) -> Fitted:
        self.check_options()
        self._input_names = table.names
        table = with_class(table, self.class_column)
        chosen = self._chosen_columns(table)
        view, wild = self._view(table, chosen)
        self._targets = {table.names[index] for index in chosen if not view.columns[index].unusable}
        enough = len(table) and view.positions and len(view.positions) + len(view.keys) >= self.min_columns
        learns = (enough or view.scope is Scope.RAW) and self._needs_model()
        model = self._announce_and_learn(view, table) if learns else Model()
        reasons = {index: NOT_CHOSEN for index in range(len(table.names)) if index not in chosen}
        reasons |= self._unfilled(view, model)
        skipped = {table.names[index]: reasons[index] for index in sorted(reasons)}
        class_name = None if table.class_index is None else table.names[table.class_index]
        summary = Summary(self.name, 0, class_name, {}, skipped, {}, model.training)
        units = {c.attribute.name: 0.001 for c in view.columns if c.is_date}
        units |= {attribute.name: 1.0 for attribute in table.attributes if isinstance(attribute, Duration)}
        summary = replace(summary, learns_from_wild=not view.screens, seconds_per_unit=units)
        view = view.forgetting(reasons)
        fitted = Fitted(view, model, tally(summary, table.names, table, wild), by_name)
        fitted = replace(fitted, summary=count_left(fitted.summary, fitted, table, by_name=False))
        for note in [] if model.leaves_gaps else fitted.summary.inapplicable_notes():
            warnings.warn(note, NotApplicableWarning, stacklevel=4)
        return fitted

    def _view(self, table: Table, chosen: set[int]) -> tuple[View, Mask]:
        """What the method is to see of the table, and the table's wild cells."""
        scope, original = self._scope(), self.weka_scheme is not None
        published = original or self.published
        ignored = [] if self.ignore is None else find_columns(self.ignore, table.names)
        named = self._named_keys() if scope is Scope.WITH_KEYS else None
        asked = () if self.columns is None or str(self.columns) == "first-last" else chosen
        if getattr(self, "as_original", False):
            asked = set(range(len(table.names)))
        columns = survey(
            table, ignored, named, asked, published=published, original=original, jobs=self._jobs
        )
        keys = () if named is None else key_attributes(table, columns, named)
        if scope is Scope.RAW:
            return View(columns, table.class_index, scope), np.zeros(table.cells.shape, bool, order="F")
        unjudged = {
            i for i, c in enumerate(columns) if c.unusable or c.packed or c.attribute.name in (named or ())
        }
        unjudged.update(() if self.trust is None else find_columns(self.trust, table.names))
        times = [
            index
            for index, column in enumerate(columns)
            if not (published or column.attribute.is_nominal or column.unusable)
            and (column.is_date or names_a_time(column.attribute.name))
        ]
        # A published method only names wild cells, and a later batch's far ones as unseen.
        ranges = np.array([(column.low, column.high) for column in columns]) if published else None
        fences = Fences.fit(table, unjudged, times, ranges)
        wild = fences.find(table.cells)
        if not published and wild.any():
            # Neither the range of legal fills nor the mean may come from them.
            tamed = survey(table.with_cells(np.where(wild, np.nan, table.cells)), ignored, named, asked)
            columns = tuple(
                tamed[i] if wild[:, i].any() and not tamed[i].unusable else c for i, c in enumerate(columns)
            )
        return View(columns, table.class_index, scope, keys, fences, screens=not published), wild

    def _announce_and_learn(self, view: View, table: Table) -> Model:
        table = replace(view.encode(table), index=read_keys(table, view.keys))
        announce(self._cost(table), self.name, table, self._jobs)
        with one_blas_thread():
            return self._learn(table)

    def _matches_by_name(self, X: Any, table: Table) -> bool:
        if self._fitted.by_name and containers.has_names(X):
            return True
        found, expected = len(table.attributes), len(self._fitted.view.columns)
        if found != expected:
            # scikit-learn's wording, which its users know and its checks look for.
            raise ImputeError(
                f"X has {found} features, but {type(self).__name__} is expecting {expected} features as input"
            )
        return False
