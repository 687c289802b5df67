"""Small tools that the ARFF tests share."""

import io

import numpy as np

from weka_impute.bridge.jvm import java_class
from weka_impute.io.arff import read_table, write_table
from weka_impute.io.read_options import ReadOptions

HEADER = "@relation r\n@attribute x numeric\n@attribute c {a,b}\n@data\n"


def parse(text, **options):
    return read_table(text if isinstance(text, bytes) else text.encode(), "t.arff", ReadOptions(**options))


def written(table, **settings):
    stream = io.BytesIO()
    write_table(table, stream, **settings)
    return stream.getvalue().decode()


def with_cell(table, row, column, value):
    cells = table.cells.copy()
    cells[row, column] = value
    return table.with_cells(cells)


def values_of(table):
    """Rows of numbers and texts, in which None is a gap."""
    return [
        [
            None if np.isnan(cell) else cell if a.is_quantity else a.labels[int(cell)]
            for a, cell in zip(table.attributes, row, strict=True)
        ]
        for row in table.cells.tolist()
    ]


def content_of(table):
    """Everything that `weka_content` gives. Nested rows are counted, not listed."""
    rows = values_of(table)
    for column, attribute in enumerate(table.attributes):
        for row in rows if attribute.children else ():
            row[column] = None if row[column] is None else len(row[column].splitlines())
    declared = [(a.name, a.kind, a.labels if a.is_nominal else (), a.weight) for a in table.attributes]
    return table.relation, declared, rows, table.row_weights.tolist()


def weka_content(text):
    data = java_class("weka.core.Instances")(java_class("java.io.StringReader")(text))
    attributes = [data.attribute(column) for column in range(data.numAttributes())]

    def declared(a):
        labels = tuple(str(a.value(code)) for code in range(a.numValues())) if a.isNominal() else ()
        return str(a.name()), str(java_class("weka.core.Attribute").typeToString(a)), labels, a.weight()

    declarations = [declared(a) for a in attributes]

    def value(column, cell):
        _, kind, labels, _ = declarations[column]
        if np.isnan(cell) or kind in ("numeric", "date"):
            return None if np.isnan(cell) else cell
        if kind == "relational":
            return attributes[column].relation(int(cell)).numInstances()
        return labels[int(cell)] if labels else str(attributes[column].value(int(cell)))

    rows = [[value(*cell) for cell in enumerate(np.array(row.toDoubleArray()).tolist())] for row in data]
    return str(data.relationName()), declarations, rows, [row.weight() for row in data]
