"""Writes the header: in the source's own words wherever they still hold."""

from collections.abc import Iterator

from weka_impute.io.arff.header import Header, Wording
from weka_impute.io.arff.quoting import quote, quote_name
from weka_impute.table import Attribute, Kind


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
