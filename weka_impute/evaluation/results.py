"""Results as plain data, which also come as readable text, CSV, JSON and pandas frames."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any

from weka_impute.errors import ImputeError
from weka_impute.evaluation.sheets import Sheet, wrapped


@dataclass(frozen=True, repr=False)
class Result:
    """What `describe`, `score`, `compare` and `rank` return. Printing one gives its readable form."""

    def findings(self) -> list[str]:
        """The outcome in a few sentences."""
        raise NotImplementedError

    def sheets(self) -> dict[str, Sheet]:
        """The tables by name, the main one first."""
        raise NotImplementedError

    def sheet(self, table: str | None = None) -> Sheet:
        sheets = self.sheets()
        if table is not None and table not in sheets:
            raise ImputeError(f"there is no table {table!r}: choose one of {', '.join(sheets)}")
        return sheets[table or next(iter(sheets))]

    def to_dict(self) -> dict[str, Any]:
        """Every field, as dicts, lists, text and numbers. A number that is not finite is None."""
        return _plain(asdict(self))

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"

    def to_csv(self, table: str | None = None) -> str:
        """The text of one table, by default the main one."""
        return self.sheet(table).csv()

    def to_frame(self, table: str | None = None) -> Any:
        """One table, by default the main one, as a pandas frame."""
        import pandas as pd

        sheet = self.sheet(table)
        return pd.DataFrame(list(sheet.rows), columns=list(sheet.headers))

    def __repr__(self) -> str:
        findings = "\n".join(line for finding in self.findings() for line in wrapped(finding))
        tables = (sheet.text() for sheet in self.sheets().values() if sheet.rows and sheet.most)
        return "\n\n".join([findings, *tables])


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
