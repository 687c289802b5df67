"""Several injectors, one after another."""

from collections.abc import Sequence

from weka_impute import injectors
from weka_impute.core.schemes import check_nesting, parse_stages, stages_option
from weka_impute.injectors.base import Injector
from weka_impute.table import Table


class MultiInjector(Injector):
    """Runs injectors in turn, each on the table that the one before it left."""

    name = "multi"
    weka_scheme = "MultiInjection"

    stages: Sequence[str | Injector] = stages_option("An injector", "values -values -999")

    def check_options(self) -> None:
        check_nesting(self)
        super().check_options()

    def _start(self, table: Table) -> None:
        self.state_.stages = tuple(stage.fit(table).state_ for stage in self._fresh_stages())

    def _inject(self, table: Table) -> Table:
        for stage, state in zip(self._fresh_stages(), self.state_.stages, strict=True):
            stage.state_ = state
            table = stage.transform(table)
        return table

    def _fresh_stages(self) -> list[Injector]:
        given = parse_stages(self.stages, injectors.injectors(), Injector)
        return [type(stage)(**stage.get_params()) for stage in given]
