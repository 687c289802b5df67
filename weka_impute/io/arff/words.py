"""ARFF's words: how lines split into them, one by one or in bulk, and how text is quoted to make one."""

import re

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.io.spans import Bytes, Positions, Spans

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
_QUOTED_OR_COMMENT = re.compile(f"({QUOTED_OR_COMMENT})".encode())
_MEANINGFUL_BACKSLASH = re.compile(r"""\\[^'"%]""")


class InvalidLine(ImputeError):
    """What is wrong at one byte of the text. The reader adds the file's name and the line number."""

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(cause)
        self.position = position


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


def split_words(text: bytes) -> tuple[Spans, Positions]:
    """The words outside comments, and the positions of the line ends. `text` ends with one."""
    buffer = np.frombuffer(text, np.uint8)
    line_ends = _find(text, buffer, b"\r\n")
    opens, closes = _paired_quotes(text, buffer, line_ends) or _quotes_and_comments(text)
    in_word = np.zeros(len(buffer) + 1, bool)  # shifted by one, so that the first word has an edge too
    np.logical_and(buffer > ord(" "), buffer != ord(","), out=in_word[1:])
    braces = _find(text, buffer, b"{}")
    if len(opens):
        edges = np.concatenate([[0], np.column_stack([opens, closes]).ravel(), [len(buffer)]])
        roles = np.zeros(len(edges) - 1, np.uint8)  # 0 outside, 1 quoted, 2 comment
        quoted = buffer[opens] != ord("%")
        roles[1::2] = 2 - quoted
        role = np.repeat(roles, np.diff(edges))
        in_word[1:] = (in_word[1:] | (role == 1)) & (role != 2)
        braces, opens, closes = braces[role[braces] == 0], opens[quoted], closes[quoted]
    cuts = np.concatenate([opens, closes, braces, braces + 1])
    cuts = cuts[in_word[cuts] & in_word[cuts + 1]]  # where two words touch
    if len(cuts):
        starting, ending = in_word[1:] > in_word[:-1], in_word[1:] < in_word[:-1]
        starting[cuts] = ending[cuts] = True
        starts, ends = np.flatnonzero(starting), np.flatnonzero(ending)
    else:
        edges = np.flatnonzero(in_word[1:] != in_word[:-1])
        starts, ends = edges[::2].copy(), edges[1::2]
    return Spans(buffer, starts, ends - starts), line_ends


def inside_quotes(words: Spans) -> Spans:
    """The words without their quotes, but with their escapes."""
    initial = words.first_bytes()
    quoted = (initial == ord("'")) | (initial == ord('"'))
    return Spans(words.buffer, words.starts + quoted, words.lengths - 2 * quoted)


def unquote_all(words: Spans) -> list[str]:
    """`unquote` of each word: all at once, unless a backslash does more than protect a quote or a %."""
    inside = inside_quotes(words)
    ended = Spans.packed(Spans(inside.buffer, inside.starts, inside.lengths + 1).join(), inside.lengths + 1)
    ended.buffer[ended.ends - 1] = ord("\n")  # which no word holds
    lines = ended.buffer.tobytes().decode()
    if _MEANINGFUL_BACKSLASH.search(lines):
        return [unquote(word) for word in words.texts()]
    return lines.replace("\\", "").split("\n")[:-1]


def _find(text: bytes, buffer: Bytes, wanted: bytes) -> Positions:
    masks = [buffer == byte for byte in wanted if byte in text]
    return np.flatnonzero(np.logical_or.reduce(masks)) if masks else np.empty(0, np.intp)


def _paired_quotes(text: bytes, buffer: Bytes, line_ends: Positions) -> tuple[Positions, Positions] | None:
    """The quoted ranges if pairing the marks of one kind gives them, as it does in most files."""
    mark, other = (b"'", b'"') if text.find(b'"') % (len(text) + 1) > text.find(b"'") >= 0 else (b'"', b"'")
    marks = _find(text, buffer, mark)
    escaped = buffer[marks - 1] == ord("\\")
    if (buffer[marks[escaped] - 2] == ord("\\")).any():
        return None  # the backslash may itself be escaped
    marks = marks[~escaped]
    if (np.searchsorted(marks, line_ends) & 1).any():
        return None
    if not (np.searchsorted(marks, _find(text, buffer, other + b"%\\")) & 1).all():
        return None
    return marks[::2], marks[1::2] + 1


def _quotes_and_comments(text: bytes) -> tuple[Positions, Positions]:
    pieces = _QUOTED_OR_COMMENT.split(text)
    edges = np.cumsum(np.fromiter(map(len, pieces), np.intp, len(pieces)))
    opens, closes = edges[:-1:2], edges[1::2]
    buffer = np.frombuffer(text, np.uint8)
    plain_end = (
        (buffer[opens] == buffer[closes - 1]) & (buffer[closes - 2] != ord("\\")) & (closes - opens > 1)
    )
    for index in np.flatnonzero(~plain_end & (buffer[opens] != ord("%"))).tolist():
        if not is_closed(pieces[2 * index + 1].decode()):
            raise InvalidLine(
                opens[index],
                "a quote is not closed; put a value with an apostrophe in double quotes, "
                "and write a line break in a value as \\n",
            )
    return opens, closes
