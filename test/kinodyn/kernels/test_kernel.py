"""Kernels give the interpreted function's values, whatever state the compiler and the cache are in."""

import os
import stat
import time
import warnings

import casadi
import numpy as np
import pytest

from kinodyn import kernels
from kinodyn.errors import KinodynWarning
from kinodyn.kernels import Kernel, cache, source
from kinodyn.kernels.splitting import split_long_functions
from kinodyn.kernels.toolchain import BuildError


@pytest.fixture(autouse=True)
def folder(compiling, monkeypatch, tmp_path):
    monkeypatch.setenv("KINODYN_CACHE", str(tmp_path / "a cache"))
    monkeypatch.setattr(kernels.artefact, "_already_said", set())
    return tmp_path / "a cache" / "kernels"


def scaled_sine(scale=2.0):
    x = casadi.SX.sym("x")
    return casadi.Function("sin", [x], [scale * casadi.sin(x)], ["angle"], ["height"])


def test_a_long_function_compiles_in_pieces_to_the_same_values_and_sparsity():
    x, p = casadi.SX.sym("x", 8), casadi.SX.sym("p")
    y = x
    for _ in range(12):
        y = casadi.sin(y) * y[::-1] + casadi.fmax(p, y) / (1 + y**2)
    function = casadi.Function("long", [x, p], [casadi.jacobian(y, x), y])
    assert source.c_source(function).count("noinline") > 4
    kernel = Kernel(function)
    assert kernel.wait()
    assert kernel.function.class_name() == "External"
    assert kernel.function.sparsity_out(0) == function.sparsity_out(0)
    point = np.random.default_rng(0).uniform(-1, 1, 8)
    for compiled, interpreted in zip(kernel.function(point, 0.3), function(point, 0.3), strict=True):
        np.testing.assert_allclose(compiled.full(), interpreted.full(), rtol=1e-9, atol=1e-12)


def test_code_that_is_not_straight_is_not_split():
    body = "  a0=a0+1;\n" * 50 + "  for (i=0; i<2; ++i) a0+=1;\n"
    code = f"static int casadi_f0(int mem) {{\n  casadi_real a0;\n{body}  return 0;\n}}"
    assert split_long_functions(code, size=2) == code


def test_the_cache_is_private_and_serves_the_same_function_only(folder):
    assert not Kernel(scaled_sine(), build=False).compiled
    assert not list(folder.iterdir())
    assert Kernel(scaled_sine(), build=False).wait()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    cached = Kernel(scaled_sine(), build=False)
    assert cached.compiled
    assert float(cached.function(angle=1.0)["height"]) == pytest.approx(2 * np.sin(1.0))
    assert not Kernel(scaled_sine(np.nextafter(2.0, 3.0)), build=False).compiled


def test_the_key_depends_on_casadi_and_on_the_flags(monkeypatch):
    name = cache.entry_name(b"f", "3.8.0")
    assert name != cache.entry_name(b"f", "3.8.1")
    monkeypatch.setattr(cache, "compiler_flags", lambda: ("-O0",))
    assert name != cache.entry_name(b"f", "3.8.0")


@pytest.mark.parametrize("symbols", [casadi.SX, casadi.MX])
def test_users_names_never_reach_the_c_source(symbols):
    odd = 'Gelenk "1" */ <ü>\n='
    x = symbols.sym(odd)
    function = casadi.Function("f", [x], [x * 3], [odd], [odd + "out"])
    assert "Gelenk" not in source.c_source(function)
    outer = casadi.MX.sym("x")
    with pytest.raises(BuildError, match="cannot be written in C"):
        source.c_source(casadi.Function("outer", [outer], [function(outer)]))


@pytest.mark.parametrize(
    ("compiler", "cause"),
    [
        ("none", "KINODYN_CC is none"),
        ("no-such-compiler", "'no-such-compiler', which was not found"),
        ("cc --no-such-flag", "status 1.*no-such-flag"),
        ("", "no C compiler was found"),
    ],
)
def test_without_a_working_compiler_it_says_once_that_it_is_slower(monkeypatch, compiler, cause):
    monkeypatch.setenv("KINODYN_CC", compiler)
    if not compiler:
        monkeypatch.setenv("PATH", "")
    with pytest.warns(KinodynWarning, match=f"slower.*{cause}") as said:
        first, second = Kernel(scaled_sine()), Kernel(scaled_sine(3.0))
        assert not first.wait() and not second.wait()
    assert len(said) == 1
    assert float(second.function(1.0)) == pytest.approx(3 * np.sin(1.0))


def test_a_cache_that_cannot_be_made_is_optional(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("KINODYN_CACHE", str(tmp_path / "file" / "cache"))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert Kernel(scaled_sine()).wait()


@pytest.mark.parametrize("opened", [".", ".."])
def test_a_cache_that_others_can_write_or_replace_is_not_used(folder, opened):
    folder.mkdir(parents=True)
    (folder / opened).chmod(0o777)
    with pytest.warns(KinodynWarning, match="Other users can write"):
        assert Kernel(scaled_sine()).wait()
    assert not list(folder.iterdir())


def test_pruning_drops_the_least_recently_used_and_leaves_other_files(tmp_path):
    entries = [tmp_path / f"{index:040}.so" for index in range(4)]
    abandoned, notes = tmp_path / "build-old", tmp_path / "notes.txt"
    abandoned.mkdir()
    for path in [*entries, notes]:
        path.write_bytes(bytes(100))
    for order, path in enumerate([abandoned, notes, *entries]):
        os.utime(path, (time.time() - 1e6 + order,) * 2)
    cache.mark_used(entries[0])
    cache.prune(tmp_path, max_bytes=250)
    assert set(tmp_path.iterdir()) == {entries[0], entries[3], notes}
