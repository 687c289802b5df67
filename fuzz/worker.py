"""The requests that the WEKA package sends to its worker. `python -m fuzz.worker -max_total_time=180`

Injectors come with their first batch only, since a later one carries a pickle, which is trusted.
"""

import io
import math
import struct

import atheris

with atheris.instrument_imports(include=["weka_impute"]):
    from fuzz.harness import fuzz
    from weka_impute.explorer import wire
    from weka_impute.explorer.batches import Models, filter_batch

SCHEMES = [
    ("Imputer", "mean-mode"),
    ("Imputer", "mean-mode -per-class -add-indicator"),
    ("Imputer", "constant"),
    ("Imputer", "hot-deck"),
    ("Injector", "mar -ratio 0.5"),
]


def integer(number):
    return struct.pack(">i", number)


def text(words):
    return integer(len(words)) + words.encode("utf-16-be")


def texts(words):
    return integer(len(words)) + b"".join(map(text, words))


def attribute(name, kind, pattern="", labels=""):
    return text(name) + text(kind) + struct.pack(">d", 1) + text(pattern) + texts(labels) + integer(0)


def request(family, scheme):
    columns = [
        attribute("x", "numeric"),
        attribute("d", "date", "yyyy"),
        attribute("s", "string"),
        attribute("c", "nominal", labels="ab"),
    ]
    header = integer(len(columns)) + b"".join(columns) + integer(3)
    rows = struct.pack(">15d", 1, 1, 2, 1.5, 0, 0, 1, math.nan, 1e9, 0, 0, 4, math.nan, math.nan, math.nan)
    start = text(family) + text(scheme) + text("") + integer(0)
    return start + integer(len(header)) + header + integer(3) + rows + texts("t")


def target(data):
    try:
        asked = wire.read_request(io.BytesIO(data))
    except EOFError:
        return
    if (asked.family, asked.scheme) in SCHEMES or (asked.family, asked.scheme) == ("Imputer", ""):
        outcome = filter_batch(asked, Models())
        if outcome:
            wire.done(asked.table, outcome)


if __name__ == "__main__":
    fuzz("worker", target, [request(*scheme) for scheme in SCHEMES], "-max_len=600")
