"""Ridge regression of several outputs, with the penalty whose cross-validated error is least."""

from typing import NamedTuple

import numpy as np

from weka_impute.learners.forest_bins import BLOCK
from weka_impute.learners.mixtures import Singles
from weka_impute.table import Floats, Ints

_PENALTIES = np.array([0.02, 0.3, 1.2, 5], np.float32)  # rows of noise for each input
_FOLDS = BLOCK // len(_PENALTIES)
_MEMBERS = (np.arange(BLOCK) // len(_PENALTIES) != np.arange(_FOLDS)[:, None]).astype(np.float32)
_BY_LANE = np.tile(_PENALTIES, (1, _FOLDS))


class Ridge(NamedTuple):
    slopes: Singles  # the mean of the folds', with the intercept first

    @classmethod
    def fit(cls, inputs: Singles, outputs: Singles, weights: Floats, units: Ints) -> tuple["Ridge", Singles]:
        """Also gives each row's prediction without its fold; unit u is in fold u % 8.

        The inputs should be roughly centred, with a variance of about 1 or as dummies.
        """
        from weka_impute.learners import ridge_kernels

        width, n_outputs = inputs.shape[1] + 1, outputs.shape[1]
        size = width + n_outputs
        blocks = -(-size // BLOCK)
        shapes = ((blocks,), (_FOLDS, size, blocks), (size, size), (width, n_outputs))
        *work, slopes = (np.zeros((*shape, BLOCK), np.float32) for shape in shapes)
        left_out = np.empty((len(_PENALTIES), *outputs.shape), np.float32)
        sample = (inputs, outputs, weights.astype(np.float32), units)
        best = ridge_kernels.fit(sample, _MEMBERS, _BY_LANE * width, tuple(work), slopes, left_out)
        return cls(slopes[:, :, best :: len(_PENALTIES)].sum(axis=2) / _FOLDS), left_out[best]

    def predict(self, inputs: Singles) -> Floats:
        from weka_impute.learners import ridge_kernels

        out = np.empty((len(inputs), self.slopes.shape[1]))
        ridge_kernels.predict(inputs, self.slopes, out)
        return out
