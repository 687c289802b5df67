"""WEKA's nearest-neighbour searches."""

import threading
from dataclasses import replace

import numpy as np

from weka_impute.bridge.instances import empty_instances, java_rows, with_rows
from weka_impute.bridge.jvm import java_errors
from weka_impute.bridge.spec import WekaSpec
from weka_impute.common.collector import collector_paused
from weka_impute.table import Attribute, Floats, Ints, Kind, Table

SEARCH = "weka.core.neighboursearch.NearestNeighbourSearch"


class NeighbourSearch:
    """A search among a table's rows, for use from any thread. Its distances leave the class out."""

    def __init__(self, spec: WekaSpec, table: Table, dates_count: bool) -> None:
        self._spec = spec
        # A search returns rows, not positions, so the class column is made to hold each row's position.
        self._tag = len(table.attributes) if table.class_index is None else table.class_index
        # WEKA's distances ignore dates, but not numbers.
        attributes = [
            replace(a, kind=Kind.NUMERIC) if dates_count and a.kind is Kind.DATE else a
            for a in table.attributes
        ]
        attributes[self._tag : self._tag + 1] = [Attribute(max(table.names, key=len) + " (row)")]
        self._header = empty_instances(attributes, self._tag)
        self._stored = with_rows(self._header, java_rows(self._tagged(table.cells)))
        self._threads = threading.local()

    def nearest(self, row: Floats, count: int) -> tuple[Ints, Floats]:
        """The positions and distances of the `count` nearest rows and any tied with them, nearest first."""
        with java_errors(f"{self._spec.short_name} cannot search this table"), collector_paused:
            if not hasattr(self._threads, "search"):
                self._threads.search = self._spec.create(SEARCH)
                self._threads.search.setInstances(self._stored)
            (query,) = java_rows(self._tagged(row[None]))
            query.setDataset(self._header)
            found = self._threads.search.kNearestNeighbours(query, count)
            positions = np.array(found.attributeToDoubleArray(self._tag), dtype=np.float64)
            return positions.astype(np.intp), np.array(self._threads.search.getDistances(), dtype=np.float64)

    def _tagged(self, cells: Floats) -> Floats:
        return np.column_stack([cells[:, : self._tag], np.arange(len(cells)), cells[:, self._tag + 1 :]])
