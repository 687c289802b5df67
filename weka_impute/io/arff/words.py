"""Finds the words of many lines at once, by the rule of `quoting.WORD`."""

import re

import numpy as np

from weka_impute.io.arff.header import InvalidLine
from weka_impute.io.arff.quoting import QUOTED_OR_COMMENT, is_closed, unquote
from weka_impute.io.spans import Bytes, Positions, Spans

_QUOTED_OR_COMMENT = re.compile(f"({QUOTED_OR_COMMENT})".encode())
_MEANINGFUL_BACKSLASH = re.compile(r"""\\[^'"%]""")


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
