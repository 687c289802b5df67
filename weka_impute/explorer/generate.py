"""Writes the generated part of the WEKA package. `gradle wekaPackage` runs it.

python -m weka_impute.explorer.generate FOLDER
"""

import hashlib
import sys
from pathlib import Path

from weka_impute import __version__
from weka_impute.explorer.catalog import families, stamp
from weka_impute.explorer.editors import PACKAGE, class_name, editor_source, package_of
from weka_impute.explorer.installing import NAME, STAMP_KEY

_JAVA = Path(__file__).parents[2] / "java_ext"
_CATALOG = """\
// Generated from the methods of weka-impute. Do not edit.
package {package};

final class Catalog {{
  static final String STAMP = "{stamp}";

  static Scheme[] all() {{
    return new Scheme[] {{
{schemes}
    }};
  }}
}}
"""
_DESCRIPTION = f"""\
PackageName={NAME}
Version={__version__}
Title=Fill missing values in mixed tables
Category=Preprocessing
Author=The weka-impute project
Maintainer=The weka-impute project
License=GPL-3.0-or-later
Description=The filters ImputeMissingValues and InjectMissingValues, with every method of weka-impute. \\
  They need its Python package.
Depends=weka (>=3.8.6)
"""


def sources() -> dict[str, str]:
    """The Java classes, by their full names."""
    editors = {
        f"{package_of(family)}.{class_name(family, scheme)}": editor_source(family, scheme)
        for family, schemes in families().items()
        for scheme in schemes.values()
    }
    listed = "\n".join(f"      new {name}()," for name in editors)
    return editors | {f"{PACKAGE}.Catalog": _CATALOG.format(package=PACKAGE, stamp=stamp(), schemes=listed)}


def sources_digest() -> str:
    """Of all that the package is built from. Unlike its bytes, this does not depend on the compiler."""
    written = sorted([*_JAVA.glob("src/**/*.java"), *_JAVA.glob("package/*.props")], key=Path.as_posix)
    texts = [file.read_text(encoding="utf-8") for file in written] + [*sources().values(), _DESCRIPTION]
    return hashlib.sha256("".join(texts).encode()).hexdigest()


def main(folder: Path) -> None:
    files = {f"java/{name.replace('.', '/')}.java": source for name, source in sources().items()}
    files["Description.props"] = f"{_DESCRIPTION}{STAMP_KEY}={stamp()}\nSources={sources_digest()}\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="ascii")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
