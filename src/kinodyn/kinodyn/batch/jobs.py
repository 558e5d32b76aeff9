"""A batch file as a list of named goals. A fault in one goal stays that goal's."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kinodyn.batch.sweeps import Choice, refuse_count, sweep
from kinodyn.cycles import Cycle
from kinodyn.errors import InputError
from kinodyn.files import number, read_document, shown
from kinodyn.goal import Goal, schema
from kinodyn.goal.goal import with_files_read
from kinodyn.goal.keys import overlaid

VERSION = 1
MAX_NAME = 200  # characters

_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_KEYS = ("version", "defaults", "goals", "sweep")


@dataclass(frozen=True)
class Job:
    """A goal or a cycle, or why its keys are neither."""

    name: str
    goal: Goal | Cycle | None
    fault: str = ""
    swept: dict[str, float | str] = field(default_factory=dict)


def jobs_of(document: Any, folder: Path, more_sweeps: Mapping[str, Any]) -> list[Job]:
    """Every goal of a batch, of a list of goals or of a single goal, at every combination of the sweeps' values."""
    if document is None:
        raise InputError("the file is empty")
    if schema.is_list(document):
        document = {"goals": document}
    elif "goals" not in schema.a_map(document, ""):
        goal = {key: value for key, value in document.items() if key != "sweep"}
        if not goal.keys() & {"start", "target", "steps"}:
            schema.refuse_unknown(goal, _KEYS, "")
            raise InputError("is required", field="goals")
        document = {"goals": [{"name": "cycle" if "steps" in goal else "goal"} | goal], "sweep": document.get("sweep")}
    if (version := number(document.get("version", VERSION), "version")) != VERSION:
        raise InputError(f"this release reads version {VERSION}, not {version:g}", field="version")
    schema.refuse_unknown(document, _KEYS, "")
    if not schema.is_list(entries := document["goals"]) or not len(entries):
        raise InputError(f"expected a list of one or more goals; got {shown(entries)}", field="goals")

    defaults = with_files_read(schema.a_map(document.get("defaults") or {}, "defaults"), folder)
    schema.refuse_unknown(defaults, (*Goal._keys(), "objects", "steps"), "defaults.")
    asked = {**schema.a_map(document.get("sweep") or {}, "sweep"), **more_sweeps}
    sweeps = [sweep(str(key), values, len(entries), folder) for key, values in asked.items()]
    refuse_count(len(entries) * math.prod(map(len, sweeps)))
    jobs = []
    for index, entry in enumerate(entries):
        name, keys, own_folder, fault = _name(entry, index), dict[str, Any](), folder, ""
        try:
            keys, own_folder = _own_keys(entry, folder)
            keys = overlaid(defaults, keys)
        except InputError as error:
            fault = str(error)
        jobs += [_job(name, keys, choices, own_folder, fault) for choices in itertools.product(*sweeps)]
    name, count = Counter(job.name for job in jobs).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} goals are named {shown(name)}", field="goals")
    if all(job.goal is None for job in jobs):
        raise InputError(f"no goal is valid; {jobs[0].name}: {jobs[0].fault}")
    return jobs


def _job(name: str, keys: Mapping[str, Any], choices: Sequence[Choice], folder: Path, fault: str) -> Job:
    name = ",".join([name, *(choice.label for choice in choices)])
    swept = {choice.key: choice.shown for choice in choices}
    if fault:
        return Job(name, None, fault, swept)
    try:
        for choice in choices:
            keys = choice.applied_to(keys)
        return Job(name, Cycle.from_dict(keys, folder=folder) if "steps" in keys else Goal.from_dict(keys), "", swept)
    except InputError as error:
        return Job(name, None, str(error), swept)


def _name(entry: Any, index: int) -> str:
    name = Path(entry).stem if isinstance(entry, str) else entry.get("name") if isinstance(entry, Mapping) else None
    if name is None or name == "":
        return f"goal{index + 1}"
    if not isinstance(name, str | int | float) or len(str(name)) > MAX_NAME or _NOT_TEXT.search(str(name)):
        cause = f"expected one line of at most {MAX_NAME} characters; got {shown(name)}"
        raise InputError(cause, field=f"goals[{index}].name")
    return str(name)


def _own_keys(entry: Any, folder: Path) -> tuple[dict[str, Any], Path]:
    """Its keys, and the folder of the files that a cycle's steps and objects name."""
    if isinstance(entry, Goal | Cycle):
        return entry.to_dict(), folder
    if not isinstance(entry, str):
        keys = {key: value for key, value in schema.a_map(entry, "").items() if key != "name"}
        return with_files_read(keys, folder), folder
    path = (folder / entry).expanduser()
    try:
        document = read_document(path, "goal", "scene", "cycle")
        if document is None:
            raise InputError("the file is empty")
        return with_files_read(schema.a_map(document, ""), path.parent), path.parent
    except InputError as error:
        raise error.in_file(path) from None
