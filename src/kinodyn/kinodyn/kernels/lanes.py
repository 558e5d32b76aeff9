"""A CasADi function as C that works on several points at once, one in each lane of a vector register.

Straight-line code takes as long as its instructions take to fetch, so four lanes cost little more than one.
"""

import casadi

from kinodyn.kernels.source import SYMBOL
from kinodyn.kernels.splitting import split_long_functions
from kinodyn.kernels.toolchain import BuildError

LANES = 4

_ARITHMETIC = {
    casadi.OP_ADD: "{0}+{1}",
    casadi.OP_SUB: "{0}-{1}",
    casadi.OP_MUL: "{0}*{1}",
    casadi.OP_DIV: "{0}/{1}",
    casadi.OP_NEG: "-{0}",
    casadi.OP_SQ: "{0}*{0}",
    casadi.OP_TWICE: "{0}+{0}",
    casadi.OP_INV: "1./{0}",
}
_LANE_BY_LANE = {
    casadi.OP_LT: "x<y",
    casadi.OP_LE: "x<=y",
    casadi.OP_EQ: "x==y",
    casadi.OP_NE: "x!=y",
    casadi.OP_NOT: "!x",
    casadi.OP_AND: "x&&y",
    casadi.OP_OR: "x||y",
    casadi.OP_IF_ELSE_ZERO: "x?y:0",
    casadi.OP_SIGN: "x<0?-1:x>0?1:x",
    casadi.OP_CONSTPOW: "pow(x,y)",
    **{
        getattr(casadi, f"OP_{name.upper()}"): f"{name}(x)"
        for name in ("sqrt", "exp", "log", "fabs", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
    },
    **{getattr(casadi, f"OP_{name.upper()}"): f"{name}(x,y)" for name in ("fmin", "fmax", "pow", "atan2")},
}

_FRAME = """#include <math.h>
typedef double casadi_real __attribute__((vector_size({bytes}), aligned(8)));
#define ZERO ((casadi_real){{0}})
{operations}
static int casadi_f0(const casadi_real** arg, casadi_real** res) {{
{body}
  return 0;
}}
void {symbol}(const casadi_real* first, const casadi_real* second, casadi_real* out, long groups) {{
  for (; groups > 0; groups--, first += {sizes[0]}, second += {sizes[1]}, out += {sizes[2]}) {{
    const casadi_real* arg[] = {{first, second}};
    casadi_f0(arg, &out);
  }}
}}
"""
_OPERATION = """static __attribute__((noinline)) casadi_real op{code}(casadi_real xs, casadi_real ys) {{
  for (int i = 0; i < {lanes}; i++) {{ double x = xs[i], y = ys[i]; xs[i] = {expression}; }}
  return xs;
}}"""


def lanes_source(function: casadi.Function) -> str:
    """C that exports an SX `function` of two vectors as `SYMBOL`(first, second, out, groups).

    Each array is (groups, its size, `LANES`).
    """
    lines = [f"  casadi_real {', '.join(f'a{index}' for index in range(function.sz_w() + 1))};"]
    for index in range(function.n_instructions()):
        lines.append(_statement(function, index))
    operations = [_OPERATION.format(code=code, lanes=LANES, expression=text) for code, text in _LANE_BY_LANE.items()]
    source = _FRAME.format(
        bytes=8 * LANES,
        operations="\n".join(operations),
        body="\n".join(lines),
        symbol=SYMBOL,
        sizes=(function.nnz_in(0), function.nnz_in(1), function.nnz_out(0)),
    )
    return split_long_functions(source)


def _statement(function: casadi.Function, index: int) -> str:
    code = function.instruction_id(index)
    inputs = function.instruction_input(index)
    output = function.instruction_output(index)
    names = [f"a{each}" for each in inputs]
    if code == casadi.OP_OUTPUT:
        return f"  if (res[0]!=0) res[0][{output[1]}]={names[0]};"
    if code == casadi.OP_INPUT:
        value = f"arg[{inputs[0]}][{inputs[1]}]"
    elif code == casadi.OP_CONST:
        value = f"{function.instruction_constant(index)!r}-ZERO".replace("inf", "INFINITY").replace("nan", "NAN")
    elif code in _ARITHMETIC:
        value = _ARITHMETIC[code].format(*names)
    elif code in _LANE_BY_LANE:
        value = f"op{code}({names[0]},{names[-1]})"
    else:
        raise BuildError(f"CasADi's operation {code} has no form for lanes")
    return f"  a{output[0]}={value};"
