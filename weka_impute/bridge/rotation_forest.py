"""Finds the jar of WEKA's rotationForest package, which weka.jar does not include."""

import os
from pathlib import Path

CLASS_NAME = "weka.classifiers.meta.RotationForest"
_JAR = "rotationForest*.jar"
_PACKAGE = Path(__file__).parent.parent


def find_jars() -> list[str]:
    """The first jar, if any, in Gradle's output or in a package of the user's WEKA."""
    # pathlib would raise for a user who has no home.
    home = os.environ.get("WEKA_HOME") or os.path.expanduser("~/wekafiles")  # noqa: PTH111
    packages = Path(home, "packages")
    places = (
        (_PACKAGE.parent / "build" / "rotationForest", _JAR),
        (packages, f"*/{_JAR}"),
        (packages, f"*/lib/{_JAR}"),
    )
    return [str(jar) for folder, pattern in places for jar in sorted(folder.glob(pattern))][:1]
