"""A method and its options as one line of WEKA options, such as `IRSSI -num-epochs 3`."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from weka_impute.bridge.option_strings import split_options
from weka_impute.common import limits
from weka_impute.errors import ImputeError
from weka_impute.options import Configurable, option

Scheme = TypeVar("Scheme", bound=Configurable)

# The originals take these, and they change no cell.
_WITHOUT_EFFECT = ("-debug-info", "-output-debug-info", "-do-not-check-capabilities")


def parse_scheme(text: str, family: Mapping[str, type[Scheme]]) -> Scheme:
    """The first word is a method's name here, or its class in the original packages, short or in full."""
    name, *words = split_options(text) or [""]
    scheme = _find(name, family)
    by_flag = {declared.weka: declared for declared in scheme.options().values()}
    settings: dict[str, Any] = {}
    remaining = iter(words)
    for flag in remaining:
        if flag in _WITHOUT_EFFECT:
            continue
        if flag not in by_flag:
            raise ImputeError(
                f"{name.rpartition('.')[2]} has no option {flag!r}: it takes {' '.join(by_flag)}"
            )
        declared = by_flag[flag]
        if declared.type is bool:
            settings[declared.name] = not declared.default
        elif (word := next(remaining, None)) is None:
            raise ImputeError(f"{flag} needs a value: {declared.legal_values}")
        elif declared.repeatable:
            settings.setdefault(declared.name, []).append(declared.parse(word, flag))
        elif declared.name in settings:
            raise ImputeError(f"{flag} is given twice: give it once")
        else:
            settings[declared.name] = declared.parse(word, flag)
    return scheme(**settings)


def stages_option(subject: str, example: str) -> Any:
    """Declare the `stages` of a scheme that runs others in turn."""
    return option(
        default=(),
        role="scheme",
        cli="--stage",
        weka="-algorithm",
        help=f'{subject} with its options in WEKA\'s form, such as "{example}". Give it once for each stage.',
    )


def check_nesting(outer: Any) -> None:
    """Refuse stages, given as objects, that hold stages beyond the limit, or hold themselves."""
    level = [outer]
    for _ in range(limits.NESTING):
        inner = (stage for multi in level if isinstance(multi.stages, Sequence) for stage in multi.stages)
        level = list({id(stage): stage for stage in inner if hasattr(stage, "stages")}.values())
    if level:
        raise ImputeError(f"the stages are {limits.TOO_DEEP}")


def parse_stages(stages: Any, family: Mapping[str, type[Scheme]], base: type[Scheme]) -> list[Scheme]:
    """A list of schemes, each given as an object or as its line of options."""
    if isinstance(stages, str) or not all(isinstance(stage, (str, base)) for stage in stages):
        raise ImputeError(
            f"stages must be a list of {base.__name__.lower()}s or of their option strings, not {stages!r}"
        )
    return [parse_scheme(stage, family) if isinstance(stage, str) else stage for stage in stages]


def _find(name: str, family: Mapping[str, type[Scheme]]) -> type[Scheme]:
    originals = {getattr(scheme, "weka_scheme", None) or own: scheme for own, scheme in family.items()}
    known = {key.lower(): scheme for key, scheme in {**family, **originals}.items()}
    if (short := name.rpartition(".")[2].lower()) not in known:
        raise ImputeError(f"this filter has no scheme {name!r}: choose one of {', '.join(sorted(originals))}")
    return known[short]
