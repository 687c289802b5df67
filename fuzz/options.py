"""Option strings, the allow-list and column ranges. `python -m fuzz.options -max_total_time=180`"""

import re
from contextlib import suppress

import atheris

from weka_impute.common.columns import with_class

with atheris.instrument_imports(include=["weka_impute"]):
    from fuzz.harness import fuzz
    from tests.support import table_of
    from weka_impute.bridge.allow_list import ALLOWED, check_allowed
    from weka_impute.bridge.option_strings import split_options
    from weka_impute.common.columns import find_columns
    from weka_impute.core.schemes import parse_scheme
    from weka_impute.errors import ImputeError
    from weka_impute.imputers import methods
    from weka_impute.injectors import injectors

    FAMILIES = methods(), injectors()

TABLE = table_of(x=[1, None, 3, 4], c=["a", "b", None, "a"], last=[1, 2, 3, None], class_index=1)
QUICK = {"mean-mode", "constant", "null", "hot-deck", *injectors().keys() - {"regex"}}


def seeds():
    for family in FAMILIES:
        for name, scheme in family.items():
            for declared in scheme.options().values():
                value = "" if declared.type is bool else next(iter(declared.choices), "1")
                yield f"{name} {declared.weka} {value}"
    yield from ["first-2,x,last", 'Bagging -W trees.M5P -- -M 4.0 -K "PolyKernel -E \\"1\\""']


def allowed(text):
    check_allowed(text)
    for name in re.findall(r"[A-Za-z]\w*\.[A-Za-z][\w.]*", text.replace("\\", " ")):
        assert any(name.rpartition(".")[2] in known for known in ALLOWED) or name[0] in "eE", name


def columns(text):
    assert all(0 <= column < 3 for column in find_columns(text, TABLE.names))
    assert with_class(TABLE, text).class_index in (None, 0, 1, 2)


def quoted(text):
    assert split_options('"' + re.sub(r'([\\"])', r"\\\1", text) + '"') == [text]


def schemes(text):
    for family in FAMILIES:
        with suppress(ImputeError):
            scheme = parse_scheme(text, family)
            scheme.check_options()
            if scheme.name in QUICK:
                scheme.fit_transform(TABLE)


def target(data):
    for check in (allowed, columns, quoted, schemes):
        with suppress(ImputeError):
            check(data.decode(errors="surrogateescape"))


if __name__ == "__main__":
    fuzz("options", target, [seed.encode() for seed in seeds()], "-max_len=200")
