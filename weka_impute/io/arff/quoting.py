"""ARFF's words: how a line splits into them, and how text is quoted to make one."""

import re

# As in WEKA, commas and blanks alike separate words, and any run of them is one separator.
QUOTED_OR_COMMENT = (
    r"""'[^'\\\r\n]*(?:\\[^\r\n][^'\\\r\n]*)*'?|"[^"\\\r\n]*(?:\\[^\r\n][^"\\\r\n]*)*"?|%[^\r\n]*"""
)
WORD = re.compile(QUOTED_OR_COMMENT + r"""|[{}]|[^\x00- ,'"%{}]+""")
QUOTES = ("'", '"')

_ESCAPE = re.compile(r"\\([0-3][0-7]{0,2}|[4-7][0-7]?|.)", re.DOTALL)
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_NEEDS_QUOTES = re.compile(r"""[\x00- ,'"%{}\\\s]|^\??$|^<null>$""")
_ESCAPED = {code: f"\\{code:03o}" for code in range(32)} | {
    ord(plain): "\\" + letter for plain, letter in zip("\\'\"%\n\r\t", "\\'\"%nrt", strict=True)
}


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code, 8)) if code[0] in "01234567" else _CONTROLS.get(code, code)


def is_closed(word: str) -> bool:
    """Whether a word that opens a quote also closes it."""
    inside = word[1:-1]
    return len(word) > 1 and word[-1] == word[0] and (len(inside) - len(inside.rstrip("\\"))) % 2 == 0


def unquote(word: str) -> str:
    r"""The text that a word stands for.

    >>> unquote(r"'it\'s 5\%'")
    "it's 5%"
    """
    if not word.startswith(QUOTES):
        return word
    inside = word[1:-1] if is_closed(word) else word[1:]
    return _ESCAPE.sub(_unescape, inside) if "\\" in inside else inside


def quote(text: str) -> str:
    """The word for a label or a string, bare where that is safe."""
    return f"'{text.translate(_ESCAPED)}'" if _NEEDS_QUOTES.search(text) else text


def quote_name(text: str) -> str:
    """The word for a name, with as few escapes as can be, because liac-arff leaves them in names."""
    if not _NEEDS_QUOTES.search(text):
        return text
    mark = '"' if "'" in text and '"' not in text else "'"
    needed = {code: escape for code, escape in _ESCAPED.items() if chr(code) in f"\\\n\r{mark}"}
    return mark + text.translate(needed) + mark
