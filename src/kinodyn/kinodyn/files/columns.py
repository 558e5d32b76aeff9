"""Tables as plain text for a terminal."""

from collections.abc import Mapping, Sequence


def aligned(names: Sequence[str], columns: Mapping[str, Sequence[str]]) -> list[str]:
    """A line of headings, then an indented line for each name, with its cells aligned to the right."""
    cells = [[name.ljust(max(map(len, names))) for name in ("", *names)]]
    for heading, column in columns.items():
        width = max(map(len, (heading, *column)))
        cells.append([cell.rjust(width) for cell in (heading, *column)])
    return ["  " + "   ".join(row).rstrip() for row in zip(*cells, strict=True)]
