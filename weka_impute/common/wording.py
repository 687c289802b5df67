"""Small pieces of English that messages and reports share."""

from collections.abc import Mapping, Sequence

LONGEST_NAME = 60


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str, longest: int = LONGEST_NAME) -> str:
    r"""A user's name or label on one line of bounded length, with control characters spelled out.

    >>> print(printable("two\nlines"), printable("abcdefghij", 7))
    two\nlines abc…hij
    """
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"  # names often differ at the end
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def listed(names: Sequence[str], most: int = 6, longest: int = LONGEST_NAME) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(printable(name, longest) for name in names[:most]) + more


def by_reason(reasons: Mapping[str, str]) -> dict[str, list[str]]:
    """The names that share each reason."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return names


def settings_text(settings: Mapping[str, str | float]) -> str:
    """
    >>> settings_text({"rule": "gdm", "rate": 1 / 3})
    'rule gdm, rate 0.333'
    """
    return ", ".join(f"{k} {v:.3g}" if isinstance(v, float) else f"{k} {v}" for k, v in settings.items())
