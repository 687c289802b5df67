"""Tables to and from WEKA's Instances, a column or a matrix at a time."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from weka_impute.bridge.dates import date_formatter
from weka_impute.bridge.jvm import java_class, java_setup
from weka_impute.errors import ImputeError
from weka_impute.table import Attribute, Floats, Kind, Table

_KINDS = (Kind.NUMERIC, Kind.NOMINAL, Kind.STRING, Kind.DATE, Kind.RELATIONAL)  # by WEKA's type codes
_CROSSING = "cannot hand the table to WEKA"


@java_setup(_CROSSING)
def empty_instances(attributes: Sequence[Attribute], class_index: int | None) -> Any:
    """A header of nominal, numeric and date columns."""
    return _header("data", map(_attribute_to_learn_from, attributes), class_index)


@java_setup(_CROSSING)
def java_rows(cells: Floats, weights: Floats | None = None) -> list[Any]:
    """One DenseInstance for each row."""
    import jpype

    if not len(cells):
        return []
    dense = java_class("weka.core.DenseInstance")
    rows = jpype.JArray.of(np.ascontiguousarray(cells))
    return list(map(dense, [1.0] * len(cells) if weights is None else weights.tolist(), rows))


@java_setup(_CROSSING)
def with_rows(header: Any, rows: Sequence[Any]) -> Any:
    """New Instances with the header's columns and these rows."""
    instances = java_class("weka.core.Instances")(header, len(rows))
    instances.addAll(_java_list(rows, "weka.core.Instance"))
    return instances


def is_instances(data: Any) -> bool:
    """Whether `data` is python-weka-wrapper3's Instances."""
    wrapper = sys.modules.get("weka.core.dataset")
    return wrapper is not None and isinstance(data, wrapper.Instances)


def instances_to_table(data: Any) -> Table:
    instances = data.jobject
    attributes = tuple(_read_attribute(instances.attribute(i)) for i in range(instances.numAttributes()))
    cells = np.empty((instances.numInstances(), len(attributes)), order="F")
    for index in range(len(attributes)):
        cells[:, index] = instances.attributeToDoubleArray(index)
    weights = None
    if len(cells) and not (instances.allInstanceWeightsIdentical() and instances.get(0).weight() == 1):
        weights = np.array([row.weight() for row in instances], dtype=np.float64)
    class_index = int(instances.classIndex())
    relation = str(instances.relationName())
    return checked(Table(cells, attributes, weights, None if class_index < 0 else class_index, relation))


def checked(table: Table) -> Table:
    """Refuse what WEKA lets a program put into Instances, but what no table can mean."""
    for attribute, values in zip(table.attributes, table.cells.T, strict=True):
        if attribute.is_nominal and (stray := (values < 0) | (values >= len(attribute.labels))).any():
            raise ImputeError(
                f"row {stray.argmax() + 1} holds {values[stray][0]:g} in {attribute.name!r}, which is no "
                f"position among its {len(attribute.labels)} labels: make it one, or a missing value"
            )
    if table.weights is not None and (odd := ~np.isfinite(table.weights) | (table.weights < 0)).any():
        raise ImputeError(
            f"row {odd.argmax() + 1} weighs {table.weights[odd][0]}: give it a weight of 0 or more"
        )
    return table


@java_setup(_CROSSING)
def restore_instances(data: Any, before: Table, after: Table) -> Any:
    """New Instances with the cells of `after`; unchanged attributes and sparse rows stay what they were."""
    source = data.jobject
    kept = {attribute: index for index, attribute in enumerate(before.attributes)}
    attributes = (
        source.attribute(kept[a]).copy() if a in kept else _java_attribute(a) for a in after.attributes
    )
    class_index = None if before.class_index is None else after.names.index(before.names[before.class_index])
    sparse = java_class("weka.core.SparseInstance")
    rows = java_rows(after.cells, after.weights)
    rows = [
        sparse(row) if isinstance(old, sparse) else row
        for row, old in zip(rows, source.toArray(), strict=True)
    ]
    return type(data)(with_rows(_header(after.relation, attributes, class_index), rows))


def _header(relation: str, attributes: Iterable[Any], class_index: int | None) -> Any:
    header = java_class("weka.core.Instances")(
        relation, _java_list(list(attributes), "weka.core.Attribute"), 0
    )
    header.setClassIndex(-1 if class_index is None else int(class_index))
    return header


def _java_list(items: Sequence[Any], item_class: str) -> Any:
    return java_class("java.util.ArrayList")(
        java_class("java.util.Arrays").asList(java_class(item_class)[:](items))
    )


def _java_attribute(attribute: Attribute) -> Any:
    make = java_class("weka.core.Attribute")
    if attribute.is_nominal:
        made = make(attribute.name, _java_list(attribute.labels, "java.lang.String"))
    elif attribute.kind is Kind.DATE:
        made = make(attribute.name, attribute.date_format or "yyyy-MM-dd'T'HH:mm:ss")
    else:
        made = make(attribute.name)
    made.setWeight(attribute.weight)
    return made


def _attribute_to_learn_from(attribute: Attribute) -> Any:
    """A tree seeds itself from a row's text, which must not depend on the JVM's time zone or language."""
    made = _java_attribute(attribute)
    if attribute.kind is Kind.DATE:
        info = _field("weka.core.Attribute", "m_AttributeInfo").get(made)
        _field("weka.core.DateAttributeInfo", "m_DateFormat").set(info, date_formatter(made.getDateFormat()))
    return made


def _field(owner: str, name: str) -> Any:
    field = java_class(owner).class_.getDeclaredField(name)
    field.setAccessible(True)
    return field


def _read_attribute(attribute: Any) -> Attribute:
    kind = _KINDS[attribute.type()]
    positions = range(attribute.numValues())
    children: tuple[Attribute, ...] = ()
    if kind is Kind.RELATIONAL:
        labels = tuple("\n".join(map(str, attribute.relation(i))) for i in positions)
        children = tuple(map(_read_attribute, attribute.relation().enumerateAttributes().asIterator()))
    else:
        labels = tuple(str(attribute.value(i)) for i in positions)
    return Attribute(
        str(attribute.name()),
        kind,
        labels,
        date_format=str(attribute.getDateFormat()) if kind is Kind.DATE else None,
        weight=float(attribute.weight()),
        children=children,
    )
