"""What MkDocs needs beside mkdocs.yml: the pages that live outside docs/, and the Python reference."""

import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File

import weka_impute

ROOT = Path(__file__).parent.parent
OUTSIDE = {"README.md": "index.md", "CHANGELOG.md": "CHANGELOG.md", "arff_data/README.md": "sample-data.md"}


def on_files(files, config):
    for source, page in OUTSIDE.items():
        text = (ROOT / source).read_text(encoding="utf-8")
        files.append(File.generated(config, page, content=text.replace("](docs/", "](")))
    return files


def on_page_markdown(markdown, **_):
    markdown = markdown.replace("<!-- reference -->", "\n\n".join(_reference()))
    links = re.compile(rf"\]\((?:\.\./)?({'|'.join(map(re.escape, OUTSIDE))})")
    return links.sub(lambda link: f"]({OUTSIDE[link[1]]}", markdown)


def _reference():
    sections = {"Functions": [], "Imputers": [], "Injectors": [], "Tables, results and errors": []}
    functions, imputers, injectors, others = sections.values()
    for name in weka_impute.__all__:
        member = getattr(weka_impute, name)
        family = imputers if name.endswith("Imputer") else injectors if name.endswith("Injector") else others
        section = family if isinstance(member, type) else functions
        place = 0 if name in ("Imputer", "Injector") else len(section)  # the base has the calls of all
        section.insert(place, f"::: {member.__module__}.{name}")
    for title, entries in sections.items():
        yield from (f"## {title}", *entries)


class Examples(griffe.Extension):
    """Fences each doctest, which Markdown would take for a quotation."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^>>> .*(\n.+)*", r"```\n\g<0>\n```", obj.docstring.value)
