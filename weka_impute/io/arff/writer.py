"""A Table to ARFF text."""

from typing import BinaryIO

from weka_impute.io.arff.quoting import quote
from weka_impute.table import Table


def write_table(table: Table, stream: BinaryIO, *, decimals: int | None = None) -> None:
    lines = [f"@relation {quote(table.relation)}"]
    for a in table.attributes:
        kind = "{" + ",".join(map(quote, a.labels)) + "}" if a.is_nominal else a.kind
        lines.append(f"@attribute {quote(a.name)} {kind}")
    lines.append("@data")
    for row in table.cells.tolist():
        pairs = zip(row, table.attributes, strict=True)
        lines.append(
            ",".join(
                "?" if v != v else repr(v) if a.is_quantity else quote(a.labels[int(v)]) for v, a in pairs
            )
        )
    stream.write("\n".join([*lines, ""]).encode())
