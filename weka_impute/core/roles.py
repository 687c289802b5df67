"""Columns that are not what their type says: identifiers, codes and tick boxes."""

import re

import numpy as np

from weka_impute.table import Attribute, Floats, Ints, Table

_ENTITIES = (
    "account|acct|animal|booking|case|claim|client|company|contract|cust|customer|device|doc|document|emp|"
    "employee|firm|household|hh|invoice|item|loan|member|order|participant|passenger|patient|person|"
    "obs|pat|policy|prod|product|record|ref|reference|respondent|row|sample|school|session|site|station|"
    "store|student|subj|subject|ticket|transaction|user|vendor"
)
# These are matched against a name's words in lower case, with a space between each two.
_KEY_NAME = re.compile(
    rf"^id(num|no)?\b|\b(({_ENTITIES})?(id|key|code)|({_ENTITIES}) ?(no|nr|num|number)|"
    r"[gu]u?id|identifier|pk|ssn|mrn|npi|isbn|ean|upc|gtin|imei|iban|sku|barcode|serial|e ?mail|"
    r"identifiant|identificador|c[oó]digo|codice|kennung|matr[ií]cul[ae]|c[eé]dula|dni|cpf|siret|"
    r"(zip|post|postal|pin)code|zip|plz|fips|naics)( (no|nr|num|number))?( ?\d+)?$"
)
# These may also name a count, a gas or a lipid, so the numbers must agree.
_DOUBTFUL_NAME = re.compile(
    r"phone|tele?f|\b(tel|mobile|fax)\b|(\bno|nr|num|number|nummer|n[uú]m[eé]ro|(?<!pa)(?<!\bb)id)( ?\d+)?$"
)
_ENTITY_NAME = re.compile(rf"^({_ENTITIES}|index|rownames|unnamed 0)$|\bref(erence)?$")
_PERSON_NAME = re.compile(r"\b(full|first|last|sur|user)?name$")
_MEASURE_NAME = re.compile(
    r"\b(year|yr|quarter|month|week|day|date|hour|minute|second|time|timestamp|ts|epoch|period|wave|visit|"
    r"step|t|cycle|amount|total|sum|price|cost|salary|income|revenue|sales|gdp|pop|population|volume|size|bytes|"
    r"count|per|mean|avg|mach|reynolds|atomic|octane|sunspot)s?\b"
)
_KEY_TEXT = re.compile(r"\S+@\S+\.\S+|\w+://\S+|\+?[\d ()./-]{7,}|[\w-]*\d{3}[\w-]*")
_TICKS = {"x", "t", "y", "yes", "true", "1", "on", "checked", "selected", "ticked", "✓", "✔"}


def is_surely_identifier(labels: int, cells: int) -> bool:
    """So many labels that seldom recur are beyond any method."""
    return labels > 100 and labels > 0.9 * cells


def labels_identify(attribute: Attribute, seen: Ints, cells: int) -> bool:
    """Whether labels that do not recur name their rows. The fewer they are, the more it takes."""
    if attribute.ordered or len(seen) < max(2, 0.8 * cells):
        return False
    if len(seen) == cells >= 12 or (cells >= 20 and len(seen) > 0.9 * cells):
        return True
    name = _words(attribute.name)
    named = _KEY_NAME.search(name) or _PERSON_NAME.search(name)
    return bool(named) or all(_KEY_TEXT.fullmatch(attribute.labels[code]) for code in seen)


def may_be_key(name: str, values: Floats, low: float) -> bool:
    """Whether the numbers could be identifiers or codes. This spares most columns a sort."""
    if low % 1:
        return False
    words = _words(name)
    if low < 1000 and not any(pattern.search(words) for pattern in (_KEY_NAME, _DOUBTFUL_NAME, _ENTITY_NAME)):
        return False
    return all((part == np.round(part)).all() for part in (values[:50], values))


def numbers_identify(table: Table, index: int, distinct: Floats, cells: int) -> bool:
    """Whether whole numbers that do not recur are keys or phone numbers, rather than amounts or times."""
    name, (low, high) = _words(table.names[index]), distinct[[0, -1]]
    if len(distinct) < 0.8 * cells or low < 0:
        return False
    if _KEY_NAME.search(name) or _MEASURE_NAME.search(name):
        return bool(_KEY_NAME.search(name))
    counts_up = bool(high - low < 1.5 * len(table) and len(distinct) >= 0.95 * cells)
    if _DOUBTFUL_NAME.search(name) or _ENTITY_NAME.search(name):
        never_recur = len(distinct) == cells > max(12, np.sqrt(12 * (high - low)))  # chance would repeat six
        return bool(
            low >= 1e6 or never_recur or (counts_up and cells >= 5) or (low >= 1000 and high < 2 * low)
        )
    if len(distinct) < max(5, 0.98 * cells):
        return False
    since_1970 = any(9.4e8 <= low / unit <= high / unit < 2.2e9 for unit in 1000.0 ** np.arange(4))
    if since_1970 or 1500 <= low <= 2200:  # times and years
        return False
    if counts_up:
        return bool(low >= 1000 and cells >= 20 and not _follows_another(table, index))
    is_long = low >= 1e8 and high < 10 * low and (distinct % 10 == 0).mean() < 0.5
    return bool(is_long and not _follows_another(table, index))


def numbers_are_codes(name: str, distinct: Floats, counts: Ints) -> bool:
    """Whether whole numbers recur as postcodes do, so that the numbers between them mean nothing."""
    words = _words(name)
    if _KEY_NAME.search(words) or _ENTITY_NAME.search(words):
        return True
    if _MEASURE_NAME.search(words):
        return False
    low, high = distinct[[0, -1]]
    recur = (counts == 1).sum() <= 0.1 * counts.sum()
    sparse = len(distinct) < 0.2 * (high - low) and (distinct % 5 == 0).mean() < 0.9
    return bool(recur and sparse and low >= 1000 and high < 100 * low)


def is_tick_box(attribute: Attribute, value: float, cells: int, rows: int, usual_gaps: float) -> bool:
    """Whether a column's one value marks some rows, so that its blanks say no.

    `usual_gaps` is the share of gaps in the table's other columns.
    """
    gaps, label = rows - cells, attribute.labels[int(value)].lower() if attribute.is_nominal else ""
    # A constant lacks about as many cells as other columns do. A mark such as x needs less of an excess.
    if label and (label in _TICKS or label == attribute.name.lower()):
        return gaps >= 2 and gaps > min(0.05 + usual_gaps, 0.5) * rows
    many = gaps >= 3 and gaps >= min(0.2 + usual_gaps, 0.5 + usual_gaps / 2) * rows
    return many and (attribute.is_nominal or (value == 1 and cells > 1))


def _words(name: str) -> str:
    """
    >>> _words("CustomerID"), _words("phone_no2"), _words("Unnamed: 0")
    ('customer id', 'phone no2', 'unnamed 0')
    """
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _follows_another(table: Table, index: int) -> bool:
    """Whether the column goes closely with another number, as an amount may and a key does not."""
    cells = table.cells[:: len(table) // 1000 + 1]
    for other, attribute in enumerate(table.attributes):
        pairs = cells[:, [index, other]]
        pairs = pairs[np.isfinite(pairs).all(axis=1)]
        if other != index and attribute.is_quantity and len(pairs) > 4:
            with np.errstate(all="ignore"):
                if np.min(np.abs(np.corrcoef(pairs.T))) > max(0.7, 2.2 / np.sqrt(len(pairs))):
                    return True
    return False
