"""Writes the model files of the current format version, with the fills that each must give for ever.

    python -m tests.saved_models.generate

Run it once for a new format version or method. It leaves existing files alone: they stand for users' files.
For a new recipe, first rename the method's files, as in `auto.recipe2.model`.
"""

from pathlib import Path

from tests.contract.cases import cases
from tests.contract.tables import blank, mixed_table
from tests.support import table_of
from weka_impute import read, write
from weka_impute.injectors import injectors
from weka_impute.saving.container import VERSION
from weka_impute.saving.writing import to_bytes

FOLDER = Path(__file__).parent
LABELLED = table_of(x=range(12), y=[n * n % 7 for n in range(12)], c="abc" * 4, d="ab" * 6, class_index=3)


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
    for name in injectors():
        if not (folder / f"{name}.injector").exists():
            injector = fitted_injector(name)
            (folder / f"{name}.injector").write_bytes(to_bytes(injector, injector.state_))


def fitted_injector(name):
    """WEKA saves an injector, with its random streams, inside the filter."""
    options = {"values": {"values": "a"}, "regex": {"expression": "a"}, "multi": {"stages": ["mnar"]}}
    injector = injectors()[name](**options.get(name, {}))
    injector.fit_transform(LABELLED)
    return injector


if __name__ == "__main__":
    main()
