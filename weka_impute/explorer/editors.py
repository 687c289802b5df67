"""Writes the Java class by which WEKA's object editor shows a method, from its option declarations."""

import inspect
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from weka_impute.explorer.catalog import Scheme, editable
from weka_impute.options import Option

PACKAGE = "weka.impute"
_WEKA_TYPES = {
    "learner": "weka.classifiers.Classifier",
    "search": "weka.core.neighboursearch.NearestNeighbourSearch",
}
_BOXES = {"int": "Integer", "long": "Long", "double": "Double"}
_INT_LIMIT = 2**31

_CLASS = """\
// Generated from the option declarations of {origin}. Do not edit.
package {package};

import weka.core.OptionMetadata;
import weka.core.SelectedTag;
import {root}.Setting;

public class {name} extends {root}.{family} {{
  private static final long serialVersionUID = 1L;
{fields}
  @Override
  protected String[] names() {{
    return new String[] {{{names}}};
  }}

  @Override
  protected Setting[] settings() {{
    return new Setting[] {{{constants}}};
  }}

  @Override
  public String globalInfo() {{
    return {about};
  }}
}}
"""
_FIELD = """
  private static final String {constant}_TIP = {tip};
  private static final Setting {constant} = new Setting({flag}, {item}.class, {repeatable},
      {constant}_TIP, {synopsis}, new String[] {{{defaults}}}, new String[] {{{choices}}});

  @OptionMetadata(displayName = "{name}", description = {constant}_TIP, displayOrder = {order})
  public {type} get{title}() {{
    return {getter};
  }}

  public void set{title}({type} value) {{
    {setter};
  }}

  public String {name}TipText() {{
    return {constant}_TIP;
  }}
"""


@dataclass(frozen=True)
class _Field:
    """How an option is edited. In the Java code, `$` stands for its Setting."""

    type: str
    item: str  # the class of one value
    getter: str
    setter: str
    hint: str = ""  # what the tool tip must add


def package_of(family: str) -> str:
    return f"{PACKAGE}.{family.lower()}s"


def class_name(family: str, scheme: type[Scheme]) -> str:
    return scheme.__name__.removesuffix(family)


def editor_source(family: str, scheme: type[Scheme]) -> str:
    options = editable(scheme)
    name = class_name(family, scheme)
    return _CLASS.format(
        origin=scheme.__name__,
        root=PACKAGE,
        package=package_of(family),
        family=family,
        name=name,
        fields="".join(_field_source(family, options, declared) for declared in options),
        names=_literals([scheme.name, name, *filter(None, [scheme.weka_scheme])]),
        constants=", ".join(declared.name.upper() for declared in options),
        about=json.dumps(_in_editor_terms(_about(scheme), options)),
    )


def _field_source(family: str, options: list[Option], declared: Option) -> str:
    nested = f"{PACKAGE}.{family}" if declared.role == "scheme" else _WEKA_TYPES.get(declared.role)
    field = _object_field(declared, nested) if nested else _plain_field(declared)
    name, constant = _property_name(declared), declared.name.upper()
    return _FIELD.format(
        constant=constant,
        name=name,
        title=name[0].upper() + name[1:],
        order=options.index(declared),
        tip=json.dumps(f"{_in_editor_terms(declared.help, options)} {field.hint}".strip()),
        flag=json.dumps(declared.weka),
        synopsis=json.dumps(_synopsis(declared)),
        item=field.item,
        repeatable=json.dumps(declared.repeatable),
        defaults=_literals(_default_words(declared)),
        choices=_literals(declared.choices),
        type=field.type,
        getter=field.getter.replace("$", constant),
        setter=field.setter.replace("$", constant),
    )


def _object_field(declared: Option, nested: str) -> _Field:
    """WEKA's own chooser, or its list of them."""
    if declared.repeatable:
        return _Field(
            f"{nested}[]", nested, f"objects($).toArray(new {nested}[0])", "put($, (Object[]) value)"
        )
    return _Field(nested, nested, f"({nested}) objects($).get(0)", "put($, value)")


def _plain_field(declared: Option) -> _Field:
    if declared.type is bool:
        getter = "values($).isEmpty()" if declared.default else "!values($).isEmpty()"
        return _Field("boolean", "Boolean", getter, f"toggle($, {'!' * declared.default}value)")
    if declared.repeatable and declared.type is str and not declared.choices:
        hint = 'In the editor, with blanks between them and "double quotes" around one that has blanks.'
        return _Field("String", "String", "wordList($)", "putWordList($, value)", hint)
    if declared.repeatable:
        hint = f"In the editor, a list with commas; each is {declared.legal_values}."
        item = {int: "Long", float: "Double", str: "String"}[declared.type]
        return _Field("String", item, "commaList($)", "putCommaList($, value)", hint)
    if declared.choices:
        return _Field("SelectedTag", "String", "choice($)", "putChoice($, value)")
    if declared.type is not str:
        return _number_field(declared)
    hint = "A range such as first-3,5,last, or names." if declared.role == "columns" else ""
    return _Field("String", "String", "word($)", "put($, value)", hint)


def _number_field(declared: Option) -> _Field:
    wide = any(abs(bound or 0) >= _INT_LIMIT for bound in (declared.minimum, declared.maximum))
    kind = "double" if declared.type is float else "long" if wide else "int"
    hints = [f"It is {declared.legal_values}."] if declared.minimum is not None and not wide else []
    if declared.default is None:
        if declared.minimum is not None and declared.minimum <= -1:
            raise TypeError(f"{declared.name} may be none or -1, which a field of WEKA's cannot tell apart")
        hints.append("With -1 it is left to the method.")
    box = _BOXES[kind]
    return _Field(kind, box, f"{box}.parse{kind.title()}(word($))", 'put($, "" + value)', " ".join(hints))


def _property_name(declared: Option) -> str:
    """As WEKA names such things: numNeighbors for n_neighbors."""
    first, *others = {"random_state": "seed"}.get(declared.name, declared.name).split("_")
    return ("num" if first == "n" else first) + "".join(map(str.title, others))


def _default_words(declared: Option) -> list[str]:
    if declared.type is bool or declared.default is None:
        return []
    return [str(value) for value in (declared.default if declared.repeatable else [declared.default])]


def _synopsis(declared: Option) -> str:
    if declared.type is bool:
        return declared.weka
    plain = "|".join(declared.choices) or ("text" if declared.type is str else "num")
    return f"{declared.weka} <{plain if declared.role == 'value' else declared.role}>"


def _about(scheme: type[Scheme]) -> str:
    """The docstring, which cites the paper, without its example and with a line to a paragraph or step."""
    text = (inspect.getdoc(scheme) or "").partition(">>>")[0].strip()
    # The editor shows the text up to the first full stop.
    return re.sub(r"(?<!\n)\n(?!\n|\d+\. |- ) *", " ", text).replace("et al.", "et al")


def _in_editor_terms(text: str, options: list[Option]) -> str:
    for declared in options:
        if "_" in declared.name:
            text = re.sub(rf"\b{declared.name}\b", _property_name(declared), text)
    return text.replace("`", "")


def _literals(words: Iterable[str]) -> str:
    return ", ".join(map(json.dumps, words))
