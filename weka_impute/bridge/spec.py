"""A WEKA object as text: its class name and options."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from weka_impute.bridge.jvm import java_class, java_setup
from weka_impute.bridge.option_strings import split_options
from weka_impute.errors import ImputeError
from weka_impute.stored import Stored


class UnknownClassError(ImputeError):
    pass


@dataclass(frozen=True)
class WekaSpec(Stored):
    """The only form in which a model holds a WEKA class name, so that loading can check every one."""

    text: str

    @property
    def short_name(self) -> str:
        return "".join(self.text.split()[:1]).rpartition(".")[2]

    def create(self, base: str) -> Any:
        """A new, untrained object, which must be of the Java type `base`."""
        name, *options = split_options(_nested_in_one_thread(self.text)) or [""]
        with java_setup(f"cannot set up {self.text!r}"):
            made = _find(name, base)()
            if options:
                # WEKA blanks the options that it has read; what is left was not understood.
                words = java_class("java.lang.String")[:](options)
                if isinstance(made, java_class("weka.core.OptionHandler")):
                    made.setOptions(words)
                java_class("weka.core.Utils").checkForRemainingOptions(words)
        return made


def _nested_in_one_thread(text: str) -> str:
    """An ensemble's threads swallow errors, and `build_classifier` can mend only the outermost one."""
    outer, *nested = re.split(r'(\s--\s|")', text, maxsplit=1)
    return outer + re.sub(r"(?<=\s-num-slots)\s+[0-9]+", " 1", "".join(nested))


@cache
def _find(name: str, base: str) -> Any:
    """The class of this name. As in WEKA, the end of a name will do, and installed packages count."""
    import jpype

    wanted = java_class(base)
    loader = java_class("weka.core.WekaPackageClassLoaderManager")
    try:
        found = jpype.JClass(loader.forName(name))
    except jpype.JException:
        java_class("weka.core.WekaPackageManager").loadPackages(False, True, False)
        matches = java_class("weka.Run").findSchemeMatch(wanted.class_, name, False, True) if name else []
        if len(matches) != 1:
            remedy = (
                " or ".join(sorted(map(str, matches))) or "its full class name, and install its WEKA package"
            )
            raise UnknownClassError(
                f"WEKA has no single {base.rpartition('.')[2]} named {name!r}: give {remedy}"
            ) from None
        found = jpype.JClass(loader.forName(matches[0]))
    if not issubclass(found, wanted):
        raise ImputeError(f"{name} is not a {base}: name a class that is")
    return found
