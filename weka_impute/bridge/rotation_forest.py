"""Finds the jar of WEKA's rotationForest package, which weka.jar does not include."""

from pathlib import Path

from weka_impute.bridge.home import weka_home

CLASS_NAME = "weka.classifiers.meta.RotationForest"
_JAR = "rotationForest*.jar"
_PACKAGE = Path(__file__).parent.parent


def find_jars() -> list[str]:
    """The first jar, if any, in Gradle's output or in a package of the user's WEKA."""
    packages = weka_home() / "packages"
    places = (
        (_PACKAGE.parent / "build" / "rotationForest", _JAR),
        (packages, f"*/{_JAR}"),
        (packages, f"*/lib/{_JAR}"),
    )
    return [str(jar) for folder, pattern in places for jar in sorted(folder.glob(pattern))][:1]
