"""Runs a fuzzer with atheris, which must be installed: `python -m fuzz.arff -max_total_time=180`.

Other flags are libFuzzer's. An input must give a result or an ImputeError. Each other kind of failure is
printed once, and its input is kept in `build/fuzz/NAME/`, beside the corpus; give that file's path to run it
alone.
"""

import sys
import traceback
import warnings
from pathlib import Path

import atheris

from weka_impute.errors import ImputeError

FLAGS = [
    *("-timeout=20", "-rss_limit_mb=3000", "-print_final_stats=1", "-verbosity=0"),
    "-handle_segv=0",  # the JVM raises and handles segmentation faults by design
]


def fuzz(name, target, seeds, *flags):
    folder = Path(__file__).parent.parent / "build" / "fuzz" / name
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    seen = set()

    def attempt(data):
        try:
            target(data)
        except ImputeError:
            pass
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (key := f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}") not in seen:
                seen.add(key)
                (folder / key).write_bytes(data)
                print(
                    f"FOUND {folder / key}",
                    *traceback.format_exception(error, limit=-3),
                    sep="\n",
                    flush=True,
                )

    warnings.simplefilter("ignore", UserWarning)
    warnings.simplefilter("error", RuntimeWarning)
    corpus = [str(folder / "corpus")] * all(word.startswith("-") for word in sys.argv[1:])
    atheris.Setup(
        [sys.argv[0], *FLAGS, f"-artifact_prefix={folder}/", *flags, *sys.argv[1:], *corpus], attempt
    )
    atheris.Fuzz()
