"""Blanks the cells that match a regular expression."""

from collections.abc import Sequence

import numpy as np

from weka_impute.bridge.regex import match_whole
from weka_impute.injectors.matching import MatchingInjector
from weka_impute.options import option
from weka_impute.table import Floats


class RegexInjector(MatchingInjector):
    """Blanks the cells whose whole text matches. A number's text is its shortest form, such as -999."""

    name = "regex"
    weka_scheme = "Regex"

    expression: str = option(default=r"\?", help="A Java regular expression.")

    def _match_texts(self, texts: Sequence[str]) -> list[bool]:
        return match_whole(self.expression, texts)

    def _match_numbers(self, numbers: Floats) -> list[bool]:
        return self._match_texts([np.format_float_positional(number, trim="-") for number in numbers])
