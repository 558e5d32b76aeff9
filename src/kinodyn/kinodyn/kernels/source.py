"""A CasADi function as C source."""

import re

import casadi

from kinodyn.kernels.splitting import split_long_functions
from kinodyn.kernels.toolchain import BuildError

SYMBOL = "kernel"
_PLAIN_NAME = re.compile(r"[\w:]*", re.ASCII)


def c_source(function: casadi.Function) -> str:
    """C that exports `function` as `SYMBOL`. CasADi writes names into C as they are, so only plain ones get there."""
    for inner in function.find_functions():
        for name in inner.name_in() + inner.name_out():
            if not _PLAIN_NAME.fullmatch(name):
                raise BuildError(f"the name {name!r} in {inner.name()} cannot be written in C")
    inputs = function.sx_in() if function.is_a("SXFunction") else function.mx_in()
    inline = function.is_a("MXFunction")
    outputs = function.call(inputs, inline, False)
    renamed = casadi.Function(
        SYMBOL, inputs, outputs, _plain(function.name_in(), "i"), _plain(function.name_out(), "o")
    )
    generator = casadi.CodeGenerator("generated", {"verbose": False})
    generator.add(renamed)
    return split_long_functions(generator.dump())


def _plain(names: list[str], prefix: str) -> list[str]:
    if all(_PLAIN_NAME.fullmatch(name) for name in names):
        return names
    return [f"{prefix}{index}" for index in range(len(names))]
