import os
import subprocess
import sys

KERNELS = """
from weka_impute.learners.compiled import kernel

@kernel
def double(x):
    return 2 * x
"""
RUN = """
import demo_kernels
from weka_impute.common import progress

with progress.listen(lambda stage, done, total: print(stage)):
    print(demo_kernels.double(2))
"""


FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


def run(folder, first="", **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    command = [sys.executable, "-B", "-c", first + RUN]
    return subprocess.check_output(command, cwd=folder, env=inherited | environment, text=True).splitlines()


def test_compiling_is_announced_only_when_it_happens(tmp_path):
    (tmp_path / "demo_kernels.py").write_text(KERNELS)
    assert run(tmp_path) == ["Compiling the demo code; this happens once", "4"]
    assert run(tmp_path) == ["4"]


def test_kernels_run_when_the_disk_is_full(tmp_path):
    (tmp_path / "demo_kernels.py").write_text(KERNELS)
    assert run(tmp_path, FULL_DISK)[-1] == "4"
    assert not list(tmp_path.rglob("*.nbc"))


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "demo_kernels.py").write_text(KERNELS)
    # A file in the folder's place stops even root from writing there.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    assert run(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))[-1] == "4"


def test_two_processes_that_compile_at_once_do_not_mix_up_signatures(tmp_path):
    (tmp_path / "demo_kernels.py").write_text(KERNELS)
    run(tmp_path)
    (index,) = tmp_path.rglob("*.nbi")
    written_last = index.read_bytes()
    index.unlink()  # as the other process found it
    subprocess.run([sys.executable, "-B", "-c", RUN.replace("(2)", "(0.5)")], cwd=tmp_path, check=True)
    index.write_bytes(written_last)
    assert run(tmp_path) == ["4"]


def test_a_cached_kernel_runs_without_the_compilers_imports(tmp_path):
    (tmp_path / "demo_kernels.py").write_text(KERNELS)
    ask = "import atexit, sys; atexit.register(lambda: print('scipy.linalg' in sys.modules))"
    assert [run(tmp_path, ask)[-1] for _ in range(2)] == ["True", "False"]
