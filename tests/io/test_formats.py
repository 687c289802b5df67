import io
import random
import zipfile

import pytest

from weka_impute import ImputeError, read


def zipped(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, "a,b")
    return content.getvalue()


KINDS = {
    "a Word or PowerPoint document": zipped("word/document.xml"),
    "a binary Excel workbook": zipped("xl/workbook.bin"),
    "an ORC or Avro file": b"Obj\x01\x04\x14avro.codec\0\x81",
    "a portable SPSS file": b"ASCII SPSS PORT FILE".ljust(40) * 5,
    "a binary file of no known kind": random.Random(0).randbytes(500),
}


@pytest.mark.parametrize("kind", KINDS)
def test_another_file_is_named_for_what_it_is(kind, tmp_path):
    (tmp_path / "data").write_bytes(KINDS[kind])
    with pytest.raises(ImputeError, match=f"data is {kind}"):
        read(tmp_path / "data")


def test_utf16_is_not_taken_for_a_binary_file(tmp_path):
    (tmp_path / "data").write_text("word,x\n" + "".join(map(chr, range(0x410, 0x420))) + ",1\n", "utf-16")
    assert read(tmp_path / "data").names == ("word", "x")
