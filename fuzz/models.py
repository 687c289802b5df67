"""Model files with edited JSON and arrays: load, then fill.

    NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/fuzz/numba python -m fuzz.models -max_total_time=180

Without that check, a kernel reads past an array unnoticed. CASES=auto,knn limits the run to some methods.
"""

import json
import os
import random

import numpy as np

from fuzz.harness import fuzz
from tests.contract.cases import cases
from tests.contract.tables import mixed_table
from weka_impute.loading import from_bytes
from weka_impute.saving import container

TABLE = mixed_table(rows=30)
SAVED = {}
NUMBERS = [0, -1, 1, 2, 3, 7, 100, -100]
VALUES = [*NUMBERS, 0.5, 1e300, 2**70, None, True, "", "x", [], {"float": "nan"}, {"float": "inf"}]


def places(node):
    for key in range(len(node)) if isinstance(node, list) else node if isinstance(node, dict) else ():
        yield node, key
        yield from places(node[key])


def edit_node(parent, key, arrays, choose):
    node = parent[key]
    if isinstance(node, dict) and "array" in node:
        arrays.append(edited_array(arrays[node["array"]], choose))
        parent[key] = {"array": len(arrays) - 1}
    elif isinstance(node, list):
        parent[key] = choose([node[1:], node[:-1], node * 2, node[::-1], []])
    elif type(node) is int and choose([True, True, False]):
        parent[key] = choose([*NUMBERS, node + 1, node - 1])
    elif isinstance(node, str):
        parent[key] = choose(["", "x", "numeric", "nominal", "date", "string", "raw", "header", "size", None])
    elif choose([True, True, False]):
        parent[key] = choose(VALUES)
    else:
        del parent[key]


def edited_array(array, choose):
    array = np.atleast_1d(array).copy()
    axis = choose(range(array.ndim))
    if array.size and choose([True, False]):
        odd = [np.nan, np.inf, 1e30, 0.5] if array.dtype.kind == "f" else [30_000, 2**31 - 1]
        array.flat[choose([choose(range(array.size)), slice(None)])] = np.array(choose(NUMBERS + odd)).astype(
            array.dtype
        )
        return array
    shorter = [
        array.take(range(length), axis) for length in (0, array.shape[axis] // 2, array.shape[axis] - 1)
    ]
    with np.errstate(all="ignore"):
        other_type = array.astype(choose([np.int8, np.uint8, np.int64, np.float32, np.float64, bool]))
    return choose([*shorter, array.repeat(2, axis), array.T, array.ravel(), array[None], other_type])


def edited(data):
    """A model file, and what was done to it."""
    choose = random.Random(data).choice
    case = choose(list(SAVED))
    text, arrays = SAVED[case]
    document, arrays = json.loads(text), list(arrays)
    found = list(places(document["fitted"]["fields"]["model"]))
    with_arrays = [(node, key) for node, key in found if isinstance(node[key], dict) and "array" in node[key]]
    parent, key = choose(choose([found, with_arrays or found, list(places(document))]))
    edit_node(parent, key, arrays, choose)
    note = f"{case}: {key!r} in {str(parent)[:200]}, last array {str(arrays[-1:])[:100]}"
    return container.pack(document, list(map(container.to_npy, arrays))), note


def target(data):
    content, note = edited(data)
    try:
        with np.errstate(all="ignore"):
            from_bytes(content).transform(TABLE)
    except Exception as error:
        # The first is Numba's check, which is off in normal use.
        failure = error.__cause__ if str(error.__cause__) == "index is out of bounds" else error
        failure.add_note(note)
        raise failure from None


def saved(make):
    imputer = make().fit(TABLE)
    imputer.transform(TABLE)  # compiles, outside the time limit
    document, arrays = container.unpack(imputer.to_bytes())
    return json.dumps(document), arrays


if __name__ == "__main__":
    import atheris

    chosen = os.environ["CASES"].split(",") if "CASES" in os.environ else cases()
    SAVED |= {case: saved(cases()[case]) for case in chosen}
    fuzz("models", atheris.instrument_func(target), [b"seed"], "-max_len=16", "-len_control=0")
