"""Tables of numbers as spreadsheets and loggers save them, read in blocks so that a large one fits in memory."""

import codecs
import csv
import io
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files.text import MAX_FILE_BYTES, FilePath, read_bytes
from kinodyn.files.values import number, shown

_MAX_TITLE_ROWS = 1000
_MAX_LINE = 2**20  # characters
_BLOCK = 2**20  # characters
_COMMENT = re.compile(r"#(?!N/[AVD]\b|[A-ZÄÖÜ¡¿/0]+[!?]|NV$|#{2,}$)")  # not a spreadsheet's error, such as #VALUE!
_SPACED_HEADING = re.compile(r"\S+(?: ?[\[(][^\[\]()]{0,20}[\])])?")  # with its unit
_NUMBERS = re.compile(r"[-+.,\d\seEnNaA]*")
_BLANKS = ("", "nan", "-nan", ".nan", "na", "n/a", "#n/a", "null", "none")


class Table:
    """A CSV file whose header is the first row with a cell that `is_heading` accepts. `expected` names that cell.

    Cells are divided by commas, semicolons, tabs or spaces. Title rows, empty rows and decimal commas are understood.
    """

    headings: list[str]

    def __init__(
        self, path: FilePath, is_heading: Callable[[str], object], expected: str, *, max_bytes: int = MAX_FILE_BYTES
    ) -> None:
        self._path, self._marks = path, dict[str, str]()
        try:
            streamed = Path(path).expanduser().is_file() and Path(path).expanduser().stat().st_size <= max_bytes
        except (OSError, RuntimeError):
            streamed = False
        # A pipe can be read only once. Anything else that is not streamed is refused here, with its cause.
        self._content = None if streamed else read_bytes(path, max_bytes=max_bytes)
        with self._opened() as stream:
            spaced: tuple[int, list[str]] = (0, [])
            for self._header_line in range(1, _MAX_TITLE_ROWS + 1):
                line = stream.readline(_MAX_LINE)
                if "\0" in line:
                    raise InputError("not UTF-8 text; save the file as CSV in UTF-8")
                splits = {mark: _cells(line, mark, self._header_line) for mark in ",;\t"}
                known = {mark: sum(bool(is_heading(cell)) for cell in cells) for mark, cells in splits.items()}
                self._delimiter = max(
                    splits, key=lambda mark: (len(splits[mark]) > 1 and known[mark], len(splits[mark]))
                )
                self.headings = splits[self._delimiter]
                if len(self.headings) > 1 and known[self._delimiter]:
                    return
                # A title has spaces too, so words count as headings only above a row of as many numbers.
                words = line.split()
                if len(words) == len(spaced[1]) > 1 and _NUMBERS.fullmatch(line) and any(map(is_heading, spaced[1])):
                    self._delimiter = " "
                    self._header_line, self.headings = spaced
                    return
                if words:
                    spaced = self._header_line, _SPACED_HEADING.findall(line.lstrip("#% "))
            raise InputError(f"no row of headings with {expected}; divide cells by commas, semicolons, tabs or spaces")

    def numbers(self, columns: Sequence[int], *, blanks: bool = False, max_rows: int = 1_000_000) -> Array:
        """(rows, columns) values. With `blanks`, a cell that is empty, absent or "nan" gives NaN and no error."""
        content, line = bytearray(), self._header_line + 1
        with self._opened() as stream:
            for _ in range(self._header_line):
                stream.readline(_MAX_LINE)
            while text := stream.read(_BLOCK) + (rest := stream.readline(_MAX_LINE)):
                if len(rest) == _MAX_LINE:
                    raise InputError(f"a line is longer than the limit of {_MAX_LINE:,} characters")
                block = self._plain_block(text, columns)
                if block is None:
                    block = self._any_block(text, line, columns, blanks)
                content += block.tobytes()
                line += text.count("\n")
                if len(content) > 8 * len(columns) * max_rows:
                    raise InputError(f"it has more than the limit of {max_rows:,} rows")
        return np.frombuffer(content).reshape(-1, len(columns))

    def _plain_block(self, text: str, columns: Sequence[int]) -> Array | None:
        """The quick way, for full rows of finite numbers with one decimal mark."""
        marks = {mark for mark in ".," if mark != self._delimiter and mark in text}
        if self._delimiter == " " and (text.startswith(" ") or "  " in text or "\t" in text or " \n" in text):
            text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
        lines = (text.replace(",", ".") if "," in marks else text).rstrip("\n").split("\n")
        widths = {line.count(self._delimiter) + 1 for line in lines}
        if '"' in text or len(marks | set(self._marks)) > 1 or widths != {len(self.headings)}:
            return None
        try:
            block = np.loadtxt(lines, delimiter=self._delimiter, usecols=columns, comments=None, ndmin=2)
        except ValueError:
            return None
        return block if np.isfinite(block).all() else None

    def _any_block(self, text: str, first_line: int, columns: Sequence[int], blanks: bool) -> Array:
        rows = []
        for line, row in enumerate(text.split("\n"), first_line):
            cells = _cells(row, self._delimiter, line)
            if not any(cells) or cells == self.headings or _COMMENT.match(cells[0]):
                continue
            if any(cells[len(self.headings) :]) or (len(cells) <= max(columns) and not blanks):
                raise InputError(f"expected {len(self.headings)} values; got {len(cells)}", field=f"line {line}")
            cells += [""] * (len(self.headings) - len(cells))
            rows.append([self._value(cells[column], line, column, blanks) for column in columns])
        return np.array(rows, dtype=float)

    def _value(self, cell: str, line: int, column: int, blanks: bool) -> float:
        if blanks and cell.lower() in _BLANKS:
            return math.nan
        try:
            value = float(cell.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            typed = cell if "." in cell or cell.count(",") > 1 else cell.replace(",", ".")
            value = number(typed or None, f"line {line}, {self.headings[column]}")
        for mark in ".,":
            if mark in cell and mark not in self._marks:
                self._marks[mark] = f"{shown(cell)} on line {line}"
                if len(self._marks) > 1:
                    both = " and ".join(self._marks.values())
                    raise InputError(f"{both} use different decimal marks; use one, and no mark for thousands")
        return value

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        """The text from its start. Errors name the file."""
        try:
            raw: BinaryIO
            with (
                Path(self._path).expanduser().open("rb") if self._content is None else io.BytesIO(self._content) as raw
            ):
                wide = raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
                raw.seek(0)
                # A stray byte in a title does no harm, and one in a number or a heading is refused there.
                with io.TextIOWrapper(raw, "utf-16" if wide else "utf-8-sig", errors="replace") as stream:
                    yield stream
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror or error}", file=self._path) from None
        except InputError as error:
            raise error.in_file(self._path) from None


def _cells(line: str, delimiter: str, line_number: int) -> list[str]:
    if delimiter == " ":
        return line.split()
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
    except csv.Error as error:
        raise InputError(str(error), field=f"line {line_number}") from None
