"""Cut CasADi's long straight-line C functions into short ones.

A compiler's time and memory grow faster than the length of a function. In pieces they grow linearly, and the
code is as fast, since values that live long are spilled to memory anyway.
"""

import re

STATEMENTS_PER_PIECE = 500

_FUNCTION = re.compile(r"^(static int (casadi_f\d+)\(.*\) \{)\n((?:.+\n)*?)  return 0;\n\}$", re.MULTILINE)
_DECLARATION = re.compile(r"  casadi_real a\d+(, a\d+)*;")
_STATEMENT = re.compile(r"  (?:(a\d+)=|if \(res\[\d+\]!=0\) res\[\d+\]\[\d+\]=)([^;{}]*);")
_VARIABLE = re.compile(r"\ba\d+\b")

# A line of C, the variable that it sets (if any), and those that it reads.
_Statement = tuple[str, str | None, list[str]]


def split_long_functions(source: str, size: int = STATEMENTS_PER_PIECE) -> str:
    """`source` with each long straight-line function in pieces of `size` statements. Other code is left alone."""
    return _FUNCTION.sub(lambda function: _split(function, size), source)


def _split(function: re.Match[str], size: int) -> str:
    header, name, body = function.groups()
    statements: list[_Statement] = []
    for line in body.splitlines():
        if found := _STATEMENT.fullmatch(line):
            statements.append((line, found[1], _VARIABLE.findall(found[2])))
        elif not _DECLARATION.fullmatch(line):
            return function[0]
    if len(statements) <= 4 * size:
        return function[0]

    slots: dict[str, int] = {}
    needed_later: set[str] = set()
    pieces, calls = [], []
    for start in reversed(range(0, len(statements), size)):
        code = _piece(statements[start : start + size], needed_later, slots)
        pieces.append(
            f"static __attribute__((noinline)) void {name}_{start}"
            f"(const casadi_real** arg, casadi_real** res, casadi_real* restrict carried) {{\n{code}\n}}"
        )
        calls.append(f"  {name}_{start}(arg, res, carried);")
    return "\n".join([*pieces, header, f"  casadi_real carried[{len(slots) + 1}];", *calls[::-1], "  return 0;\n}"])


def _piece(statements: list[_Statement], needed_later: set[str], slots: dict[str, int]) -> str:
    """The body of one piece. Afterwards `needed_later` holds what this piece and later ones need from earlier ones."""

    def carried(variable: str) -> str:
        return f"carried[{slots.setdefault(variable, len(slots))}]"

    last_write = {written: index for index, (_, written, _) in enumerate(statements) if written}
    local: set[str] = set()
    loaded: set[str] = set()
    lines = []
    for index, (line, written, read) in enumerate(statements):
        for variable in read:
            if variable not in local:
                lines.append(f"  {variable}={carried(variable)};")
                local.add(variable)
                loaded.add(variable)
        lines.append(line)
        if written:
            local.add(written)
            if written in needed_later and last_write[written] == index:
                lines.append(f"  {carried(written)}={written};")
    needed_later.difference_update(last_write)
    needed_later.update(loaded)
    return "\n".join([f"  casadi_real {', '.join(sorted(local))};", *lines])
