"""The public names are listed where editors see them, and the commands need no others."""

import ast

import pytest

import weka_impute
from tests.support import ROOT
from weka_impute.injectors import injectors

# Beside the top level: the modules that the manual names, and helpers that know nothing of imputation.
PUBLIC = (
    "options",
    "injectors",
    "studies.irssi",
    "studies.mlp",
    "explorer.installing",
)
HELPERS = ("cli", "common", "errors", "io.atomic")
COMMANDS = sorted((ROOT / "weka_impute" / "cli").glob("*.py"))


def private_imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            for name in node.names:
                package, _, inside = f"{module}.{name.name}".removeprefix("None.").partition(".")
                public = inside in ("", "__version__", *weka_impute.__all__, *PUBLIC)
                public |= inside.rpartition(".")[0] in PUBLIC or inside.startswith(HELPERS)
                if package == "weka_impute" and not public:
                    yield inside


@pytest.mark.parametrize("path", COMMANDS, ids=lambda path: path.stem)
def test_a_command_imports_only_public_names(path):
    assert list(private_imports(path.read_text(encoding="utf-8"))) == []


def test_a_private_import_is_noticed():
    source = (
        "import weka_impute.io\nfrom weka_impute import core, read\nfrom weka_impute.io.files import read"
    )
    assert list(private_imports(source)) == ["io", "core", "io.files.read"]


def test_every_listed_name_loads():
    assert [name for name in weka_impute.__all__ if getattr(weka_impute, name).__name__ != name] == []


def test_every_method_is_listed():
    schemes = (*weka_impute.methods().values(), *injectors().values())
    assert [scheme for scheme in schemes if scheme.__name__ not in weka_impute.__all__] == []
