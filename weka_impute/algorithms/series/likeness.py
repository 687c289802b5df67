"""How alike rows are, within a group and along its time. `codes` number the groups of rows in order."""

import numpy as np

from weka_impute.table import Floats, Ints


def rank_scores(values: Floats, is_label: bool) -> Floats:
    """Standardised mean ranks, which no wild cell upsets. Labels are ranked by how common they are."""
    seen, scores = ~np.isnan(values), np.full(len(values), np.nan)
    _, codes, counts = np.unique(values[seen], return_inverse=True, return_counts=True)
    if is_label:
        order = np.argsort(counts, kind="stable")
        codes, counts = np.argsort(order)[codes], counts[order]
    # A few odd cells among equal ones are too little to judge by.
    if len(counts) > 1 and len(codes) - counts.max() >= max(5, 0.03 * len(codes)):
        ranks = np.cumsum(counts) - counts / 2 - len(codes) / 2
        scores[seen] = (ranks / np.sqrt(counts @ np.square(ranks) / len(codes)))[codes]
    return scores


def group_means(codes: Ints, scores: Floats) -> tuple[Floats, Floats]:
    starts, seen = np.flatnonzero(np.diff(codes, prepend=-1)), ~np.isnan(scores)
    counts = np.add.reduceat(seen.astype(np.float64), starts)
    return np.add.reduceat(np.where(seen, scores, 0), starts) / np.maximum(counts, 1), counts


def pooled_variance(codes: Ints, scores: Floats) -> Floats:
    means, counts = group_means(codes, scores)
    freedom = np.maximum(counts - 1, 0).sum(axis=0)
    return np.asarray(np.nansum(np.square(scores - means[codes]), axis=0) / np.maximum(freedom, 1))


def semivariances(codes: Ints, scores: Floats, lag: int) -> tuple[Floats, Ints]:
    """Half the mean squared difference between rows of one entity that lie so far apart, and their number."""
    squares = np.square(scores[lag:] - scores[:-lag])[codes[lag:] == codes[:-lag]]
    pairs = (~np.isnan(squares)).sum(axis=0)
    return np.where(pairs > 0, np.nansum(squares, axis=0) / np.maximum(2 * pairs, 1), 1), pairs


def serial_test(codes: Ints, scores: Floats, lag: int) -> Floats:
    """For each column, in standard errors, how alike an entity's rows are at this lag."""
    variance, (semivariance, pairs) = pooled_variance(codes, scores), semivariances(codes, scores, lag)
    # Unlike a correlation, this ratio is near normal in few pairs. A slight likeness is of no use.
    ratios = np.log((variance + 1e-15) / (semivariance + 1e-15))
    return np.where((variance > 1e-11) & (pairs >= 8) & (np.abs(ratios) > 0.08), ratios * np.sqrt(pairs), 0)


def detrended(scores: Floats, times: Floats) -> Floats:
    """Less a straight line in each of a few stretches of time, which follows any smooth curve."""
    order = np.argsort(times, kind="stable")
    codes = np.arange(len(order)) * min(max(len(order) // 60, min(len(order) // 20, 3), 1), 20) // len(order)
    clock = np.where(np.isnan(scores[order]), np.nan, times[order, None] / np.abs(times).max().clip(1e-300))
    x, y = (values - group_means(codes, values)[0][codes] for values in (clock, scores[order]))
    slopes = group_means(codes, x * y)[0] / np.maximum(group_means(codes, x * x)[0], 1e-30)
    return np.asarray((y - slopes[codes] * x)[np.argsort(order)])
