"""ARFF text to a Table."""

from dataclasses import replace

import numpy as np

from weka_impute.io.arff.header import read_header
from weka_impute.io.arff.quoting import WORD, unquote
from weka_impute.table import Kind, Table


def read_table(data: bytes, name: str) -> Table:
    header = read_header(data)
    codes = [{label: code for code, label in enumerate(a.labels)} for a in header.attributes]
    rows = []
    for line in data[header.end :].decode().splitlines():
        if words := [word for word in WORD.findall(line) if word[0] != "%"]:
            rows.append(
                [
                    np.nan
                    if word == "?"
                    else float(unquote(word))
                    if a.kind is Kind.NUMERIC
                    else known.setdefault(unquote(word), len(known))
                    for word, a, known in zip(words, header.attributes, codes, strict=True)
                ]
            )
    attributes = tuple(replace(a, labels=tuple(k)) for a, k in zip(header.attributes, codes, strict=True))
    return Table(np.array(rows).reshape(-1, len(codes)), attributes, relation=header.relation)
