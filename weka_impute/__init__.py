"""Fill missing values in mixed tables.

Start with `AutoImputer().fit_transform(frame)`. `describe` shows a table's gaps, `compare` ranks methods on
it, and `draw` with `pool` gives intervals. `read` and `write` handle files.
"""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

__version__ = "0.2.0"

# The stub lists the public names. They load on first use, so that importing the package is free.
_STUB = Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8")
_HOMES = {name: home for home, name in re.findall(r"^from (\S+) import \(?\s*(\w+)", _STUB, re.MULTILINE)}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
