import os
import subprocess
import sys

import pytest

KERNELS = """
from weka_impute.learners.compiled import kernel

@kernel(_nrt=False)
def double(x):
    return 2 * x
"""
RUN = """
import demo_kernels
from weka_impute.common import progress

with progress.listen(lambda stage, done, total: print(stage)):
    print(demo_kernels.double(2))
"""

COMPILED = ["Compiling the demo code; this happens once", "4"]
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


@pytest.fixture(autouse=True)
def kernels(tmp_path):
    (tmp_path / "demo_kernels.py").write_text(KERNELS)


def run(folder, first="", **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    command = [sys.executable, "-B", "-c", first + RUN]
    return subprocess.check_output(command, cwd=folder, env=inherited | environment, text=True).splitlines()


def test_compiling_is_announced_only_when_it_happens(tmp_path):
    assert run(tmp_path) == COMPILED
    assert run(tmp_path) == ["4"]


def test_kernels_run_when_the_disk_is_full(tmp_path):
    assert run(tmp_path, FULL_DISK)[-1] == "4"
    assert run(tmp_path) == COMPILED


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    # A file in the folder's place stops even root from writing there.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    assert run(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))[-1] == "4"


def test_each_signature_has_a_file_of_its_own(tmp_path):
    run(tmp_path)
    (first,) = tmp_path.rglob("*.nb?")
    content = first.read_bytes()
    first.unlink()  # as a process that compiles at the same time finds the folder
    subprocess.run([sys.executable, "-B", "-c", RUN.replace("(2)", "(0.5)")], cwd=tmp_path, check=True)
    assert not first.exists()
    first.write_bytes(content)
    assert run(tmp_path) == ["4"]


def test_a_changed_source_file_is_compiled_again(tmp_path):
    (tmp_path / "demo_kernels.py").write_text(KERNELS.replace("2 *", "FACTOR *") + "FACTOR = 2")
    run(tmp_path)
    (tmp_path / "demo_kernels.py").write_text(KERNELS.replace("2 *", "FACTOR *") + "FACTOR = 30")
    assert run(tmp_path)[-1] == "60"


def test_a_damaged_cache_file_is_compiled_again_and_replaced(tmp_path):
    run(tmp_path)
    (file,) = tmp_path.rglob("*.nbc")
    whole = file.read_bytes()
    for damaged in (b"", whole[:500], whole[:500] + bytes(100) + whole[600:]):
        file.write_bytes(damaged)
        assert run(tmp_path) == COMPILED
    assert run(tmp_path) == ["4"]


@pytest.mark.parametrize(
    "change",
    [
        "import numba.core.ccallback; del numba.core.caching.FunctionCache",
        "del numba.core.caching.Cache._load_overload, numba.core.caching.Cache._save_overload",
        "del numba.core.caching.CacheImpl.filename_base",
        "del numba.core.cpu.CPUTargetOptions",
        "del numba.core.cpu.CPUTargetOptions.__base__._nrt",
    ],
)
def test_kernels_run_when_a_private_name_of_numba_is_gone(change, tmp_path):
    assert run(tmp_path, f"import numba.core.caching; {change}")[-1] == "4"


def test_a_newer_numba_loads_cached_kernels_in_its_own_way(tmp_path):
    newer = "import numba; numba.version_info = numba.version_info._replace(short=(9, 0))"
    assert [run(tmp_path, newer) for _ in range(2)] == [COMPILED, ["4"]]


def test_a_cached_kernel_runs_without_the_compilers_imports(tmp_path):
    ask = "import atexit, sys; atexit.register(lambda: print('scipy.linalg' in sys.modules))"
    assert [run(tmp_path, ask)[-1] for _ in range(2)] == ["True", "False"]
