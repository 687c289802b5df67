"""What MkDocs needs beside mkdocs.yml: the pages that live outside docs/, and the Python reference."""

import inspect
import re
from dataclasses import fields
from pathlib import Path

import griffe
from mkdocs.structure.files import File

import weka_impute
from weka_impute.options import Configurable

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


class Docstrings(griffe.Extension):
    """Adds the options, which only running the code shows, and fences each doctest."""

    def on_instance(self, *, obj, **_):
        if not obj.docstring:
            return
        text = obj.docstring.value
        public = obj.name in weka_impute.__all__ and getattr(weka_impute, obj.name)
        if public and obj.path == f"{public.__module__}.{obj.name}":
            text = inspect.getdoc(public) + _own_options(public)
        obj.docstring.value = re.sub(r"(?m)^>>> .*(\n.+)*", r"```pycon\n\g<0>\n```", text)


def _own_options(public):
    """Those that the base of all imputers or injectors does not list already."""
    if not (isinstance(public, type) and issubclass(public, Configurable)):
        return ""
    bases = [base for base in (weka_impute.Imputer, weka_impute.Injector) if base in public.__mro__[1:]]
    shared = [own for base in bases for own in fields(base)]
    listed = (own for own in fields(public) if own.metadata and own not in shared)
    return "\n\n" + "\n".join(f"- `{own.name}={own.default!r}`: {own.metadata['help']}" for own in listed)
