"""The parts that need no Java."""

from typing import Literal

import pytest

from weka_impute import AutoImputer, IRMIImputer, MeanModeImputer
from weka_impute.common import progress
from weka_impute.explorer import catalog
from weka_impute.explorer.batches import Models, _summarize
from weka_impute.explorer.editors import editor_source
from weka_impute.explorer.generate import sources
from weka_impute.imputers import Imputer, methods
from weka_impute.injectors import injectors
from weka_impute.options import option

ROWS = [[1.0, 2.0], [3.0, 5.0]]


def held(models, keys):
    return [key for key in keys if models.get(key)]


def test_models_that_are_never_asked_for_again_do_not_pile_up():
    models, keys = Models(), [str(fold) for fold in range(100)]
    for key in keys:
        models.add(key, MeanModeImputer())
    assert held(models, keys) == keys[-4:]


def test_loaded_models_stay_within_the_budget_and_the_least_recently_used_goes():
    models, keys = Models(budget=2**21), [str(member) for member in range(30)]
    state = MeanModeImputer().fit(ROWS).to_bytes()
    for key in keys:
        models.load(key, state)
        models.get("0")
    assert held(models, keys) == ["0", *keys[-6:]]


def test_a_model_of_wekas_learners_counts_for_more_than_its_bytes():
    models, keys = Models(budget=2**21), list("abcdefg")
    state = IRMIImputer().fit(ROWS).to_bytes()
    for key in keys:
        models.load(key, state)
    assert held(models, keys) == keys[-4:]


class NovelImputer(Imputer):
    """Does something new (Doe et al. 2020), in up to
    `max_steps` steps.

    >>> example = 1
    """

    name = "novel"

    max_steps: int | None = option(default=None, minimum=1, help='The most "steps".')
    style: Literal["plain", "bold"] = option(default="bold", help="How.")


def test_a_new_method_gets_its_editor_from_its_declarations_alone():
    source = editor_source("Imputer", NovelImputer)
    assert "public int getMaxSteps()" in source
    assert "public SelectedTag getStyle()" in source
    assert r"The most \"steps\"." in source
    assert 'return "Does something new (Doe et al 2020), in up to maxSteps steps.";' in source


def test_every_method_has_an_editor():
    assert len(sources()) == len(methods()) + len(injectors()) + 1


def test_the_stamp_changes_with_the_declarations(monkeypatch):
    before = catalog.stamp()
    monkeypatch.setattr(catalog, "methods", lambda: methods() | {"novel": NovelImputer})
    assert catalog.stamp() != before


def test_an_option_that_no_field_can_show_stops_the_build():
    class AmbiguousImputer(NovelImputer):
        shift: float | None = option(default=None, minimum=-5, help="Either.")

    with pytest.raises(TypeError, match="shift"):
        editor_source("Imputer", AmbiguousImputer)


def test_wekas_log_gets_the_rules_and_the_estimated_errors():
    rows = [[n * n % 97, n % 7, n * n % 97 + n % 7] for n in range(40)] + [[5, 3, None]]
    imputer, log = AutoImputer().fit(rows), []
    with progress.listen(lambda line, *_: log.append(line)):
        _summarize(imputer)
    assert log[1] == "Rule: x2 = x0 + x1"
    assert log[2].startswith("Estimated error")
