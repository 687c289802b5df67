"""Whether chains have mixed."""

from collections.abc import Sequence

import numpy as np

from weka_impute.table import Floats, Ints


def is_drifting(trace: Sequence[Floats], sizes: Ints) -> bool:
    """Whether any column's draws have moved more than chance explains, since half the iterations ago.

    `trace` has the mean and the deviation of each column's draws, in units of its own deviation. `sizes` has
    its numbers of gaps and of observed cells. The bar rises with the number of columns.
    """
    now, before = trace[-1], trace[len(trace) // 2 - 1]
    noise = np.maximum(now[:, 1:], 1) * np.sqrt(2 * (1 / sizes).sum(axis=1, keepdims=True))
    # Heavy tails make a deviation noisier than a mean.
    return bool((np.abs(now - before) > np.sqrt(2 * np.log(len(now)) + 5) * noise * [1, 1.5]).any())


def scale_reduction(traces: Floats) -> Floats:
    """R-hat (Gelman and Rubin 1992) of the later half, split in two. The first axis is the chain.

    >>> steady = np.random.default_rng(0).normal(size=(4, 400))
    >>> print(f"{scale_reduction(steady):.1f} {scale_reduction(steady + np.arange(4)[:, None]):.1f}")
    1.0 1.6
    """
    length = traces.shape[1] // 4
    halves = np.concatenate([traces[:, -2 * length : -length], traces[:, -length:]])
    within, between = halves.var(axis=1, ddof=1).mean(axis=0), halves.mean(axis=1).var(axis=0, ddof=1)
    return np.sqrt(np.where(between > 1e-20, (length - 1) / length + between / np.maximum(within, 1e-20), 1))
