"""Low-rank completion by the leading singular vectors."""

from dataclasses import dataclass, replace

import numpy as np

from weka_impute.common import progress
from weka_impute.core.cost import Cost, covariance_cost
from weka_impute.core.summary import Training
from weka_impute.imputers.base import Imputer, Model
from weka_impute.learners.encoding import Encoding, observed_mean
from weka_impute.learners.linear_models import block_size, combine
from weka_impute.learners.rowwise import map_rows
from weka_impute.learners.sampling import relative_weights, sample_rows
from weka_impute.options import option
from weka_impute.table import Floats, Table

_MOST_ROWS = 4000
_COMPONENTS = (10, 30)  # the bounds of the default number
# The vectors have also fitted some of the noise, so what they leave understates it.
_NOISE_ALLOWANCE = 1.5


@dataclass(frozen=True, eq=False)
class SVDModel(Model):
    encoding: Encoding
    mean: Floats
    vectors: Floats  # singular vectors as rows, each as long as the spread that it explains
    noise: float  # the variance that they leave, per coordinate

    def predict(self, table: Table, jobs: int) -> Floats:
        def fill(rows: slice) -> Floats:
            return self.encoding.decode(self.rebuild(self.encoding.encode(table.cells[rows])))

        return map_rows(fill, len(table), jobs, block_size(*self.vectors.shape))

    def rebuild(self, rows: Floats) -> Floats:
        return self.mean + combine(self.vectors, rows - self.mean, self.noise)


class SVDImputer(Imputer):
    """Fills from the leading singular vectors of the table (SVDimpute).

    1. Standardise the numbers, turn the labels into dummies, and fill the gaps with means.
    2. Take the leading right singular vectors of the centred table.
    3. Regress each row's observed cells on them, and fill its gaps with the fitted values.
    4. Repeat from 2 until the filled table changes by less than the share `tol`, or `max_iter` times.

    The paper's regression is plain least squares, which goes wild when a row has about as many observed
    cells as there are vectors. Here its ridge is the variance that the vectors leave unexplained, as in
    probabilistic PCA. Row weights count, and a long table is sampled. The method suits many correlated
    columns; with few columns, `em` sees more.

    Troyanskaya et al. (2001). Missing value estimation methods for DNA microarrays. Bioinformatics 17.

    >>> rows = np.outer(np.arange(30.0), [1, 2, 3])
    >>> rows[10, 2] = np.nan
    >>> SVDImputer().fit_transform(rows)[10].round()
    array([10., 20., 30.])
    """

    name = "svd"

    n_components: int | None = option(
        default=None,
        minimum=1,
        help="Number of singular vectors, fewer than the columns; by default 10 to 30.",
    )
    max_iter: int = option(default=30, minimum=1, help="The most rounds.")
    tol: float = option(default=0.01, minimum=0, help="Stop when the table changes by less than this share.")

    def _cost(self, table: Table) -> Cost:
        return covariance_cost(table, min(self.max_iter, 4))

    def _learn(self, table: Table) -> Model:
        encoding = Encoding.standard(table).full_rank(table)
        chosen = sample_rows(table, _MOST_ROWS, self._seed)
        rows, weights = encoding.encode(table.cells[chosen]), relative_weights(table)[chosen]
        shares, gaps = weights / weights.sum(), np.isnan(rows)
        wanted = self.n_components or min(np.clip(encoding.width // 3, *_COMPONENTS), len(rows) // 4)
        rank = int(max(1, min(wanted, encoding.width - 1)))
        filled = np.where(gaps, observed_mean(rows, weights), rows)
        model = _decompose(encoding, filled, shares, rank, 0.0)
        changes: list[float] = []
        for done in range(self.max_iter if gaps.any() else 0):
            progress.report("Fitting singular vectors", done, self.max_iter)
            previous, filled = filled, np.where(gaps, self._rebuild(model, rows), rows)
            model = _decompose(encoding, filled, shares, rank, (shares @ gaps) * model.noise)
            size = max(float(np.linalg.norm(filled - model.mean)), 1e-300)
            changes.append(float(np.linalg.norm(filled - previous)) / size)
            if changes[-1] < self.tol:
                break
        return replace(model, training=Training(len(changes), tuple(changes), {"n_components": rank}))

    def _rebuild(self, model: SVDModel, rows: Floats) -> Floats:
        size = block_size(*model.vectors.shape)
        return map_rows(lambda part: model.rebuild(rows[part]), len(rows), self._jobs, size, None)


def _decompose(
    encoding: Encoding, filled: Floats, shares: Floats, rank: int, hidden: Floats | float
) -> SVDModel:
    """`hidden` is the variance that the fills lack, without which the noise would shrink round by round."""
    mean = shares @ filled
    weighted = (filled - mean) * np.sqrt(shares)[:, None]
    values, vectors = np.linalg.eigh(weighted.T @ weighted + np.eye(len(mean)) * hidden)
    noise = max(float(values[:-rank].mean()), 0.0)
    lengths = np.sqrt((values[-rank:] - noise).clip(0))
    return SVDModel(
        encoding, mean, np.ascontiguousarray((vectors[:, -rank:] * lengths).T), noise * _NOISE_ALLOWANCE
    )
