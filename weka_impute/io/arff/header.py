"""The declarations above `@data`: read, and written again in the file's own words wherever they hold."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from weka_impute.common import limits
from weka_impute.errors import ImputeError
from weka_impute.io.arff.numbers import plain_number
from weka_impute.io.arff.words import WORD, InvalidLine, quote, quote_name, unquote
from weka_impute.io.dates import check_pattern
from weka_impute.table import Attribute, Kind

DEFAULT_DATE_FORMAT = "yyyy-MM-dd'T'HH:mm:ss"

_LINE = re.compile(rb"([^\r\n]*)(\r\n|\r|\n|\Z)")
_DECLARATION = re.compile(rb"[\r\n][ \t]*+@attribute[ \t]", re.IGNORECASE)
_NUMERIC = re.compile(r"(numeric|real|integer)([\[(].*)?", re.IGNORECASE)
_KEEL_LINES = ("@inputs", "@input", "@outputs", "@output")
_KEEL_OUTPUTS = re.compile(r"\s*(?:%\s*)?@outputs?\s+(.+)", re.IGNORECASE)  # a comment once it is written
_MEKA_TARGETS = re.compile(r":(?:(?:(?!weka\.).)*\s)?-C\s+(-?[0-9]{1,9})\b")  # and not a filter's option
_EMPTY_LABEL = re.compile(r"[{,]\s*,|,\s*}")
_TYPES = "numeric, integer, real, string, date, relational or a list of labels such as {a,b}"


class Unfinished(InvalidLine):
    """The text ends inside the header."""


@dataclass(frozen=True)
class Wording:
    """How the file put one declaration."""

    above: tuple[str, ...] = ()  # comments and blank lines
    lines: tuple[str, ...] = ()  # empty if other programs would refuse or misread them
    remark: str = ""  # the comment at the end of the line


@dataclass(frozen=True)
class Header:
    relation: str
    attributes: tuple[Attribute, ...]
    relation_wording: Wording
    wordings: tuple[Wording, ...]
    data_wording: Wording
    newline: str
    end: int  # where the rows begin


@dataclass(frozen=True)
class _Line:
    start: int
    end: int
    newline: str
    words: list[str]
    wording: Wording

    @property
    def keyword(self) -> str:
        return self.words[0].lower()

    def invalid(self, cause: str) -> InvalidLine:
        return InvalidLine(self.start, cause)


def read_header(data: bytes, name: str = "the file") -> Header:
    if data.count(b"@") > limits.COLUMNS:  # counting is much quicker than reading
        declarations = islice(_DECLARATION.finditer(data), limits.COLUMNS + 1)
        limits.check_columns(sum(1 for _ in declarations), name)
    lines = _lines(data)
    first = next(lines)
    if first.keyword != "@relation":
        raise first.invalid(f"an ARFF file starts with '@relation NAME', not with {first.words[0][:40]!r}")
    if len(first.words) == 1:
        raise first.invalid("@relation has no name; add one")
    attributes, wordings, last = _attributes(lines, "@data")
    relation = " ".join(map(unquote, first.words[1:]))
    attributes = _with_outputs(attributes, relation, (*wordings, last.wording))
    wording = first.wording if len(first.words) == 2 else replace(first.wording, lines=())
    if len(last.words) > 1:  # WEKA takes the rest of the line as the first row
        end = last.start + data[last.start : last.end].lower().index(b"@data") + len("@data")
        return Header(
            relation, attributes, wording, wordings, Wording(last.wording.above), first.newline, end
        )
    return Header(relation, attributes, wording, wordings, last.wording, first.newline, last.end)


def _with_outputs(
    attributes: tuple[Attribute, ...], relation: str, wordings: tuple[Wording, ...]
) -> tuple[Attribute, ...]:
    """Mark the targets that KEEL lists, or that MEKA counts from the start or, if negative, from the end."""
    lists = [
        found[1] for wording in wordings for line in wording.above if (found := _KEEL_OUTPUTS.match(line))
    ]
    names = {unquote(word) for text in lists for word in WORD.findall(text)}
    if (meka := _MEKA_TARGETS.search(relation)) and abs(count := int(meka[1])) < len(attributes):
        names |= {a.name for a in (attributes[:count] if count >= 0 else attributes[count:])}
    return tuple(replace(a, output=True) if a.name in names else a for a in attributes)


def _lines(data: bytes) -> Iterator[_Line]:
    """The lines that declare something. Asking for one past the end is an error."""
    above: list[str] = []
    for match in _LINE.finditer(data):
        text = match[1].decode()
        if len(text) > limits.LABELS and text.count(",") >= limits.LABELS:
            raise InvalidLine(match.start(), f"the line declares {limits.TOO_MANY_LABELS}")
        words = WORD.findall(text)
        remark = words.pop() if words and words[-1].startswith("%") else ""
        if not words:
            above.append(text)
        elif words[0].lower() in _KEEL_LINES:
            above.append(f"% {text}")  # WEKA refuses them
        else:
            yield _Line(*match.span(), match[2].decode(), words, Wording(tuple(above), (text,), remark))
            above = []
    if not data.strip():
        raise Unfinished(0, "the file is empty")
    raise Unfinished(len(data.rstrip()), "the file ends before its @data line; check that it is complete")


def _attributes(
    lines: Iterator[_Line], until: str, depth: int = 0
) -> tuple[tuple[Attribute, ...], tuple[Wording, ...], _Line]:
    found: dict[str, Attribute] = {}
    wordings = []
    while (line := next(lines)).keyword != until:
        if line.keyword != "@attribute":
            raise line.invalid(
                f"expected @attribute or {until}, not {line.words[0][:40]!r}; add the missing keyword, "
                "or start the line with % if it is a comment"
            )
        attribute, wording = _attribute(line, lines, depth)
        if attribute.name in found:
            raise line.invalid(f"the attribute name {attribute.name!r} is used twice; rename one of the two")
        found[attribute.name] = attribute
        wordings.append(wording)
    if not found:
        raise line.invalid(f"no attribute is declared; add a line '@attribute NAME TYPE' above {until}")
    return tuple(found.values()), tuple(wordings), line


def _attribute(line: _Line, lines: Iterator[_Line], depth: int) -> tuple[Attribute, Wording]:
    if len(line.words) < 3 or line.words[1] in ("{", "}"):
        raise line.invalid(f"write '@attribute NAME TYPE', where TYPE is {_TYPES}")
    name, kind, rest = unquote(line.words[1]), line.words[2].lower(), line.words[3:]
    wording, text = line.wording, line.wording.lines[0]
    portable = "\\" not in line.words[1]
    if kind == "{":
        attribute = Attribute(name, Kind.NOMINAL, _labels(line, name))
        rest = rest[len(attribute.labels) + 1 :]
        portable &= not _EMPTY_LABEL.search(text)
    elif numeric := _NUMERIC.fullmatch(kind):
        attribute = Attribute(name, integer=numeric[1] == "integer")
        if numeric[2]:  # KEEL's `real[0,1]`, which WEKA reads only with a blank before the range
            at = list(WORD.finditer(text))[2].start() + len(numeric[1])
            wording = replace(wording, lines=(f"{text[:at]} {text[at:]}",))
    elif kind in ("string", "unknown"):  # openSMILE's type for a class that has no values yet
        attribute = Attribute(name, Kind.STRING)
        portable &= kind == "string"
    elif kind == "date":
        attribute = Attribute(name, Kind.DATE, date_format=_date_format(line, rest))
        rest = rest[rest[:1] != ["{"] :]
    elif kind == "relational":
        if depth == limits.NESTING:
            raise line.invalid(f"relational attributes are {limits.TOO_DEEP}")
        children, inner, end = _attributes(lines, "@end", depth + 1)
        if [unquote(word).lower() for word in end.words[1:]] != [name.lower()]:
            raise end.invalid(f"the relational attribute {name!r} must end with '@end {line.words[1]}'")
        attribute = Attribute(name, Kind.RELATIONAL, children=children)
        nested = [text for part in (*inner, end.wording) for text in (*part.above, *part.lines)]
        wording = replace(wording, lines=(text, *nested))
        portable &= all(part.lines for part in inner)
    else:
        raise line.invalid(
            f"{line.words[2]!r} is not a type; use {_TYPES}, and put a name with blanks in quotes"
        )
    return replace(attribute, weight=_weight(line, rest)), wording if portable else replace(wording, lines=())


def _labels(line: _Line, name: str) -> tuple[str, ...]:
    words = line.words[3:]
    if "}" not in words or "{" in words[: words.index("}")]:
        raise line.invalid(
            f"the labels of {name!r} have no closing }}; keep them on one line, "
            "and put a label with %, a brace or an apostrophe in double quotes"
        )
    labels = tuple(map(unquote, words[: words.index("}")]))
    if len(set(labels)) < len(labels):
        label = Counter(labels).most_common(1)[0][0]
        raise line.invalid(
            f"{name!r} declares the label {label!r} twice; remove one, and put labels with blanks in quotes"
        )
    return labels


def _date_format(line: _Line, rest: list[str]) -> str:
    words = rest[: rest.index("{")] if "{" in rest else rest
    if len(words) > 1:
        raise line.invalid("a date format with blanks, commas or apostrophes must be in double quotes")
    pattern = unquote(words[0]) if words else DEFAULT_DATE_FORMAT
    try:
        check_pattern(pattern)
    except ImputeError as error:
        raise line.invalid(str(error)) from None
    return pattern


def _weight(line: _Line, rest: list[str]) -> float:
    """WEKA looks for it only straight after the type, and ignores the rest of the line."""
    if rest[:1] != ["{"]:
        return 1.0
    if rest[2:3] != ["}"] or not math.isfinite(weight := float(plain_number(unquote(rest[1])) or "nan")):
        raise line.invalid(
            "braces after the type hold the attribute's weight; write one number, such as {0.5}"
        )
    return weight


def header_lines(relation: str, attributes: tuple[Attribute, ...], old: Header | None) -> Iterator[str]:
    declaration = [f"@relation {quote_name(relation)}"]
    if old is None:
        yield from (*declaration, "")
        yield from (line for attribute in attributes for line in _declare(attribute))
        yield from ("", "@data")
        return
    yield from _reword(old.relation_wording, old.relation == relation, declaration)
    known = {a.name: (a, wording) for a, wording in zip(old.attributes, old.wordings, strict=True)}
    for attribute in attributes:
        was, wording = known.get(attribute.name, (attribute, Wording()))
        yield from _reword(wording, _declare(was) == (lines := _declare(attribute)), lines)
    yield from _reword(old.data_wording, True, ["@data"])


def _reword(wording: Wording, holds: bool, lines: list[str]) -> tuple[str, ...]:
    if holds and wording.lines:
        return (*wording.above, *wording.lines)
    return (*wording.above, f"{lines[0]} {wording.remark}".rstrip(" "), *lines[1:])


def _declare(attribute: Attribute) -> list[str]:
    name = quote_name(attribute.name)
    kind = "integer" if attribute.integer and attribute.kind is Kind.NUMERIC else str(attribute.kind)
    if attribute.is_nominal:
        kind = "{" + ",".join(map(quote, attribute.labels)) + "}"
    elif attribute.kind is Kind.DATE and attribute.date_format:
        kind += f" {quote_name(attribute.date_format)}"
    weight = "" if attribute.weight == 1 else f" {{{float(attribute.weight)!r}}}"
    lines = [f"@attribute {name} {kind}{weight}"]
    if attribute.kind is Kind.RELATIONAL:
        lines += [f"  {line}" for child in attribute.children for line in _declare(child)]
        lines.append(f"@end {name}")
    return lines
