"""The installed filters through weka.Run, against the cells that Python gives."""

import subprocess
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from tests.explorer.weka import CHECKS, IMPUTE, INJECT, every_weka, needs_build
from tests.support import SAMPLES, column_of
from weka_impute import read
from weka_impute.core.schemes import parse_scheme
from weka_impute.imputers import methods
from weka_impute.injectors import injectors

pytestmark = needs_build

FOREST = '"weka.classifiers.trees.RandomForest -I 3"'
# Options that save time, or without which nothing would happen. Any other method runs on its defaults.
OPTIONS = {
    IMPUTE: {
        "irssi": f"-num-epochs 1 -rounds 2 -nominal-classifier {FOREST} -B {FOREST} -B .M5P",
        "mlp": "-epochs 5 -starts 1",
        "multi": '-algorithm "constant -R 1 -numeric -999" -algorithm "knn -weights distance"',
    },
    INJECT: {
        "all-within-range": "-R 2,4",
        "multi": '-algorithm "mcar -ratio 0.1" -algorithm class-only',
        "regex": "-expression gr.*",
        "values": '-values "blå 3"',
    },
}
VARIANTS = [f"irssi -engine native -num-epochs 1 -nominal-classifier {FOREST}", "auto -add-indicator -seed 3"]
HEADER = """\
@relation mixed
@attribute größe numeric
@attribute count numeric
@attribute colour {blå,grön,'赤 い'}
@attribute day date yyyy-MM-dd
@attribute note string
@attribute class {yes,no}
@data
"""


def mixed_file(path, rows, seed):
    """Weights, dates, strings and labels beyond ASCII, with a fifth of the cells missing."""
    random = np.random.default_rng(seed)
    lines = []
    for row, level in enumerate(random.integers(3, size=rows)):
        colour = ["blå", "grön", "'赤 い'"][level]
        day = f"2020-{1 + 3 * level:02}-{random.integers(1, 28):02}"
        cells = [f"{level + random.normal():.3f}", f"{level + row % 3}", colour, day, f"'note №{row}'"]
        cells = ["?" if random.random() < 0.2 else cell for cell in [*cells, "yes" if level else "no"]]
        lines.append(",".join(cells) + (f",{{{1 + row % 4}}}" if row % 2 else ""))
    path.write_text(HEADER + "\n".join(lines) + "\n", encoding="utf-8")
    return path


def contents(table):
    """WEKA prints at most 20 decimals, which loses the last bits of a small number."""
    columns = {name: column_of(table, name) for name in table.names}
    rounded = {n: [round(v, 18) if isinstance(v, float) else v for v in c] for n, c in columns.items()}
    return list(rounded.items()), table.row_weights.tolist()


@every_weka
def test_every_method_gives_pythons_cells_in_both_batches(weka, tmp_path, version):
    batches = mixed_file(tmp_path / "first.arff", 60, 0), mixed_file(tmp_path / "second.arff", 20, 1)
    families = {IMPUTE: methods(), INJECT: injectors()}
    cases = [(f, f"{name} {OPTIONS[f].get(name, '')}") for f in families for name in families[f]]
    cases += [(IMPUTE, variant) for variant in VARIANTS]
    outputs = [(tmp_path / f"{n}a.arff", tmp_path / f"{n}b.arff") for n in range(len(cases))]
    shared = "-b", "-c", "last", "-decimal", 20, "-i", batches[0], "-r", batches[1]
    commands = [
        [filter_name, "-algorithm", algorithm, *shared, "-o", first, "-s", second]
        for (filter_name, algorithm), (first, second) in zip(cases, outputs, strict=True)
    ]
    weka.run_all(commands, version=version, TZ="America/New_York")

    tables = [read(batch) for batch in batches]
    for (filter_name, algorithm), files in zip(cases, outputs, strict=True):
        scheme = parse_scheme(algorithm, families[filter_name]).fit(tables[0])
        for table, file in zip(tables, files, strict=True):
            assert contents(read(file)) == contents(scheme.transform(table)), algorithm


def test_a_saved_classifier_works_in_a_new_weka_with_a_learner_from_the_users_package(weka, tmp_path):
    package, jar, learner = (
        tmp_path / "seven.zip",
        tmp_path / "seven.jar",
        "weka/classifiers/rules/AlwaysSeven",
    )
    with zipfile.ZipFile(jar, "w") as archive:
        archive.write(CHECKS / "classes" / f"{learner}.class", f"{learner}.class")
    with zipfile.ZipFile(package, "w") as archive:
        archive.write(jar, jar.name)
        archive.writestr("Description.props", "PackageName=seven\nVersion=1.0.0\nDepends=weka (>=3.8.0)\n")
    weka.java("weka.core.WekaPackageManager", "-offline", "-install-package", package, checks=False)
    header = "@relation r\n@attribute a numeric\n@attribute b numeric\n@attribute twice numeric\n@data\n"
    train, test, model = tmp_path / "train.arff", tmp_path / "test.arff", tmp_path / "saved.model"
    train.write_text(header + "".join(f"{a},{a % 3},{2 * a}\n" for a in range(40)))
    test.write_text(header + "?,1,?\n")

    classifier = "weka.Run", "weka.classifiers.meta.FilteredClassifier"
    imputing = f'{IMPUTE} -algorithm "supervised -regression .AlwaysSeven"'
    training = "-t", train, "-no-cv", "-d", model, "-F", imputing, "-W", ".LinearRegression"
    said = weka.java(*classifier, *training, checks=False)
    assert model.exists(), said
    said = weka.java(*classifier, "-l", model, "-T", test, "-p", "0", checks=False)
    assert ["1", "?", "14", "?"] in [line.split() for line in said.splitlines()], said


def running(process_id):
    with suppress(OSError):
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it finds the worker through /proc")
def test_no_worker_outlives_a_weka_that_is_killed(weka):
    endless = "irssi -engine native -epsilon 0 -num-epochs 100000000 -jobs 1"
    words = "weka.Run", IMPUTE, "-output-debug-info", "-algorithm", endless, "-i", SAMPLES / "labor.arff"
    command = weka.command(*words, checks=False)
    with subprocess.Popen(command, env=weka.environment(), stderr=subprocess.PIPE, encoding="utf-8") as java:
        try:
            assert any("started" in line for line in java.stderr)
            time.sleep(0.5)  # until the worker is deep in the work
            threads = Path(f"/proc/{java.pid}/task").iterdir()
            (worker,) = (child for thread in threads for child in (thread / "children").read_text().split())
            assert running(worker)
        finally:
            java.kill()
    deadline = time.monotonic() + 30
    while running(worker) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not running(worker)
