"""Numba's modules on first use, tried on the smallest of them in processes of their own."""

import os
import subprocess
import sys

USE = """
import sys
from kinodyn.kernels.native import NativeModule
from kinodyn.verification.numerics.extrema import COMPILED

native = NativeModule(COMPILED)
native.request()
at_once = native.module is not None
imported_numba = "numba" in sys.modules
assert native.artefact.wait()
print(at_once, imported_numba, sum(native.module.raise_maxima.stats.cache_misses.values()))
"""
BUILT, LOADED = "False False 0", "True True 0"


def use(cache):
    """Whether it was ready at once, whether asking imported Numba, and how often this process compiled."""
    environment = os.environ | {"KINODYN_CC": "", "KINODYN_CACHE": str(cache)}
    run = subprocess.run([sys.executable, "-c", USE], env=environment, capture_output=True, text=True, check=True)
    return run.stdout.strip()


def test_another_process_compiles_it_once_and_again_only_if_the_entry_is_damaged(tmp_path):
    assert [use(tmp_path), use(tmp_path)] == [BUILT, LOADED]
    (entry,) = (tmp_path / "kernels").iterdir()
    entry.write_bytes(entry.read_bytes()[:-500])
    assert [use(tmp_path), use(tmp_path)] == [BUILT, LOADED]


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    assert use(tmp_path / "file" / "cache") == BUILT
