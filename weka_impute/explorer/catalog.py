"""What the WEKA package offers, and the stamp by which it and the worker know that they belong together."""

import hashlib
from dataclasses import replace

from weka_impute import __version__
from weka_impute.imputers import Imputer, methods
from weka_impute.injectors import Injector, injectors
from weka_impute.options import Option

Scheme = Imputer | Injector


def families() -> dict[str, dict[str, type[Scheme]]]:
    """The methods of each of the two filters, by the name of their Java base class."""
    return {"Imputer": dict(methods()), "Injector": dict(injectors())}


def editable(scheme: type[Scheme]) -> list[Option]:
    """A method's options in WEKA, its own first. The class is always WEKA's, so that it cannot leak."""
    shared = (Imputer if issubclass(scheme, Imputer) else Injector).options()
    offered = (declared for declared in scheme.options().values() if declared.name != "class_column")
    return sorted(offered, key=lambda declared: declared.name in shared)


def stamp() -> str:
    """The version, and a digest of the declarations that the editors are generated from."""
    declarations = [
        (family, name, [replace(declared, help="") for declared in editable(scheme)])
        for family, schemes in families().items()
        for name, scheme in schemes.items()
    ]
    return f"{__version__} (options {hashlib.sha256(repr(declarations).encode()).hexdigest()[:8]})"
