"""Settings for a table, chosen from its size and its share of gaps."""

from dataclasses import dataclass

import numpy as np

from weka_impute.neural.practice import Practice
from weka_impute.neural.rules import RULES, GradientDescent, RuleName
from weka_impute.neural.training import check_memory
from weka_impute.table import Table

BATCH_ROWS = 256  # in one step of gd or gdm
FINISH = 0.25  # of the epochs so far, added with the held-out cells among the targets
_LESSON_CELLS = 4_000_000
# Work is counted in weights times rows, so that the same table gets the same plan on any machine.
_WORK = 1.5e10
_WORK_PER_ROW = 7000  # what it takes to perturb a row


@dataclass(frozen=True)
class Plan:
    rule: RuleName
    hidden: int
    starts: int
    epochs: int  # at most, if it stops early
    stops_early: bool
    lesson_rows: int  # perturbed rows in an epoch
    quiz_rows: int  # held-out cells, at most


def perturbation_rate(table: Table) -> float:
    """Hiding many cells keeps a small table from being learnt by heart, but a table with few gaps of its own
    is better served by rows that are nearly complete, like those to be filled.
    """
    by_size = np.clip(0.3 - 0.1 * np.log10(len(table) / 200), 0.1, 0.3)
    share = table.gaps.mean()
    return round(float(by_size * (min(1, 0.5 + 2 * share) if share else 1)), 3)


def make_plan(
    practice: Practice,
    rule: RuleName | None = None,
    hidden: int | None = None,
    epochs: int | None = None,
    starts: int | None = None,
) -> Plan:
    """Keep the settings that are given and choose the others. Refuses a choice that would exhaust memory."""
    rows, ends = len(practice), practice.coding.shape(1)
    most_rows = max(BATCH_ROWS, _LESSON_CELLS // max(ends.inputs, ends.outputs))
    # Small steps on fresh perturbations did best at every size measured, and need the least memory.
    rule = rule or "gdm"
    if issubclass(RULES[rule], GradientDescent):
        hidden, most_epochs = hidden or (64 if rows < 1000 else 128), 100
        work = (practice.coding.shape(hidden).size + _WORK_PER_ROW) * most_epochs * (1 + FINISH)
        affordable = _WORK * np.clip(rows / 4000, 1, 5) / work
        lesson_rows = -(-int(min(24 * rows, affordable, most_rows)) // BATCH_ROWS) * BATCH_ROWS or BATCH_ROWS
        starts = starts or int(np.clip(affordable / lesson_rows, 1, 3))
        rows_at_once = BATCH_ROWS
    else:
        hidden = hidden or (int(np.clip(400 // (ends.inputs + 1), 5, 15)) if rule == "lm" else 32)
        most_epochs, starts = 100 if rule == "lm" else 300, starts or 3
        copies = 1 if practice.is_monotone else 32
        lesson_rows = rows_at_once = min(copies * rows, 4096 if rule == "lm" else 16384, most_rows)
    check_memory(rule, practice.coding.shape(hidden), rows_at_once, even=False)
    return Plan(
        rule, hidden, starts, epochs or most_epochs, epochs is None, lesson_rows, min(4000, most_rows)
    )
