import sys

CALLER = """
from speechgrid_worker.compiled import kernel
from own.callee import number

@kernel
def twice():
    return 2 * number()
"""
CALLEE = "from speechgrid_worker.compiled import kernel\n\n@kernel\ndef number():\n    return {}\n"
CALL = "from own.caller import twice; print(twice(), len(twice.stats.cache_hits))"

READ_ONLY = """
import tempfile
def refuse(**_): raise PermissionError
tempfile.TemporaryFile = refuse
from speechgrid_worker.compiled import start
start()
"""


def test_a_kernel_is_compiled_again_when_one_that_it_calls_has_changed(rig):
    rig.environment |= {"NUMBA_CACHE_DIR": str(rig.folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    (rig.folder / "own").mkdir()
    (rig.folder / "own" / "caller.py").write_text(CALLER)
    said = []
    for number in (1, 5):
        (rig.folder / "own" / "callee.py").write_text(CALLEE.format(number))
        said.append(rig.finish(rig.start(sys.executable, "-c", CALL)).split())
    said.append(rig.finish(rig.start(sys.executable, "-c", CALL)).split())
    assert said == [["2", "0"], ["10", "0"], ["10", "1"]]


def test_kernels_run_where_no_folder_can_be_written(rig):
    assert rig.finish(rig.start(sys.executable, "-c", READ_ONLY)) == ""
