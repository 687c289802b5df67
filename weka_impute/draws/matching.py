"""Predictive mean matching (Little 1988): a recipient takes after a donor whose score is near its own."""

import numpy as np

from weka_impute.draws.scores import T
from weka_impute.table import Floats, Ints

_SPIKE = 0.05  # a value that this share of the donors hold, as 0 in a column of amounts, is never shifted


class Ranking:
    """Donors in order of score."""

    def __init__(self, scores: Floats, weights: Floats, reach: int | None = None) -> None:
        self._order = np.argsort(scores, kind="stable")
        self._scores = scores[self._order]
        self._mass = np.concatenate([[0], np.cumsum(weights[self._order])])
        self._reach = min(T["half"] if reach is None else reach, (len(scores) + 7) // 8)

    def match(self, scores: Floats, luck: Floats) -> Ints:
        """For each score one donor, by weight, from the nearest on both sides or from all that tie."""
        first, last = (np.searchsorted(self._scores, scores, side) for side in ("left", "right"))
        width = np.clip(last - first, 2 * self._reach, None).clip(1, len(self._order))
        low = np.clip((first + last - width) // 2, 0, len(self._order) - width)
        mass = self._mass[low] + luck * (self._mass[low + width] - self._mass[low])
        return self._order[np.clip(np.searchsorted(self._mass, mass, "right") - 1, low, low + width - 1)]


def draw_numbers(
    values: Floats, donor_scores: Floats, weights: Floats, scores: Floats, noise: float, luck: Floats
) -> Ints:
    """For each recipient, a donor whose value is nearest to its score plus a matched donor's residual.

    The matched donor's own value would pull recipients back to where donors are many, and flatten slopes.
    """
    matched = Ranking(donor_scores, weights).match(_blurred(scores, noise, luck[1]), luck[0])
    distinct, holders, ranks, counts = np.unique(values, True, True, True)
    aims = values[matched] + (scores - donor_scores[matched])
    nearest = holders[np.searchsorted((distinct[1:] + distinct[:-1]) / 2, aims)]
    return np.where(counts[ranks[matched]] > max(_SPIKE * len(values), 2), matched, nearest)


def draw_labels(
    labels: Floats, donor_scores: Floats, weights: Floats, scores: Floats, noise: float, luck: Floats
) -> Floats:
    """Labels, settled one at a time from the rarest: a matched donor either has that label or a later one.

    Matching makes the scores' shares into true frequencies, however timid or bold the models are.
    """
    counts = np.bincount(labels.astype(np.intp))
    order = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]
    donor_shares, shares = _shares_of_rest(donor_scores[:, order]), _shares_of_rest(scores[:, order])
    drawn = np.full(len(scores), float(order[-1]))
    donors, waiting = np.arange(len(labels)), np.arange(len(scores))
    for step, label in enumerate(order[:-1]):
        ranking = Ranking(donor_shares[donors, step], weights[donors])
        aims = _blurred(shares[waiting, step], noise, luck[-1, waiting])
        settled = labels[donors[ranking.match(aims, luck[step, waiting])]] == label
        drawn[waiting[settled]] = label
        donors, waiting = donors[labels[donors] != label], waiting[~settled]
    return drawn


def _shares_of_rest(scores: Floats) -> Floats:
    """Each label's score as a share of its own and the later ones."""
    positive = np.maximum(scores, 1e-3)
    return positive / np.cumsum(positive[:, ::-1], axis=1)[:, ::-1]


def _blurred(scores: Floats, deviation: float, luck: Floats) -> Floats:
    return scores + deviation * np.sqrt(12) * (luck - 0.5)
