"""Predictive mean matching (Little 1988): a recipient takes after a donor whose score is near its own."""

from typing import NamedTuple

import numpy as np

from weka_impute.table import Floats, Ints

_NEAREST = 8
_DECIMALS = 5  # scores are of the order of 1, and the trees' single precision must not break their ties
_SPIKE = 0.05  # a value that this share of the donors hold, as 0 in a column of amounts, is never shifted


class Scored(NamedTuple):
    """A column's donors."""

    values: Floats
    scores: Floats  # one column for a number, or a column for each label
    weights: Floats
    noise: float  # how much further their scores scatter than the recipients'
    n_nearest: int


def count_nearest(row_weights: Floats) -> int:
    """How many donors a recipient chooses among. Uneven weights get their due only among many."""
    return round(_NEAREST * (1 + 4 * row_weights.std() / row_weights.mean()))


def match(donor_scores: Floats, weights: Floats, n_nearest: int, scores: Floats, luck: Floats) -> Ints:
    """For each score one donor, by weight, from the nearest and from all that tie with the last of these."""
    order = np.argsort(donor_scores, kind="stable")
    ranked, mass = donor_scores[order].round(_DECIMALS), np.concatenate([[0], np.cumsum(weights[order])])
    width = min(n_nearest, len(order) // 4 + 2, len(order))  # among few donors, nearness must still count
    first = np.searchsorted((ranked[:-width] + ranked[width:]) / 2, scores.round(_DECIMALS))
    low, high = (
        np.searchsorted(ranked, ranked[first]),
        np.searchsorted(ranked, ranked[first + width - 1], "right"),
    )
    chosen = np.searchsorted(mass, mass[low] + luck * (mass[high] - mass[low]), "right") - 1
    return order[np.clip(chosen, low, high - 1)]


def draw_numbers(
    donors: Scored, scores: Floats, luck: Floats, bands: tuple[Ints, Ints] | None = None
) -> Ints:
    """For each recipient, a donor whose value is nearest to its score plus a matched donor's residual.

    The matched donor's own value would pull recipients back to where donors are many, and flatten slopes.
    With `bands`, the donors' and the recipients', a match stays within a band.
    """
    own, theirs = scores[:, 0], donors.scores[:, 0]
    keys, aims = theirs, _blurred(own, donors.noise, luck[1]).clip(theirs.min(), theirs.max())
    if bands:
        apart = np.ceil(3 * np.ptp(theirs)) + 1
        keys, aims = keys + apart * bands[0], aims + apart * bands[1]
    matched = match(keys, donors.weights, donors.n_nearest, aims, luck[0])
    distinct, holders, ranks, counts = np.unique(
        donors.values, return_index=True, return_inverse=True, return_counts=True
    )
    wanted = donors.values[matched] + (own - theirs[matched])
    nearest = holders[np.searchsorted((distinct[1:] + distinct[:-1]) / 2, wanted)]
    return np.where(counts[ranks[matched]] > max(_SPIKE * len(ranks), 2), matched, nearest)


def draw_labels(donors: Scored, scores: Floats, luck: Floats) -> Floats:
    """Labels, settled one at a time from the rarest: a matched donor has either that label or a later one.

    Matching turns the scores into true frequencies, however timid or bold the models are.
    """
    counts = np.bincount(donors.values.astype(np.intp))
    order = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]
    theirs, own = _shares_of_rest(donors.scores[:, order]), _shares_of_rest(scores[:, order])
    drawn = np.full(len(scores), float(order[-1]))
    left, waiting = np.arange(len(donors.values)), np.arange(len(scores))
    for step, label in enumerate(order[:-1]):
        aims = _blurred(own[waiting, step], donors.noise, luck[-1, waiting])
        matched = match(theirs[left, step], donors.weights[left], donors.n_nearest, aims, luck[step, waiting])
        settled = donors.values[left[matched]] == label
        drawn[waiting[settled]] = label
        left, waiting = left[donors.values[left] != label], waiting[~settled]
    return drawn


def _shares_of_rest(scores: Floats) -> Floats:
    """Each label's score as a share of its own and the later ones."""
    positive = np.maximum(scores, 1e-3)
    return positive / np.cumsum(positive[:, ::-1], axis=1)[:, ::-1]


def _blurred(scores: Floats, deviation: float, luck: Floats) -> Floats:
    """As scattered as the donors' scores, or equal recipients would share the few donors in their middle."""
    return scores + deviation * np.sqrt(12) * (luck - 0.5)
