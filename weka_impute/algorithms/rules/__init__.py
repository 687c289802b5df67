"""Rules between the cells of a row: finding them, reading stated ones, and filling gaps by them."""

from weka_impute.algorithms.rules.rule_set import Rules
from weka_impute.algorithms.rules.search import find_rules
from weka_impute.algorithms.rules.stating import check_rules

__all__ = ["Rules", "check_rules", "find_rules"]
