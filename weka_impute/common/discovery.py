"""Finds the methods of a package, so that adding one means adding one file."""

import pkgutil
from importlib import import_module
from typing import TypeVar

Scheme = TypeVar("Scheme")


def discover(package: str, base: type[Scheme]) -> dict[str, type[Scheme]]:
    """Every subclass of `base` in the package's modules that has a `name` of its own, by that name."""
    modules = pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
    found = {
        vars(member)["name"]: member
        for module in modules
        for member in vars(import_module(module.name)).values()
        if isinstance(member, type) and issubclass(member, base) and "name" in vars(member)
    }
    return dict(sorted(found.items()))
