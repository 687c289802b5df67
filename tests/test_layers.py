"""Imports run one way: a part of the package uses only those that come before it here."""

import ast

from tests.support import ROOT

PACKAGE = ROOT / "weka_impute"
LAYERS = (
    *("errors", "stored", "table", "options", "common", "learners", "bridge", "io", "saving", "core"),
    *("algorithms", "neural", "imputers", "injectors", "loading", "evaluation"),
    *("studies", "explorer", "__init__", "cli", "__main__"),
)


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("weka_impute"):
            _, *inside = node.module.split(".")
            names = (name.name for name in node.names if name.name != "__version__")
            yield from inside[:1] or (name if name in LAYERS else "__init__" for name in names)


def test_no_part_imports_a_later_one():
    upwards = [
        (str(path.relative_to(PACKAGE)), part)
        for path in PACKAGE.rglob("*.py")
        for part in imported_parts(path)
        if LAYERS.index(part) > LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
    ]
    assert upwards == []
