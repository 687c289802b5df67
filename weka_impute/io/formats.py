"""Which format a file has, by its ending and its first bytes."""

import codecs
import os
import re
from pathlib import Path

from weka_impute.errors import ImputeError

FORMATS = ("arff", "csv", "tsv", "jsonl", "parquet", "xlsx", "dta", "sav")
TEXT_FORMATS = FORMATS[:4]
DELIMITED = ("csv", "tsv")

_ALSO = {"tab": "tsv", "ndjson": "jsonl", "xlsm": "xlsx"}
_OTHER_ENDINGS = re.compile("xlsb?|ods|json|xml|xrff|feather|sas7bdat|rds|rdata|zip|bz2|xz|zst")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CONTROL_CODES = {*range(9), *range(14, 32)}
_BINARY = {
    "parquet": rb"PAR1[\x00-\x08\x0e-\x1f]",  # and not a column that is named PAR1
    "xlsx": rb"PK\x03\x04(?s:.*?)xl/work(?:book|sheets/\w+)\.xml",
    "dta": rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\x00",
    "sav": rb"\$FL[23]@\(#\)",
}
_TEXT = {
    "arff": rb"(?i)(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\s",
    "jsonl": rb'\s*\{ *"[^\r\n]*\}\s*?(?:[\r\n]|$)',
}
_EXPORT, _AS_CSV, _UNPACK = "export the table as CSV", "give the table as CSV", "unpack it"
_OTHERS = {
    rb"\xd0\xcf\x11\xe0": (
        "an old or password-protected Excel workbook",
        "save it as a plain .xlsx or as CSV",
    ),
    rb"PK\x03\x04(?s:.{26})mimetype": ("an OpenDocument file", "save it as .xlsx or as CSV"),
    rb"PK\x03\x04(?s:.*?)xl/workbook\.bin": ("a binary Excel workbook", "save it as .xlsx or as CSV"),
    rb"PK\x03\x04(?s:.*?)(?:word|ppt)/": ("a Word or PowerPoint document", _AS_CSV),
    rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a": ("an archive", _UNPACK),
    rb"BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": ("packed with bzip2, xz or zstd", _UNPACK),
    rb"RD[XA][23]\n|X\n\0\0\0": ("an R data file", "write the table with write.csv"),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": ("a SAS data set", _EXPORT),
    rb"ARROW1\0|FEA1\0": ("an Arrow or Feather file", "save it as Parquet"),
    rb"SQLite format 3\0": ("an SQLite database", _EXPORT),
    rb"\x89HDF|MATLAB \d\.\d MAT": ("an HDF5 or MATLAB file", _EXPORT),
    rb"\x93NUMPY|\x80[\x02-\x05]": (
        "a NumPy array or a Python pickle",
        "load it in Python, and fill it there",
    ),
    rb"%PDF-|\x89PNG|\xff\xd8\xff": ("a PDF or a picture", _AS_CSV),
    rb"ORC[\0-\x1f](?s:.{0,99})\0|Obj\x01": ("an ORC or Avro file", "save it as Parquet"),
    rb"(?s:.{40})?ASCII SPSS PORT FILE": ("a portable SPSS file", "save it as .sav"),
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table)\b": ("XML or HTML", _EXPORT),
    rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*(?:\[\s*["\d]|\{)|\{\s*"[^"]*"\s*:)': (
        "a JSON document",
        "write one object a line, as JSON lines",
    ),
}


def named_format(path: str | os.PathLike[str], format: str | None = None) -> str | None:
    if format is not None:
        if format.lower() not in FORMATS:
            raise ImputeError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
        return format.lower()
    return _ALSO.get(own := ending(path), own if own in FORMATS else None)


def output_format(path: str | os.PathLike[str], format: str | None = None) -> str | None:
    if format is None and _OTHER_ENDINGS.fullmatch(own := ending(path)):
        raise ImputeError(f"{path}: .{own} files cannot be written; use one of .{', .'.join(FORMATS)}")
    return named_format(path, format)


def input_format(head: bytes, name: str, named: str | None) -> str:
    """The first bytes overrule a wrong ending, except between ARFF and CSV."""
    if named == "xlsx" and head.startswith(b"PK"):
        return named
    for format, start in _BINARY.items():
        if re.match(start, head):
            return format
    text = head[: 1 << 20].translate(None, b"\0\xef\xbb\xbf\xfe\xff")  # as ASCII, whatever the encoding
    shown = next((format for format, start in _TEXT.items() if re.match(start, text)), None)
    if shown == "jsonl" or (shown and not named):
        return shown
    for start, (what, remedy) in _OTHERS.items():
        if re.match(start, head):
            raise ImputeError(f"{name} is {what}, which cannot be read: {remedy}")
    if not named and not head.startswith(_BYTE_ORDER_MARKS) and len(set(head[:4096]) & _CONTROL_CODES) > 9:
        raise ImputeError(f"{name} is a binary file of no known kind: {_AS_CSV}")
    return named or "csv"


def ending(path: str | os.PathLike[str]) -> str:
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix[1:]
