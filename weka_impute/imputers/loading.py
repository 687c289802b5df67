"""Fitted imputers from model files. Loading runs no code from the file."""

import os
from typing import Any

from weka_impute.bridge.allow_list import check_allowed
from weka_impute.bridge.spec import WekaSpec
from weka_impute.core.damage import origins
from weka_impute.core.schemes import parse_scheme
from weka_impute.errors import ImputeError
from weka_impute.imputers import methods
from weka_impute.imputers.base import Fitted, Imputer
from weka_impute.io import model_file
from weka_impute.io.atomic import expanded
from weka_impute.io.model_codec import Decoder, unknown_part
from weka_impute.learners.encoding import Encoding
from weka_impute.stored import Stored


def load(path: str | os.PathLike[str], trusted: bool = False) -> Imputer:
    """The fitted imputer that `save` wrote to a file.

    The file may name only WEKA learners on the allow-list, unless it is `trusted`: some of WEKA's classes
    run scripts or read files.
    """
    try:
        content = expanded(os.fspath(path)).read_bytes()
    except OSError as error:
        raise ImputeError(f"cannot read {os.fspath(path)}: {error.strerror or error}") from error
    return _read(content, trusted, os.fspath(path))


def from_bytes(content: bytes, trusted: bool = False) -> Imputer:
    """The fitted imputer that `to_bytes` gave; see `load`.

    >>> saved = methods()["mean-mode"]().fit([[1.0], [3.0]]).to_bytes()
    >>> from_bytes(saved).transform([[None]])
    array([[2.]])
    """
    return _read(bytes(content), trusted, "the model")


def _read(content: bytes, trusted: bool, name: str) -> Imputer:
    def inspect(part: Stored) -> None:
        if isinstance(part, WekaSpec) and not trusted:
            check_allowed(part.text)
        if isinstance(part, Encoding) and part.label_counts.max(initial=0) > len(content):
            raise ValueError("it counts more labels than it can hold")  # and each would take memory

    methods()  # registers the classes of every model
    try:
        document, arrays = model_file.unpack(content)
        decoder = Decoder(arrays, inspect)
        imputer = _rebuild(document, decoder)
        if not trusted:
            _check_learners(imputer)
        fitted = decoder.decode(document["fitted"])
        if not isinstance(fitted, Fitted):
            raise TypeError("it holds no fitted imputer")
    except ImputeError as error:
        raise ImputeError(f"cannot load {name}: {error}") from None
    except Exception as error:  # whatever zip, JSON or a model's own checks raise
        detail = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ImputeError(f"cannot load {name}: it is damaged ({detail}): copy or save it again") from error
    origins[fitted] = name
    imputer.fitted_ = fitted
    return imputer


def _rebuild(description: dict[str, Any], decoder: Decoder) -> Imputer:
    def decode(node: Any) -> Any:
        if isinstance(node, dict) and "method" in node:
            return _rebuild(node, decoder)
        return [decode(item) for item in node] if isinstance(node, list) else decoder.decode(node)

    if description["method"] not in methods():
        raise unknown_part(f"a method {description['method']!r}")
    method = methods()[description["method"]]
    imputer = method()
    for name, node in description["options"].items():
        if name not in method.options():
            raise unknown_part(f"an option {name!r}")
        value, default = decode(node), method.options()[name].default
        # JSON has only lists.
        setattr(imputer, name, default if isinstance(value, list) and tuple(value) == default else value)
    imputer.check_options()
    return imputer


def _check_learners(imputer: Imputer) -> None:
    """Options count too, since a loaded imputer can be fitted again."""
    for name, declared in imputer.options().items():
        value = getattr(imputer, name)
        for item in value if isinstance(value, list | tuple) else [] if value is None else [value]:
            if declared.role == "scheme":
                _check_learners(item if isinstance(item, Imputer) else parse_scheme(item, methods()))
            elif declared.role in ("learner", "search"):
                check_allowed(item)
