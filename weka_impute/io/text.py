"""Bytes to text."""

from contextlib import suppress

from weka_impute.errors import ImputeError

# A few short names cannot tell one 8-bit code page from another, so only the commonest is on offer.
_CANDIDATES = ["utf_16", "utf_32", "cp1252"]


def decode(data: bytes, encoding: str | None = None, name: str = "the input") -> tuple[str, str]:
    """The text without its byte-order mark, and a codec that writes it back with one if it had one.

    >>> decode("Zürich,Genève".encode("cp1252"))
    ('Zürich,Genève', 'cp1252')
    """
    codec = encoding or "utf-8"
    with suppress(UnicodeError, LookupError):
        text = data.decode(codec)
        return text.removeprefix("\ufeff"), "utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else codec
    if encoding:
        raise ImputeError(f"{name} cannot be read as {encoding}: give its real encoding with --encoding")
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_CANDIDATES, threshold=0.5, preemptive_behaviour=False).best()
    if best is None:
        raise ImputeError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252: name its encoding with --encoding"
        )
    return str(best), best.encoding


def count_lines(text: bytes) -> int:
    """The line ends, as an editor counts them."""
    return text.count(b"\n") + (text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0)
