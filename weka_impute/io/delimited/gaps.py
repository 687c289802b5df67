"""The texts that stand for a gap."""

_SPREADSHEET_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}

# In any column.
ALWAYS = frozenset(
    {"", "\u00a0", "?", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", "NaT", "\\N"}
    | _SPREADSHEET_ERRORS
)
# Among numbers and dates. Among words they may be a country's code or "no pain".
DOUBTFUL = frozenset({"NA", "None"})
# Among numbers and dates. Among words they are labels: sodium, a name, a sign.
AMONG_VALUES = ALWAYS | DOUBTFUL | {"na", "Na", "Nan", "NAN", "Null", "N/a", "n.a.", "N.A.", "."}
