"""A batch's folder: its motions, the journal that lets a rerun skip them, and the summary."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

from kinodyn.errors import InputError, Refusal
from kinodyn.files import FilePath, read_text, write_atomically

FORMAT = "kinodyn.batch_result"
VERSION = 1
JOURNAL, SUMMARY, MOTIONS = "results.jsonl", "summary.csv", "motions"

_MAX_JOURNAL_BYTES = 2**30
_LINE_START = json.dumps({"format": FORMAT})[:-1]
_COLUMNS = ("name", "status", "duration", "cost", "nearest_limit", "seconds", "file", "reason")


@dataclass(frozen=True)
class Result:
    """What became of one goal."""

    name: str
    status: Literal["planned", "unverified", "refused", "invalid", "failed"]
    """Only "planned" is a verified motion. "failed" is a fault in kinodyn or a worker that died."""
    reason: str = ""
    file: str | None = None
    """The motion, relative to the batch's folder."""
    duration: float | None = None
    cost: float | None = None
    nearest_limit: str = ""
    """The limit of which the motion uses the largest share."""
    seconds: float | None = None
    """How long planning took."""
    refusal: dict[str, Any] | None = None
    """The fields of the `PlanningError`."""
    fingerprint: str = ""
    """A digest of the goal, the robot and kinodyn's version."""
    skipped: bool = False
    """Whether an earlier run had done it."""
    swept: dict[str, float | str] = field(default_factory=dict)
    """The value of each key of the sweep: a number, or else as text."""
    energy: float | None = None
    """[J] The mechanical work over a cycle."""
    is_cycle: bool = False
    """Whether `file` is a planned cycle, and `duration` its cycle time."""

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, as plain values."""
        return asdict(self)


class Folder:
    """Results are added one at a time, each motion before its line in the journal, so a crash loses at most one."""

    def __init__(self, path: FilePath) -> None:
        self.path = Path(path).expanduser()
        with self._writing():
            (self.path / MOTIONS).mkdir(parents=True, exist_ok=True)
        self._known = self._read_journal()
        # Written afresh, it holds no outdated result and no line that a crash cut short.
        write_atomically(self.path / JOURNAL, "".join(map(_line, self._known.values())))

    def finished(self, name: str, fingerprint: str) -> Result | None:
        """The earlier result of this very goal, unless trying again may give another."""
        result = self._known.get(name)
        if result is None or result.fingerprint != fingerprint or result.status in ("failed", "invalid"):
            return None
        if result.status == "refused":
            lasting = (result.refusal or {}).get("code") not in (Refusal.TIME_LIMIT, Refusal.CANCELLED)
        else:
            lasting = (self.path / _motion_file(name)).is_file()
        return replace(result, skipped=True) if lasting else None

    def forget(self, name: str) -> None:
        """Remove the motion of a goal that has changed, so that nobody takes it for the new goal's."""
        with self._writing():
            (self.path / _motion_file(name)).unlink(missing_ok=True)

    def add(self, result: Result, motion: str | None) -> Result:
        """Store `result`, with the text of its motion file."""
        if motion is not None:
            result = replace(result, file=_motion_file(result.name))
            write_atomically(self.path / _motion_file(result.name), motion)
        with self._writing(), (self.path / JOURNAL).open("a", encoding="utf-8") as journal:
            journal.write(_line(result))
        return result

    def summarise(self, results: Sequence[Result]) -> None:
        """Write the batch's table, with a row for each of `results`."""
        text = io.StringIO()
        table = csv.writer(text, lineterminator="\n")
        columns = (*_COLUMNS, "energy") if any(result.is_cycle for result in results) else _COLUMNS
        keys = list(dict.fromkeys(key for result in results for key in result.swept))
        table.writerow([*columns, *(f"sweep.{key}" for key in keys)])
        for result in results:
            table.writerow(map(_as_text, [*(getattr(result, name) for name in columns), *map(result.swept.get, keys)]))
        write_atomically(self.path / SUMMARY, "\ufeff" + text.getvalue())  # the mark tells Excel that it is UTF-8

    def _read_journal(self) -> dict[str, Result]:
        path, known = self.path / JOURNAL, {}
        text = read_text(path, max_bytes=_MAX_JOURNAL_BYTES, errors="replace") if path.exists() else ""
        for line in text.splitlines():
            try:
                entry = json.loads(line)
            except (ValueError, RecursionError):
                if _LINE_START.startswith(line.strip("\0")[: len(_LINE_START)]):
                    continue  # cut short by a crash; that goal is planned again
                entry = None
            if not isinstance(entry, dict) or (entry.get("format"), entry.get("version")) != (FORMAT, VERSION):
                raise InputError("not a journal that this release wrote; choose another folder", file=path)
            if isinstance(entry.get("name"), str) and "status" in entry:
                known[entry["name"]] = Result(**{f.name: entry[f.name] for f in fields(Result) if f.name in entry})
        return known

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror or error}", file=self.path) from None


def _line(result: Result) -> str:
    entry = {"format": FORMAT, "version": VERSION} | vars(result)
    del entry["skipped"]
    for name in ("swept", "energy", "is_cycle"):
        if entry[name] is None or entry[name] is False or entry[name] == {}:
            del entry[name]
    return json.dumps(entry) + "\n"


def _motion_file(name: str) -> str:
    """A name that some disk would refuse or confuse with another is cut down, and told apart by a digest."""
    stem = re.sub(r"[^\w.,=+-]|^[.+=,-]", "_", name)[:120]
    if stem != name or stem != stem.lower() or not stem.isascii():
        stem = f"{stem[: 120 if stem.isascii() else 50]}~{hashlib.sha256(name.encode()).hexdigest()[:10]}"
    return f"{MOTIONS}/{stem}.json"


def _as_text(cell: Any) -> Any:
    """With an apostrophe in front, a spreadsheet takes no text for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
