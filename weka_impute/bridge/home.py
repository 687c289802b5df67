"""The folder in which WEKA keeps its packages and settings."""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any


def weka_home() -> Path:
    # pathlib would raise for a user who has no home.
    return Path(os.path.expanduser(os.environ.get("WEKA_HOME") or "~/wekafiles")).absolute()  # noqa: PTH111


def provide_home(system: Any) -> None:
    """WEKA makes folders in the user's home, and complains where it cannot, as in many containers."""
    home = system.getProperty("user.home")
    settled = (
        "WEKA_HOME" in os.environ
        or system.getProperty("WEKA_HOME")
        or os.access(f"{home}/wekafiles", os.R_OK)
    )
    if not settled and not os.access(home, os.W_OK):
        with suppress(OSError):
            scratch = tempfile.mkdtemp(prefix="wekafiles-")
            atexit.register(shutil.rmtree, scratch, ignore_errors=True)
            system.setProperty("WEKA_HOME", scratch)
