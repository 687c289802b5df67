"""Java's regular expressions, whose syntax differs from Python's in ways that would go unnoticed."""

from collections.abc import Iterable

from weka_impute.bridge.jvm import java_class, java_errors, java_setup
from weka_impute.bridge.shutdown import long_call


def match_whole(expression: str, texts: Iterable[str]) -> list[bool]:
    with java_setup(f"{expression!r} is not a Java regular expression"):
        pattern = java_class("java.util.regex.Pattern").compile(expression)
    with java_errors(f"cannot match {expression!r}"):
        # Some expressions backtrack for ever.
        return long_call(lambda: [bool(pattern.matcher(text).matches()) for text in texts])
