"""What the two studies share: their options, their imputers, and the way from tasks to files."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from weka_impute.common.wording import count
from weka_impute.core.cluster.mapping import cluster_mapper
from weka_impute.errors import ImputeError
from weka_impute.evaluation.results import Result, Sheet
from weka_impute.imputers import Imputer, methods
from weka_impute.io.atomic import replacing
from weka_impute.options import Configurable, option
from weka_impute.studies import datasets
from weka_impute.studies.tasks import Mapper, StudyLog, Task, process_map, run_tasks
from weka_impute.table import Table

Outputs = dict[str, Sheet | str]
"""By file name: a table, or the text of a plot or of rules."""

_INDEX = "study.json"
_VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "irssi": ("irssi", {"engine": "native"}),
    "irssi-weka": ("irssi", {}),
    "irssi-original": ("irssi", {"as_original": True}),
    "irssi-paper": ("irssi", {"procedure": "paper"}),
    "irmi": ("irmi", {"engine": "native"}),
    "irmi-weka": ("irmi", {}),
    # The class as a predictor, as when a WEKA filter is run without -c. The paper does not say which it did.
    "irssi-class": ("irssi", {"engine": "native", "class_column": "none"}),
    "irmi-class": ("irmi", {"engine": "native", "class_column": "none"}),
    "lls-class": ("lls", {"class_column": "none"}),
}


@dataclass(frozen=True, repr=False)
class StudyResult(Result):
    finished: int
    planned: int
    seconds: float  # the processor time of the finished tasks, in this run or an earlier one
    failures: list[str]
    outputs: Outputs = field(default_factory=dict)

    def findings(self) -> list[str]:
        found = [
            f"{self.finished:,} of {count(self.planned, 'task')} finished, "
            f"in {self.seconds / 60:.1f} minutes of processor time."
        ]
        if self.finished < self.planned:
            found.append("The tables cover only those. Run the same command again to go on.")
        return found

    def sheets(self) -> dict[str, Sheet]:
        return {Path(name).stem: made for name, made in self.outputs.items() if isinstance(made, Sheet)}


class Study(Configurable):
    name: ClassVar[str]
    all_sets: ClassVar[Sequence[str]]
    quick_settings: ClassVar[dict[str, Any]]  # the options that --quick stands for

    data: str | None = option(
        default=None, help="A folder with each data set as NAME.arff. Without it they come from OpenML."
    )
    sets: Sequence[str] | None = option(default=None, help="Only these data sets.")
    methods: Sequence[str] | None = option(default=None, help="These methods, in place of the paper's.")
    minutes: float | None = option(
        default=None, minimum=0, help="Start no task after this time; 0 only writes the tables again."
    )
    random_state: int = option(
        default=0, minimum=0, maximum=2**32 - 1, cli="--seed", help="Seed of the folds, gaps and methods."
    )
    n_jobs: int | None = option(default=None, cli="--jobs", help="Number of processes; all cores by default.")

    def run(self, folder: str | Path, mapper: Mapper | None = None) -> StudyResult:
        """Do the tasks that `folder` has no record of, through `mapper`, and write the tables and plots."""
        self.check_options()
        folder, tasks = Path(folder).expanduser(), self.tasks()
        if not tasks:
            raise ImputeError("these data sets and parts leave nothing to run: choose others")
        mapper = mapper or cluster_mapper() or process_map(self.n_jobs)
        log = run_tasks(tasks, folder / "records", mapper, self.minutes)
        outputs = {name: made for name, made in self.outputs(log).items() if getattr(made, "rows", made)}
        seconds = sum(record["seconds"] for record in log.records)
        result = StudyResult(len(log.records), log.planned, seconds, log.failures, outputs)
        self._write(result, folder)
        return result

    def tasks(self) -> list[Task]:
        """In an order in which any beginning is a smaller study of the same kind."""
        raise NotImplementedError

    def outputs(self, log: StudyLog) -> Outputs:
        raise NotImplementedError

    def check_options(self) -> None:
        super().check_options()
        _check_names("data set", self.sets, self.all_sets)
        _check_names("method", self.methods, variant_names())

    def _chosen(self, names: Collection[str]) -> list[str]:
        return [name for name in names if not self.sets or name in self.sets]

    def _load(self, names: Collection[str]) -> dict[str, Table]:
        folder = None if self.data is None else Path(self.data).expanduser()
        loaded = {name: datasets.load(name, folder) for name in dict.fromkeys(names)}
        return {name: table for name, table in loaded.items() if table is not None}

    def _write(self, result: StudyResult, folder: Path) -> None:
        """Files of an earlier run that this one has no figures for must not stand among the new ones."""
        index = folder / _INDEX
        earlier = json.loads(index.read_bytes())["files"] if index.exists() else []
        for path in folder.iterdir():
            if path.name in earlier and path.name not in result.outputs:
                path.unlink()
        about: dict[str, Any] = {
            "study": self.name,
            "options": self.get_params(),
            "files": list(result.outputs),
        }
        about |= {"finished": result.finished, "planned": result.planned, "seconds": result.seconds}
        for name, made in {_INDEX: json.dumps(about, indent=2) + "\n", **result.outputs}.items():
            with replacing(folder / name) as stream:
                stream.write((made.csv() if isinstance(made, Sheet) else made).encode())


def _check_names(noun: str, given: Sequence[str] | None, known: Sequence[str]) -> None:
    for name in given or ():
        if name not in known:
            raise ImputeError(f"this study has no {noun} {name!r}: choose among {', '.join(known)}")


def variant_names() -> list[str]:
    return sorted({*methods(), *_VARIANTS})


def method_of(name: str) -> str:
    return _VARIANTS[name][0] if name in _VARIANTS else name


def make_imputer(name: str, seed: int, **options: Any) -> Imputer:
    method, fixed = _VARIANTS.get(name, (name, {}))
    return methods()[method](random_state=seed, n_jobs=1, **fixed, **options)
