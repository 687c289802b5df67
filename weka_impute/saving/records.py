"""Every record that a model file may hold: its tag, the class that it stands for today, and its fields.

Tags and the names of fields are the format, and never change. The code behind them is free:

- A class that is moved or renamed changes its path here.
- A field that is renamed becomes `stored=attribute`.
- A new field is one more word, and needs a default, which older files get.
- `-attribute` is not saved.

Any other change needs a new format version, with a migration like `version1.py`.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from importlib import import_module
from typing import Any, get_type_hints

_ATTRIBUTE = "name kind labels integer ordered date_format weight children inferred output notation"
_FITTED = "view model summary by_name"
_COLUMN_MODELS = "training committee table trained"


@dataclass(frozen=True)
class Declaration:
    path: str  # below weka_impute; imported on first use
    words: str = ""
    holds_rows: bool = False  # training rows can be read from it

    @cached_property
    def stored_class(self) -> Any:
        module, _, name = self.path.rpartition(".")
        return getattr(import_module(f"weka_impute.{module}"), name)

    @cached_property
    def attributes(self) -> dict[str, str]:
        """For each saved field, the attribute that holds it."""
        named = {word.partition("=")[0]: word.rpartition("=")[2].lstrip("-") for word in self.words.split()}
        if odd := {field.name for field in fields(self.stored_class) if field.init} ^ set(named.values()):
            raise TypeError(f"saving/records.py and {self.path} disagree about the fields {sorted(odd)}")
        return {stored: attribute for stored, attribute in named.items() if not stored.startswith("-")}

    @cached_property
    def types(self) -> dict[str, Any]:
        hints = get_type_hints(self.stored_class)
        return {stored: hints[attribute] for stored, attribute in self.attributes.items()}


_ = Declaration
RECORDS = {
    # Tables, and what every fitted imputer has.
    "notation": _(
        "table.Notation", "na_values not_na decimal_mark date_order prefix suffix clock day_start first_year"
    ),
    "attribute": _("table.Attribute", _ATTRIBUTE),
    "duration": _("io.times.Duration", _ATTRIBUTE),
    "zoned-date": _("io.times.Zoned", f"{_ATTRIBUTE} zone"),
    "fixed-point": _("io.values.FixedPoint", f"{_ATTRIBUTE} scale"),
    "table": _("table.Table", "cells attributes weights class_index relation index -source", holds_rows=True),
    "column": _(
        "core.layout.Column",
        "attribute unusable low high centre seen date_step rounds_dates clock_changes packed codes",
    ),
    "view": _("core.view.View", "columns class_index scope keys fences screens"),
    "fences": _("learners.outliers.Fences", "limits codes"),
    "training": _(
        "core.summary.Training",
        "rounds convergence chosen errors time group rules inapplicable further_groups",
    ),
    "summary": _(
        "core.summary.Summary",
        "method rows class_column filled skipped left training wild learns_from_wild unseen seconds_per_unit "
        "gap_words",
    ),
    "odd-cells": _("core.summary.OddCells", "cells values"),
    "fitted": _("core.fitted.Fitted", _FITTED),
    "fitted-with-donors": _(
        "imputers.base.drawing.FittedWithDonors", f"{_FITTED} donors for_draws time group"
    ),
    "model": _("core.fitted.Model", "training"),
    # The methods' models.
    "auto": _(
        "imputers.auto.AutoModel",
        "training rows columns effort seed recipe "
        "time group clusters named past_only rules fills inapplicable",
    ),
    "chain": _("imputers.base.chained.Chain", f"{_COLUMN_MODELS} visits plan recipe replays"),
    "visit": _("algorithms.chained.Visit", "column adopted labels values model"),
    "constant": _("imputers.constant.ConstantModel", "training values"),
    "em": _("imputers.em.EMModel", "training gaussian"),
    "fuzzy-kmeans": _("imputers.fuzzy_kmeans.FuzzyKMeansModel", "training encoding centroids fuzziness"),
    "hot-deck": _("imputers.hot_deck.HotDeckModel", "training donors"),
    "interpolation": _(
        "imputers.interpolation.InterpolationModel", "training rows time group past_only named"
    ),
    "knn": _("imputers.knn.KNNModel", "training donors n_neighbors by_distance"),
    "lls": _("imputers.lls.LLSModel", "training donors gaussian n_neighbors ridge"),
    "mean-mode": _("imputers.mean_mode.CentresModel", "training centres"),
    "mlp": _("imputers.mlp.MLPModel", "training selection network block_network complete"),
    "multi": _("imputers.multi.Stages", "training stages"),
    "regression": _("imputers.regression.RegressionModel", "training gaussian regressions"),
    "equation": _("imputers.regression.Regression", "column coefficients pattern"),
    "weka-search": _(
        "imputers.simple_nearest_neighbor.SearchModel", "training table search count as_original"
    ),
    "supervised": _("imputers.supervised.SupervisedModel", _COLUMN_MODELS),
    "svd": _("imputers.svd.SVDModel", "training encoding mean vectors noise"),
    "svm": _("imputers.svm.SVMModel", "training selection machines"),
    # Learners, and what they learn.
    "encoding": _("learners.encoding.Encoding", "label_counts shift scale remainder centre limit"),
    "gaussian": _("learners.gaussian.Gaussian", "encoding mean covariance precision"),
    "donors": _("learners.neighbours.Donors", "cells weights label_counts scale squared", holds_rows=True),
    "support-vectors": _(
        "learners.support_vectors.Machines",
        "encoding centre kernel gamma vectors outputs coefficients intercepts",
        holds_rows=True,
    ),
    "perceptron": _("neural.perceptron.Perceptron", "encoding reads fills first second"),
    "forest": _("learners.forest.Forest", "bins trees shift scale"),
    "bins": _("learners.forest_bins.Bins", "edges lanes"),
    "trees": _(
        "learners.forest_trees.Trees",
        "width n_outputs roots children tests leaf_starts leaf_labels leaf_values",
    ),
    "partition": _("learners.linear.Partition", "features cuts lefts"),
    "committee": _("learners.committee.Committee", "nominal numeric bounded"),
    "column-model": _("learners.committee.ColumnModel", "predictors aggregator"),
    "aggregator": _("learners.committee.Aggregator", "low high unseen"),
    "forest-learner": _("learners.voting.ForestLearner", "n_trees seed bins"),
    "forest-predictor": _("learners.voting.ForestPredictor", "forest"),
    "linear-learner": _("learners.linear.LinearLearner", "depth encoding"),
    "robust-learner": _("learners.linear.RobustLearner"),
    "linear-predictor": _("learners.linear.LinearPredictor", "encoding target partition equations"),
    "logistic-learner": _("learners.linear.LogisticLearner"),
    "logistic-predictor": _("learners.linear.LogisticPredictor", "encoding target equations"),
    "weka-learner": _("bridge.learner.WekaLearner", "spec seed as_original"),
    "weka-spec": _("bridge.spec.WekaSpec", "text"),
    # Injectors, which WEKA saves inside its filters.
    "injector": _("injectors.base.State", "names generator threshold effects drivers streams stages"),
}


def tag_of(stored_class: type) -> str:
    path = f"{stored_class.__module__}.{stored_class.__name__}".removeprefix("weka_impute.")
    for tag, declaration in RECORDS.items():
        if declaration.path == path:
            return tag
    raise TypeError(f"{path} cannot be saved until saving/records.py declares it")
