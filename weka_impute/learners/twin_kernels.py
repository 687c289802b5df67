"""Compares rows with every donor."""

from typing import Any

import numpy as np

from weka_impute.learners.compiled import kernel

Array = Any


@kernel(fastmath={"contract", "nsz"})
def likest(donors: Array, rewards: Array, units: Any, rows: Array, found: Array, odds: Array) -> None:
    """For each row, the donors of other units with the highest log odds of being its twin, the best first.

    `donors` has a row for each column. A cell earns its column's reward less its squared distance, but loses
    at most 2, since twins may differ in a few columns.
    """
    donor_units, row_units = units
    scores = np.empty(donors.shape[1], np.float32)
    for row in range(len(rows)):
        scores[:] = 0
        for column in range(len(donors)):
            value, reward, others = rows[row, column], rewards[column], donors[column]
            for donor in range(len(scores) if value == value else 0):
                score = reward - (value - others[donor]) * (value - others[donor])
                score = np.float32(-2) if score < -2 else score
                scores[donor] += score if score == score else np.float32(0)
        best = odds[row]
        for donor in range(len(scores)):
            if scores[donor] > best[-1] and donor_units[donor] != row_units[row]:
                place = len(best) - 1
                while place and best[place - 1] < scores[donor]:
                    best[place], found[row, place] = best[place - 1], found[row, place - 1]
                    place -= 1
                best[place], found[row, place] = scores[donor], donor
