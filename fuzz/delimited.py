"""CSV and TSV: read, write and read back. `python -m fuzz.delimited -max_total_time=180`"""

import atheris

with atheris.instrument_imports(include=["weka_impute"]):
    from fuzz.harness import fuzz
    from fuzz.tables import check_round_trips
    from weka_impute.io import delimited
    from weka_impute.io.read_options import ReadOptions

SEEDS = [
    'x,c\n1.5e3,a\n,"b ""c"""\n-2,?\n',
    "x;d;e\r\n1,5;31.01.2020;é\r\n;;\r\n1.002,5;01.02.2020;b\r\n",
    "# note\nt\tp\tm\n2020-01-01T10:00:00+01:00\t5%\t$1,000.5\n\t?\t$2\n2020-01-03T10:00:00Z\t7%\t$3\n",
    "\ufeffid,b,t\n007,true,10:30\n008,,\n,false,11:45",
]


def target(data):
    table = delimited.read_table(data, "t.csv", ReadOptions())
    layout, fields = table.source.layout, table.source.layout.grid.fields
    # A fill may change what the encoding, separator and header of a tiny file seem to be.
    header_line = fields.line_number(layout.header[0]) if layout.header else 0
    settled = {
        "encoding": table.source.storage.codec,
        "separator": fields.separator,
        "header_line": header_line,
    }
    check_round_trips(table, delimited, "t.csv", **settled)


if __name__ == "__main__":
    fuzz("delimited", target, [seed.encode() for seed in SEEDS], "-max_len=200")
