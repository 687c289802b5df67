"""Blanks the cells that hold one of a list of codes."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from weka_impute.bridge.option_strings import split_options
from weka_impute.injectors.matching import MatchingInjector
from weka_impute.options import option
from weka_impute.table import Floats


class ValuesInjector(MatchingInjector):
    """Blanks the cells that hold one of the codes: a label exactly as written, a number in any spelling.

    >>> ValuesInjector(values="-999 N/A").fit_transform([[1.0], [-999.0]]).tolist()
    [[1.0], [nan]]
    """

    name = "values"
    weka_scheme = "Values"

    values: str = option(
        default="",
        help='The codes, with blanks between them and double quotes around words: -999 "not known".',
    )

    def _match_texts(self, texts: Sequence[str]) -> list[bool]:
        codes = set(split_options(self.values))
        return [text in codes for text in texts]

    def _match_numbers(self, numbers: Floats) -> list[bool]:
        codes = []
        for word in split_options(self.values):
            with suppress(ValueError):
                codes.append(float(word))
        return list(np.isin(numbers, codes))
