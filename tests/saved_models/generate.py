"""Writes the model files of the current format version, with the fills that each must give for ever.

    python -m tests.saved_models.generate

Run it once for a new format version or method. It leaves existing files alone: they stand for users' files.
"""

from pathlib import Path

from tests.contract.cases import cases
from tests.contract.tables import blank, mixed_table
from weka_impute import read, write
from weka_impute.io.model_file import VERSION

FOLDER = Path(__file__).parent


def main():
    folder = FOLDER / f"v{VERSION}"
    folder.mkdir(exist_ok=True)
    if not (folder / "input.arff").exists():
        write(blank(mixed_table(rows=8, seed=1), [0, 5], 3), folder / "input.arff")
    for case, make in cases().items():
        if not (folder / f"{case}.model").exists():
            imputer = make().fit(mixed_table(rows=24))
            imputer.save(folder / f"{case}.model")
            write(imputer.transform(read(folder / "input.arff")), folder / f"{case}.arff")


if __name__ == "__main__":
    main()
