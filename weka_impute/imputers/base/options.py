"""The options that unrelated methods share."""

from typing import Any

from weka_impute.options import option


def max_donors_option() -> Any:
    return option(
        default=None, minimum=1, help="Search a random sample of about this many rows, to save time."
    )


def as_original_option() -> Any:
    return option(default=False, help="Give the cells of the original WEKA package, with its faults.")
