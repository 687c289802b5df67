"""What the reader makes of good and bad ARFF text."""

import random

import numpy as np
import pytest

from tests.io.arff_support import HEADER, parse, values_of
from weka_impute.errors import ImputeError
from weka_impute.io.arff import numbers, reader, rows
from weka_impute.io.arff.header import InvalidLine
from weka_impute.io.arff.words import QUOTES, WORD, is_closed, split_words, unquote, unquote_all
from weka_impute.io.spans import Spans

CLEAN = HEADER + "1.5,a\n?,b\n"
DATED = "@relation r\n@attribute t date yyyy-MM-dd\n@data\n"
NESTED = "@relation r\n@attribute bag relational\n@attribute x real\n@end bag\n@data\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " % it's a remark\n\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " ,, "),
        CLEAN.rstrip(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("numeric", "REAL[0,2]").replace("@data", "@inputs x\n@DATA").replace("?", "<null>"),
        HEADER + "'15e-1',\"a\",\nNaN,'b'\n",
        HEADER + "{0 1.5d}\n{0 ?, 1 b}\n",
    ],
)
def test_every_spelling_of_a_table_gives_the_same_cells(text):
    assert values_of(parse(text)) == [[1.5, "a"], [None, "b"]]


def test_a_quoted_question_mark_is_a_label_and_lookalike_labels_differ():
    table = parse("@relation r\n@attribute c {'?',1,1.0,01,a,A}\n@data\n'?'\n?\n01\n1.0\nA\n")
    assert values_of(table) == [["?"], [None], ["01"], ["1.0"], ["A"]]


def test_rows_and_attributes_carry_their_weights():
    table = parse(HEADER.replace("numeric", "integer {0.5}") + "1,a,{2}\n{1 b} {0.25}\n{}\n")
    assert table.weights.tolist() == [2, 0.25, 1]
    assert (table.attributes[0].weight, table.attributes[0].integer) == (0.5, True)
    assert values_of(table) == [[1, "a"], [0, "b"], [0, "a"]]
    assert parse(CLEAN).weights is None


def test_named_gap_markers_and_encodings_apply():
    assert values_of(parse(HEADER + "NA,NA\n-9,b\n", na_values=["NA", -9])) == [[None, None], [None, "b"]]
    assert parse(CLEAN.replace("x", "ж").encode("koi8-r"), encoding="koi8-r").names[0] == "ж"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file is empty"),
        ("x,c\n1,a\n", "line 1: an ARFF file starts with '@relation"),
        (HEADER.removesuffix("@data\n"), "line 3: the file ends before its @data"),
        (HEADER.replace("x numeric", "body mass numeric"), "line 2: 'mass' is not a type.*in quotes"),
        (HEADER.replace("b}", "b"), "line 3: the labels of 'c' have no closing"),
        (HEADER.replace("numeric", "date 'Y-q'"), "line 2: 'Y-q' is not a Java date pattern"),
        (CLEAN + "1,5,a\n", "line 7: the row has 3 values, but the header declares 2; remove"),
        (CLEAN.replace("\n", "\r\n") + ",a\r\n", r"line 7: the row has 1 value.*write \?"),
        (CLEAN + "1_0,a\n", "line 7: '1_0' in column 'x' is not a number"),
        (CLEAN + "1,A\n", "line 7: 'A' in column 'c' is not a declared label; write 'a'"),
        (CLEAN + "1,'a\n", "line 7: a quote is not closed"),
        (CLEAN + "1,{a}\n", "line 7: "),
        (CLEAN + "1,a,{-1}\n", "line 7: the row's weight is '-1'"),
        (CLEAN + "{0 1\n", "line 7: write a sparse row as"),
        (CLEAN + "{2 1}\n", "line 7: '2' is no attribute's index"),
        (CLEAN + "{0 1,0 2}\n", "line 7: index 0 follows index 0"),
        (DATED + "2021-02-29\n", "line 4: '2021-02-29' in column 't' is not a date in the format"),
        (DATED + "'2021-02-28 13:00'\n", "line 4: .* is not a date"),
        (NESTED + "'1\\n2'\n'3\\nz'\n", "line 7: in the nested rows of 'bag', 'z' in column 'x'"),
    ],
)
def test_an_invalid_file_gets_its_line_cause_and_remedy(text, message):
    with pytest.raises(ImputeError, match=f"^t.arff, {message}"):
        parse(text)


def test_blocks_and_the_bulk_parser_change_neither_values_nor_line_numbers(monkeypatch):
    spellings = ["1", "-0", ".5", "+1e3", "?", "NaN", "-Infinity", "'2'", "0x1p3", "0.1234567890123456789"]
    lines = [f"{spellings[row % 10]},s{row % 7}\n" for row in range(60)]
    text = HEADER.replace("{a,b}", "string") + "".join(lines)
    whole = parse(text)
    monkeypatch.setattr(rows, "BLOCK_BYTES", 15)
    monkeypatch.setattr(reader, "MANY_BYTES", 0)
    assert (parse(text).cells.tobytes(), parse(text).attributes) == (whole.cells.tobytes(), whole.attributes)
    with pytest.raises(ImputeError, match=r"line 65: .nan\(1\)"):
        parse(text + "nan(1),s\n")


@pytest.mark.parametrize("alphabet", ["ab ,'", 'ab ,,""\\%', "aé ,\t'\"\\%{}"])
def test_bulk_splitting_finds_the_words_of_the_one_rule(alphabet):
    choose = random.Random(0)
    for _ in range(1000):
        lines = ["".join(choose.choices(alphabet, k=choose.randrange(9))) for _ in range(2)]
        words = [word for line in lines for word in WORD.findall(line) if word[0] != "%"]
        text = "\n".join([*lines, ""]).encode()
        if all(is_closed(word) for word in words if word.startswith(QUOTES)):
            assert split_words(text)[0].texts() == words
            assert unquote_all(split_words(text)[0]) == list(map(unquote, words))
        else:
            with pytest.raises(InvalidLine):
                split_words(text)


def test_a_text_stands_only_for_its_equals():
    choose = random.Random(0)
    texts = ["x" * choose.randrange(45) + "".join(choose.choices("ab\0", k=3)) for _ in range(5000)]
    groups = np.arange(5000) % 2
    chosen, which = Spans.of(texts).distinct(groups)
    assert [texts[at] for at in chosen[which]] == texts
    assert np.array_equal(groups[chosen[which]], groups)
    assert len(chosen) < 3000


def test_arrow_and_python_spell_and_read_numbers_alike():
    generator = np.random.default_rng(0)
    values = generator.normal(size=5000) * 10.0 ** generator.integers(-20, 20, 5000)
    values = np.concatenate([values, values.round(), values.round(2), [0.0, -0.0, 5e-324, 1e-4, 1e16]])
    words = numbers.format_many(values)
    assert words.texts() == numbers.format_few(values).texts()
    assert numbers.parse_many(words.compact()).tobytes() == values.tobytes()
