"""Puts packages into a WEKA home, and runs WEKA on the embedded runtime."""

import os
import re
import subprocess
import sys
import zipfile
from importlib.resources import files
from pathlib import Path

from weka_impute import __version__
from weka_impute.bridge.home import weka_home
from weka_impute.bridge.launch import java_home
from weka_impute.errors import ImputeError
from weka_impute.explorer.catalog import stamp
from weka_impute.io.atomic import replacing

NAME = "weka-impute"
STAMP_KEY = "BuiltFor"
BUNDLED = Path(__file__).with_name(f"{NAME}-{__version__}.zip")
JAVA_FLAGS = (
    "--add-opens=java.base/java.lang=ALL-UNNAMED",  # WEKA's package loader needs it
    "--enable-native-access=ALL-UNNAMED",
    "-XX:MaxRAMPercentage=50",
    "-Dcom.github.fommil.netlib.ARPACK=com.github.fommil.netlib.F2jARPACK",  # or WEKA starts with warnings
)
_RECORD = "props/weka-impute-python.txt"  # outside the package, so that reinstalling it keeps the record


def bundled_jars() -> Path:
    """The folder in which python-weka-wrapper3 keeps WEKA."""
    return Path(str(files("weka") / "lib"))


def install(archive: Path | None = None) -> Path:
    """Install the zip, by default the one that came with weka-impute, and record this Python for it."""
    archive = (archive or BUNDLED).expanduser().absolute()
    _check(archive)
    folder = weka_home() / "packages" / NAME
    record_python()
    # WEKA keeps a list of what is installed, so unpacking the zip would not do.
    said = _package_manager("-offline", "-install-package", str(archive))
    if not _holds(folder, archive):
        raise ImputeError(f"WEKA could not install into {folder} ({said}): close WEKA and try again")
    return folder


def add(name: str) -> Path:
    """Have WEKA's package manager download one of WEKA's own packages, such as rotationForest."""
    if not re.fullmatch(r"\w[\w-]*", name):
        raise ImputeError(f"{name!r} is not the name of a WEKA package, such as rotationForest")
    folder = weka_home() / "packages" / name
    if not (folder / "Description.props").is_file():
        said = _package_manager("-install-package", name)
        if not (folder / "Description.props").is_file():
            raise ImputeError(f"WEKA could not install {name} ({said}): check the name and the network")
    return folder


def is_installed() -> bool:
    """Whether the WEKA home has the package that belongs to this weka-impute."""
    description = weka_home() / "packages" / NAME / "Description.props"
    return description.is_file() and _built_for(description.read_bytes()) == stamp()


def record_python() -> None:
    record = weka_home() / _RECORD
    try:
        record.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ImputeError(
            f"cannot create {record.parent}: {error.strerror}. Set WEKA_HOME to a writable folder"
        ) from None
    with replacing(record) as stream:
        stream.write(f"{sys.executable}\n".encode())


def launch(data: Path | None = None) -> None:
    """Open the Explorer, on a data file if one is given, and wait until it is closed."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise ImputeError("the Explorer needs a display, and DISPLAY is not set: run this on a desktop")
    opened = [str(data.absolute())] if data else []
    if status := subprocess.call(_weka("weka.gui.explorer.Explorer", *opened), env=_environment()):
        raise ImputeError(f"the Explorer ended with status {status}: see {weka_home() / 'weka.log'}")


def run(words: list[str]) -> int:
    """The exit status of `weka.Run` on these words."""
    return subprocess.call(_weka("weka.Run", *words), env=_environment())


def _package_manager(*words: str) -> str:
    """The last line of its complaints. Its status tells nothing, since it also fails with 0."""
    command = _weka("weka.core.WekaPackageManager", *words, offline="-offline" in words)
    ran = subprocess.run(command, capture_output=True, text=True, errors="replace", env=_environment())
    lines = [line for line in (ran.stderr or ran.stdout).splitlines() if line[:1].strip()]
    return lines[-1] if lines else f"status {ran.returncode}"


def _weka(main_class: str, *arguments: str, offline: bool = True) -> list[str]:
    flags = [*JAVA_FLAGS, *["-Dweka.packageManager.offline=true"] * offline]
    return [
        str(java_home() / "bin" / "java"),
        *flags,
        "-cp",
        str(bundled_jars() / "*"),
        main_class,
        *arguments,
    ]


def _environment() -> dict[str, str]:
    return os.environ | {"WEKA_HOME": str(weka_home())}


def _check(archive: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as package:
            built_for = _built_for(package.read("Description.props"))
    except OSError as error:
        raise ImputeError(f"cannot read {archive}: {error.strerror}") from None
    except (zipfile.BadZipFile, KeyError):
        built_for = None
    if built_for == stamp():
        return
    if archive == BUNDLED:
        raise ImputeError(
            "the options have changed since the WEKA package was built: run `gradle wekaPackage`"
        )
    found = f"was built for {built_for}, not {stamp()}" if built_for else "is not weka-impute's WEKA package"
    raise ImputeError(f"{archive} {found}: run `weka-impute explorer install` without a file")


def _built_for(description: bytes) -> str | None:
    pairs = (line.partition("=") for line in description.decode("latin-1").splitlines())
    return next((value for key, _, value in pairs if key == STAMP_KEY), None)


def _holds(folder: Path, archive: Path) -> bool:
    with zipfile.ZipFile(archive) as package:
        names = [name for name in package.namelist() if not name.endswith("/")]
        return all((folder / n).is_file() and (folder / n).read_bytes() == package.read(n) for n in names)
