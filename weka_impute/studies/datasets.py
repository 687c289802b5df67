"""The papers' data sets, from a folder of ARFF files or from OpenML, cut to the papers' rows and columns."""

import shutil
import socket
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from weka_impute.common import progress
from weka_impute.common.recoding import number_codes, number_label
from weka_impute.errors import ImputeError
from weka_impute.io import containers
from weka_impute.io.files import read
from weka_impute.studies import synthetic
from weka_impute.table import Attribute, Floats, Kind, Table

Column = tuple[Attribute, Floats]

PATIENCE = 30  # seconds of silence from OpenML, for each of scikit-learn's four attempts


@dataclass(frozen=True)
class Source:
    """A data set as its paper lists it, and how to cut the usual file to that. Positions skip the class."""

    openml: tuple[int, ...]  # the ids of its parts
    rows: int  # the first ones are taken
    nominal: int
    numeric: int
    class_first: bool = False  # in the file; OpenML names the class itself
    columns: range | None = None
    as_nominal: tuple[int, ...] = ()  # among the columns that are kept
    gaps_are_labels: bool = False  # they stand for "does not apply"


# The IRSSI paper lists two of its sets twice.
SAME_AS = {"chess": "kr-vs-kp", "housevotes": "vote"}

SOURCES = {
    "anneal": Source((2,), 898, 32, 6, gaps_are_labels=True),
    "audiology": Source((7,), 226, 69, 0),
    "breast-cancer": Source((13,), 286, 9, 0),
    "cleveland": Source((49,), 303, 7, 6),
    "cmc": Source((23,), 1473, 7, 2),
    "credit-rating": Source((29,), 690, 9, 6),
    "glass": Source((41,), 214, 0, 9),
    "haberman": Source((43,), 306, 1, 2),
    "hayes-roth": Source((329,), 132, 4, 0, columns=range(-4, 0), as_nominal=tuple(range(4))),
    "heart-statlog": Source((53,), 270, 7, 6, as_nominal=(1, 2, 5, 6, 8, 10, 12)),
    "horse-colic": Source((27,), 368, 15, 7),
    "ionosphere": Source((59,), 351, 0, 34),
    "iris": Source((61,), 150, 0, 4),
    "kr-vs-kp": Source((3,), 3196, 36, 0),
    "led7": Source((40496,), 500, 7, 0, as_nominal=tuple(range(7))),
    "pima": Source((37,), 768, 0, 8),
    # The paper does not name its seven columns; these give its 16 inputs.
    "solar": Source((40686, 40687), 1389, 7, 0, columns=range(2, 9), as_nominal=tuple(range(7))),
    "solar-flare": Source((40686,), 323, 12, 0, class_first=True, as_nominal=tuple(range(12))),
    "sonar": Source((40,), 208, 0, 60),
    "soybean": Source((42,), 683, 35, 0),
    "soybean-small": Source((), 47, 35, 0),
    "tae": Source((48,), 151, 2, 3),
    "vote": Source((56,), 435, 16, 0),
    "waveform21": Source((60,), 500, 0, 21, columns=range(21)),
    "wine": Source((187,), 178, 0, 13, class_first=True),
    "zoo": Source((62,), 101, 15, 1, columns=range(-16, 0)),
}
_GENERATED = {"buhl1": synthetic.buhl1, "monk1": synthetic.monk1}


def load(name: str, folder: Path | None) -> Table | None:
    """The data set with its class last, or None if there is no folder and OpenML does not have it."""
    if name in _GENERATED:
        return _GENERATED[name]()
    source = SOURCES[name]
    if folder is None and not source.openml:
        progress.report(f"Leaving out {name}, for which no OpenML id is known: --data can supply it.")
        return None
    table = _fetch(name, source) if folder is None else _read(folder / f"{name}.arff", source)
    columns = [(a, cells[: source.rows]) for a, cells in zip(table.attributes, table.cells.T, strict=True)]
    target = _as_nominal(columns.pop(-1 if table.class_index is None else table.class_index))
    attributes, cells = zip(*_inputs(name, columns, source), target, strict=True)
    if len(table) < source.rows:
        progress.report(f"{name} has {len(table)} rows here, and {source.rows} in the paper.")
    return Table(np.column_stack(cells), attributes, None, len(attributes) - 1, name)


def _read(path: Path, source: Source) -> Table:
    if not path.is_file():
        raise ImputeError(f"there is no file {path}: add it, or name the other data sets with --sets")
    table = read(path)
    return replace(table, class_index=0) if source.class_first else table


def _fetch(name: str, source: Source) -> Table:
    import pandas as pd

    frames, targets = zip(*(_download(name, number) for number in source.openml), strict=True)
    table = containers.to_table(pd.concat(frames, ignore_index=True))
    return replace(table, class_index=table.names.index(targets[0]))


def _download(name: str, number: int) -> tuple[Any, str]:
    """One of OpenML's data sets as a frame, and the name of its class."""
    from sklearn.datasets import fetch_openml, get_data_home

    cache, timeout = Path(get_data_home(), "weka-impute", str(number)), socket.getdefaulttimeout()
    socket.setdefaulttimeout(PATIENCE)  # fetch_openml takes none, and would wait for ever
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A network error|Invalid cache")
            # The pandas parser fails on labels that are integers.
            found = fetch_openml(data_id=number, data_home=cache, as_frame=True, parser="liac-arff")
        return found.frame, found.target_names[0]
    except Exception as error:  # a broken reply can raise anything
        shutil.rmtree(cache, ignore_errors=True)  # or that reply would be read again next time
        reason = error if isinstance(error, OSError) else "its reply is damaged or incomplete"
        raise ImputeError(
            f"cannot get {name} from OpenML ({reason}): try later, or give a folder with --data"
        ) from error
    finally:
        socket.setdefaulttimeout(timeout)


def _inputs(name: str, columns: list[Column], source: Source) -> list[Column]:
    if source.columns is not None:
        columns = columns[source.columns.start : source.columns.stop or None]
    columns = [
        _as_nominal(column) if at in source.as_nominal else column for at, column in enumerate(columns)
    ]
    nominal = sum(attribute.is_nominal for attribute, _ in columns)
    if (nominal, len(columns) - nominal) != (source.nominal, source.numeric):
        raise ImputeError(
            f"{name} has {nominal} nominal and {len(columns) - nominal} other columns, and in the paper "
            f"{source.nominal} and {source.numeric}: put the paper's edition in the folder of --data"
        )
    return list(map(_labelling_gaps, columns)) if source.gaps_are_labels else columns


def _as_nominal(column: Column) -> Column:
    attribute, values = column
    if not attribute.is_quantity:
        return column
    distinct, codes = number_codes(values)
    return Attribute(attribute.name, Kind.NOMINAL, tuple(map(number_label, distinct))), codes


def _labelling_gaps(column: Column) -> Column:
    attribute, values = column
    if not attribute.is_nominal or not np.isnan(values).any():
        return column
    return replace(attribute, labels=("?", *attribute.labels)), np.nan_to_num(values + 1)
