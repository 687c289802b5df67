"""The parts of a self-contained HTML page. Every text is escaped here, and nowhere else."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from weka_impute import __version__
from weka_impute.evaluation.results import Cell, Sheet

# The page loads nothing and runs nothing, whatever a name in it says.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def page(title: str, subtitle: str, parts: Iterable[str]) -> str:
    style = files(__package__).joinpath("style.css").read_text("utf-8")
    body = "\n".join(filter(None, parts))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{escape(title)}</h1><p>{escape(subtitle)}</p></header>
<main>
{body}
</main>
<footer>Made by weka-impute {__version__}</footer>
</body>
</html>
"""


def section(title: str, *parts: str, level: int = 2) -> str:
    return "\n".join(
        ["<section>", f"<h{level}>{escape(title)}</h{level}>", *filter(None, parts), "</section>"]
    )


def figures(values: dict[str, str]) -> str:
    """A row of large numbers, by what they count."""
    items = (f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in values.items())
    return f'<dl class="figures">{"".join(items)}</dl>'


def findings(sentences: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
    return f'<ul class="findings">{items}</ul>' if items else ""


def note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>' if text else ""


def legend(colours: dict[str, str]) -> str:
    keys = (
        f'<span><i style="background:{colour}"></i>{escape(name)}</span>' for name, colour in colours.items()
    )
    return f'<p class="legend">{"".join(keys)}</p>'


def plot(svg: str, shows: str) -> str:
    return f'<figure role="img" aria-label="{escape(shows)}">{svg}</figure>'


def grid(cards: Iterable[tuple[str, str, str]], wide: bool = False) -> str:
    """Small plots, each with a title and a remark. `wide` ones have a line each."""
    items = (
        f"<figure><figcaption><b>{escape(title)}</b> {escape(remark)}</figcaption>{svg}</figure>"
        for title, remark, svg in cards
    )
    return f'<div class="grid{" single" * wide}">{"".join(items)}</div>'


def table(sheet: Sheet, bar: str | None = None) -> str:
    """`bar` names a column of shares, from 0 to 1, that are also drawn."""
    numeric = sheet.numeric
    titles = [_cell("th", text, right) for text, right in zip(sheet.titles, numeric, strict=True)]
    if bar:
        after = sheet.headers.index(bar) + 1
        titles.insert(after, '<td class="bar"></td>')
    rows = []
    for row, shown in zip(sheet.rows, sheet.shown(), strict=False):
        cells = [_cell("td", text, right) for text, right in zip(shown, numeric, strict=True)]
        if bar:
            cells.insert(after, _bar(row[after - 1]))
        rows.append(f"<tr>{''.join(cells)}</tr>\n")
    markup = f"<table><thead><tr>{''.join(titles)}</tr></thead><tbody>\n{''.join(rows)}</tbody></table>"
    return f'<div class="wide">{markup}</div>{note(sheet.footnote())}'


def _bar(share: Cell) -> str:
    drawn = f'<span><i style="width:{min(share, 1):.1%}"></i></span>' if isinstance(share, float) else ""
    return f'<td class="bar">{drawn}</td>'


def _cell(tag: str, text: str, right: bool) -> str:
    return f'<{tag} class="number">{escape(text)}</{tag}>' if right else f"<{tag}>{escape(text)}</{tag}>"
