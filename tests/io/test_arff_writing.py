"""The output is the source with only its gaps replaced, and WEKA reads all of it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.io.arff_support import HEADER, content_of, parse, values_of, weka_content, with_cell, written
from weka_impute.errors import ImputeError
from weka_impute.io.arff import rows, writer
from weka_impute.table import Attribute, Kind, Table

SOURCE = """% Credits
@RELATION shop

@ATTRIBUTE id  INTEGER [0,inf) % the key
@ATTRIBUTE at  DATE "yyyy-MM-dd HH:mmXXX"
@ATTRIBUTE x   REAL {2}
@ATTRIBUTE c   {a, b} % kind
@DATA
% the first day
1234567890123456789, '2020-02-29 13:45+02:00', 1.50, a, {3} % odd
2, ?, ?, "b"
{0 3, 3 ?}
"""
QUICK = settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))


def with_column(table, attribute, values):
    cells = np.column_stack([table.cells, values])
    return replace(table, cells=cells, attributes=(*table.attributes, attribute))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_gaps_change(newline):
    text = SOURCE.replace("\n", newline)
    table = parse(text)
    assert written(table) == text
    filled = with_cell(table, [1, 1, 2], [1, 2, 3], [0, 1 / 3, 1])
    expected = text.replace("?, ?", "'1970-01-01 00:00Z', 0.3333333333333333").replace("3 ?", "3 b")
    assert written(filled) == expected
    assert written(filled, decimals=1) == expected.replace("0.3333333333333333", "0.3")


def test_a_cell_changed_in_place_is_written():
    table = parse(HEADER + "1,a\n")
    table.cells[0, 0] = 2
    assert written(table) == HEADER + "2,a\n"


def test_added_columns_and_labels_leave_the_rest_alone():
    table = with_column(parse(SOURCE), Attribute("flag", Kind.NOMINAL, "01"), [0, 1, 1])
    attributes = list(table.attributes)
    attributes[3] = replace(attributes[3], labels=("z", "a", "b"))
    table = replace(with_cell(table, slice(None), 3, [1, 2, 0]), attributes=attributes)
    expected = SOURCE.replace(
        "@ATTRIBUTE c   {a, b} % kind", "@attribute c {z,a,b} % kind\n@attribute flag {0,1}"
    )
    assert written(table) == expected.replace(" a, {3", " a,0, {3").replace('"b"', '"b",1').replace(
        "?}", "z,4 1}"
    )


def test_another_layout_keeps_digits_offsets_sparseness_and_weights():
    table = with_cell(parse(SOURCE), 1, 2, 1 / 3)
    text = written(replace(table, cells=table.cells[:, ::-1], attributes=table.attributes[::-1]), decimals=0)
    assert text.startswith("% Credits\n")
    assert text.endswith("a,1.5,'2020-02-29 13:45+02:00',1234567890123456789,{3}\nb,0,?,2\n{0 ?,3 3}\n")


def test_the_source_offers_the_digits_that_float64_lacks():
    source = parse(HEADER + "0.50000000000000000000,a\n9007199254740993,a\n").source
    numbers, texts = source.exact_text("x")
    assert (numbers.tolist(), texts, source.exact_text("c")) == ([1], ["9007199254740993"], None)


def test_what_weka_would_refuse_is_mended():
    text = "@relation my data\n@attribute x real[0,1]\n@inputs x\n@data\n<null>\n-inf\n"
    assert (
        written(parse(text))
        == "@relation 'my data'\n@attribute x real [0,1]\n% @inputs x\n@data\n?\n-Infinity\n"
    )


def test_a_fraction_put_into_an_integer_column_makes_it_numeric():
    text = HEADER.replace("numeric", "integer") + "1,a\n"
    assert written(with_cell(parse(text), 0, 0, 1.5)) == HEADER + "1.5,a\n"


@pytest.mark.parametrize(
    ("attribute", "cells"),
    [
        (Attribute("no labels", Kind.NOMINAL), [np.nan]),
        (Attribute("", Kind.NOMINAL, ("", "?")), [0, 1, np.nan]),
        (Attribute("no rows"), []),
        (Attribute("x"), [np.inf, -np.inf]),
        (Attribute("t", Kind.DATE), [1.5e12 + 7, -1e13]),
        (Attribute("t", Kind.DATE, date_format="dd.MM.yy"), [-86_400_000 * 20_000]),
        (Attribute("t", Kind.DATE, date_format="y-MM-dd"), [-86_400_000 * 712_000]),
        (Attribute("t", Kind.DATE, date_format="h 'o''clock' a"), [3_600_000]),
        (Attribute("bag", Kind.RELATIONAL, ("1\n2",), children=(Attribute("x"),)), [0]),
    ],
)
def test_weka_reads_awkward_columns(attribute, cells):
    table = Table(np.reshape(cells, (-1, 1)), (attribute,))
    assert weka_content(written(table)) == content_of(table) == content_of(parse(written(table)))


def test_a_table_that_arff_cannot_hold_is_refused():
    with pytest.raises(ImputeError, match="'x' twice as a column name"):
        written(Table(np.zeros((1, 2)), (Attribute("x"), Attribute("x"))))
    with pytest.raises(ImputeError, match="column 'c' holds 2"):
        written(with_cell(parse(HEADER + "1,a\n"), 0, 1, 2))


TEXT = st.text("ab1 ,'\"%{}\\?@\n\r\t\0é東\u2028", max_size=4)


@st.composite
def tables(draw):
    """A table, and other cells for it."""
    count, attributes, columns = draw(st.integers(0, 4)), [], []
    for name in draw(st.lists(TEXT, min_size=1, max_size=4, unique=True)):
        kind = draw(st.sampled_from([Kind.NUMERIC, Kind.NOMINAL, Kind.DATE, Kind.STRING]))
        labels, pattern, values = (), None, st.floats()
        if kind is Kind.DATE:
            pattern, values = "d MMM yyyy HH:mm:ss.SSS", st.integers(-(5 * 10**13), 10**14)
        elif kind is not Kind.NUMERIC:
            labels = draw(st.lists(TEXT, min_size=1, max_size=3, unique=True))
            values = st.integers(0, len(labels) - 1)
        attributes.append(
            Attribute(name, kind, labels, date_format=pattern, weight=draw(st.sampled_from([1, 0.5])))
        )
        cell = st.one_of(st.just(0), st.just(np.nan), values)
        columns.append(draw(st.lists(cell, min_size=2 * count, max_size=2 * count)))
    cells = np.array(columns, float).T
    weights = np.array(draw(st.lists(st.sampled_from([1.0, 0.1]), min_size=count, max_size=count)))
    return Table(cells[:count], attributes, weights, relation=draw(TEXT)), cells[count:]


@QUICK
@given(pair=tables(), sparse=st.booleans())
def test_any_table_and_any_change_to_it_survive_a_round_trip(pair, sparse, monkeypatch):
    monkeypatch.setattr(rows, "BLOCK_BYTES", 20)
    monkeypatch.setattr(writer, "BLOCK_CELLS", 6)
    table, other_cells = pair
    if sparse:
        table = replace(table, source=parse("@relation r\n@attribute other real\n@data\n{}\n").source)
    text = written(table)
    again = parse(text)
    assert content_of(again) == content_of(table) == weka_content(text)
    assert again.source.sparse.tolist() == [sparse] * len(table)
    changed = replace(table, cells=other_cells, source=again.source)
    changed = with_column(changed, Attribute("added"), np.arange(len(table)) % 2)
    assert values_of(parse(written(changed))) == values_of(changed) == weka_content(written(changed))[2]


def test_the_fill_of_a_named_gap_marker_is_rounded_too():
    table = parse(HEADER + "-999,a\n0.125,b\n", na_values=[-999])
    assert written(with_cell(table, 0, 0, 1 / 3), decimals=1) == HEADER + "0.3,a\n0.125,b\n"


def test_a_new_word_never_runs_into_its_neighbour():
    assert written(with_cell(parse(HEADER + "1'a'\n"), 0, 1, 1)) == HEADER + "1 b\n"


def test_a_change_of_type_keeps_every_digit():
    text = HEADER.replace("numeric", "string") + "1234567890123456789,a\n"
    assert written(parse(text, types={"x": "numeric"})) == HEADER + "1234567890123456789,a\n"


def test_a_column_of_many_strings_is_written_like_one_of_few():
    labels = tuple(f"it's {code}" for code in range(6000))
    table = Table(np.array([[5999], [3], [5999]]), (Attribute("s", Kind.STRING, labels),))
    assert values_of(parse(written(table))) == [["it's 5999"], ["it's 3"], ["it's 5999"]]
