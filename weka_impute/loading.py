"""Fitted imputers and injectors from their files. Loading runs no code from the file."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from numpy.typing import NDArray

from weka_impute.bridge.allow_list import check_allowed
from weka_impute.bridge.spec import WekaSpec
from weka_impute.core.damage import origins
from weka_impute.core.schemes import Scheme, parse_scheme
from weka_impute.errors import ImputeError, ImputeWarning
from weka_impute.imputers import methods
from weka_impute.imputers.auto import RECIPE, AutoModel
from weka_impute.imputers.base import Fitted, Imputer
from weka_impute.imputers.base.chained import Chain, ChainedImputer
from weka_impute.imputers.multi import MultiImputer, Stages
from weka_impute.injectors import injectors
from weka_impute.injectors.base import Injector, State
from weka_impute.io.atomic import expanded
from weka_impute.learners.blas import one_blas_thread
from weka_impute.learners.encoding import Encoding
from weka_impute.saving import container, version1
from weka_impute.saving.codec import Record, build, decode, map_records, unknown_part
from weka_impute.stored import Stored

if TYPE_CHECKING:

    class AnyImputer(Imputer):
        """Only the file tells its method, so a type checker must allow what some have, such as `draw`."""

        def __getattr__(self, name: str) -> Any: ...


def load(path: str | os.PathLike[str], trusted: bool = False) -> "AnyImputer":
    """The fitted imputer that `save` wrote to a file.

    The file may name only WEKA learners on the allow-list, unless it is `trusted`: some of WEKA's classes
    run scripts or read files.
    """
    try:
        content = expanded(os.fspath(path)).read_bytes()
    except OSError as error:
        raise ImputeError(f"cannot read {os.fspath(path)}: {error.strerror or error}") from error
    return _read(content, trusted, os.fspath(path))


def from_bytes(content: bytes, trusted: bool = False) -> "AnyImputer":
    """The fitted imputer that `to_bytes` gave; see `load`.

    >>> saved = methods()["mean-mode"]().fit([[1.0], [3.0]]).to_bytes()
    >>> from_bytes(saved).transform([[None]])
    array([[2.]])
    """
    return _read(bytes(content), trusted, "the model")


def injector_from_bytes(content: bytes) -> Injector:
    """The injector that a WEKA filter keeps between batches, and in its saved models."""
    with _refusing("the filter's injector"):
        if version1.is_pickle(content):
            (document, record), arrays = version1.pickled_injector(content), list[NDArray[Any]]()
        else:
            document, arrays = container.unpack(content)
            record = decode(document["fitted"], arrays)
        injector = _configured(document, arrays, injectors())
        injector.state_ = map_records(build, record)
        if not isinstance(injector.state_, State):
            raise TypeError("it holds no injector")
    return injector


def _read(content: bytes, trusted: bool, name: str) -> "AnyImputer":
    def build_safely(record: Record) -> Stored:
        part = build(record)
        if isinstance(part, WekaSpec) and not trusted:
            check_allowed(part.text)
        if isinstance(part, Encoding) and part.label_counts.max(initial=0) > len(content):
            raise ValueError("it counts more labels than it can hold")  # and each would take memory
        return part

    with _refusing(name):
        document, arrays = container.unpack(content)
        imputer = _configured(document, arrays, methods())
        if not trusted:
            _check_learners(imputer)
        to_records = version1.fitted_record if document["version"] == 1 else decode
        saved = map_records(build_safely, to_records(document["fitted"], arrays))
        if not isinstance(saved, Fitted):
            raise TypeError("it holds no fitted imputer")
        imputer.fitted_ = _under_todays_recipe(imputer, saved)
    if imputer.fitted_ is not saved:
        warnings.warn(
            f"{name} was saved by another release of weka-impute. It learns again from the rows that it "
            "holds, so its fills may differ: save it again to end this warning",
            ImputeWarning,
            stacklevel=3,
        )
    origins[imputer.fitted_] = name
    return cast("AnyImputer", imputer)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except ImputeError as error:
        raise ImputeError(f"cannot load {name}: {error}") from None
    except Exception as error:  # whatever zip, JSON or a model's own checks raise
        detail = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ImputeError(f"cannot load {name}: it is damaged ({detail}): copy or save it again") from error


def _under_todays_recipe(imputer: Imputer, fitted: Fitted) -> Fitted:
    """`fitted` itself, unless a model in it was saved under another recipe."""
    match imputer, fitted.model:
        case MultiImputer(), Stages(stages=saved):
            stages = tuple(map(_under_todays_recipe, imputer._fresh_stages(), saved))
            if len(stages) == len(saved) and stages != saved:
                return replace(fitted, model=replace(fitted.model, stages=stages))
        case _, AutoModel(recipe=recipe) if recipe != RECIPE:
            return replace(fitted, model=replace(fitted.model, recipe=RECIPE))  # it learns on first use
        case ChainedImputer(recipe=int(current)), Chain(recipe=int(recipe), table=rows) if recipe != current:
            with one_blas_thread():
                return replace(fitted, model=imputer._learn(rows))
    return fitted


def _configured(
    description: dict[str, Any], arrays: Sequence[NDArray[Any]], family: Mapping[str, type[Scheme]]
) -> Scheme:
    def value_of(node: Any) -> Any:
        if isinstance(node, dict) and "method" in node:
            return _configured(node, arrays, family)
        return [value_of(item) for item in node] if isinstance(node, list) else decode(node, arrays)

    if description["method"] not in family:
        raise unknown_part(f"a method {description['method']!r}")
    scheme = family[description["method"]]()
    for name, node in description["options"].items():
        if name not in scheme.get_params():
            raise unknown_part(f"an option {name!r}")
        value, default = value_of(node), getattr(scheme, name)
        # JSON has only lists.
        setattr(scheme, name, default if isinstance(value, list) and tuple(value) == default else value)
    scheme.check_options()
    return scheme


def _check_learners(imputer: Imputer) -> None:
    """Options count too, since a loaded imputer can be fitted again."""
    for name, declared in imputer.options().items():
        value = getattr(imputer, name)
        for item in value if isinstance(value, list | tuple) else [] if value is None else [value]:
            if declared.role == "scheme":
                _check_learners(item if isinstance(item, Imputer) else parse_scheme(item, methods()))
            elif declared.role in ("learner", "search"):
                check_allowed(item)
