"""A batch file as a list of named goals. A fault in one goal stays that goal's."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kinodyn.errors import InputError
from kinodyn.files import number, shown
from kinodyn.goal import Goal, schema
from kinodyn.goal.goal import read_keys, with_files_read
from kinodyn.goal.keys import SECTIONS, overlaid

VERSION = 1
MAX_GOALS = 100_000
MAX_NAME = 200  # characters

_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_KEYS = ("version", "defaults", "goals", "sweep")


@dataclass(frozen=True)
class Job:
    """A goal, or why its keys are none."""

    name: str
    goal: Goal | None
    fault: str = ""


def jobs_of(document: Any, folder: Path, more_sweeps: Mapping[str, Any]) -> list[Job]:
    """Every goal of a batch, of a list of goals or of a single goal, at every combination of the sweeps' values."""
    if document is None:
        raise InputError("the file is empty")
    if schema.is_list(document):
        document = {"goals": document}
    elif "goals" not in schema.a_map(document, ""):
        goal = {key: value for key, value in document.items() if key != "sweep"}
        if "start" not in goal and "target" not in goal:
            schema.refuse_unknown(goal, _KEYS, "")
            raise InputError("is required", field="goals")
        document = {"goals": [{"name": "goal"} | goal], "sweep": document.get("sweep")}
    if (version := number(document.get("version", VERSION), "version")) != VERSION:
        raise InputError(f"this release reads version {VERSION}, not {version:g}", field="version")
    schema.refuse_unknown(document, _KEYS, "")
    if not schema.is_list(entries := document["goals"]) or not len(entries):
        raise InputError(f"expected a list of one or more goals; got {shown(entries)}", field="goals")

    defaults = with_files_read(schema.a_map(document.get("defaults") or {}, "defaults"), folder)
    schema.refuse_unknown(defaults, Goal._keys(), "defaults.")
    asked = {**schema.a_map(document.get("sweep") or {}, "sweep"), **more_sweeps}
    sweeps = [_sweep(str(key), values, len(entries), folder) for key, values in asked.items()]
    _refuse_count(len(entries) * math.prod(map(len, sweeps)))
    jobs = []
    for index, entry in enumerate(entries):
        name, keys, fault = _name(entry, index), {}, ""
        try:
            keys = overlaid(defaults, _own_keys(entry, folder))
        except InputError as error:
            fault = str(error)
        for choices in itertools.product(*sweeps):
            swept = keys
            for _, layer in choices:
                swept = overlaid(swept, layer)
            jobs.append(_job(",".join([name, *(label for label, _ in choices)]), swept, fault))
    name, count = Counter(job.name for job in jobs).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} goals are named {shown(name)}", field="goals")
    if all(job.goal is None for job in jobs):
        raise InputError(f"no goal is valid; {jobs[0].name}: {jobs[0].fault}")
    return jobs


def _job(name: str, keys: Mapping[str, Any], fault: str) -> Job:
    try:
        return Job(name, None, fault) if fault else Job(name, Goal.from_dict(keys))
    except InputError as error:
        return Job(name, None, str(error))


def _name(entry: Any, index: int) -> str:
    name = Path(entry).stem if isinstance(entry, str) else entry.get("name") if isinstance(entry, Mapping) else None
    if name is None or name == "":
        return f"goal{index + 1}"
    if not isinstance(name, str | int | float) or len(str(name)) > MAX_NAME or _NOT_TEXT.search(str(name)):
        cause = f"expected one line of at most {MAX_NAME} characters; got {shown(name)}"
        raise InputError(cause, field=f"goals[{index}].name")
    return str(name)


def _own_keys(entry: Any, folder: Path) -> dict[str, Any]:
    if isinstance(entry, Goal):
        return entry.to_dict()
    if isinstance(entry, str):
        return read_keys(folder / entry)
    return with_files_read({key: value for key, value in schema.a_map(entry, "").items() if key != "name"}, folder)


def _sweep(key: str, values: Any, goals: int, folder: Path) -> list[tuple[str, dict[str, Any]]]:
    """For each value, its label and the keys that set it. `key` is dotted, as in payload.mass."""
    field = f"sweep.{key}"
    if isinstance(values, Mapping):
        schema.refuse_unknown(values, ("from", "to", "count"), f"{field}.")
        count = schema.whole(2, MAX_GOALS)(values.get("count"), f"{field}.count")
        ends = [schema.moderate(values.get(end), f"{field}.{end}") for end in ("from", "to")]
        values = [float(f"{value:.12g}") for value in np.linspace(ends[0], ends[1], count)]
    if not schema.is_list(values) or not len(values):
        raise InputError(f"expected a list of values, or from, to and count; got {shown(values)}", field=field)
    _refuse_count(goals * len(values))
    group, _, last = key.rpartition(".")
    schema.refuse_unknown([key.partition(".")[0]], Goal._keys(), "sweep.")
    if group and group not in SECTIONS:
        raise InputError(f"expected a key of a goal, or one under {', '.join(SECTIONS)}", field=field)
    choices = []
    for index, value in enumerate(values):
        layer = {last: {"mass": value} if key == "payload" and not isinstance(value, Mapping) else value}
        for part in reversed(group.split(".") if group else []):
            layer = {part: layer}
        choices.append((f"{key}={_label(value, index)}", with_files_read(layer, folder)))
    return choices


def _label(value: Any, index: int) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    short = isinstance(value, str | int) and len(text := str(value).strip()) <= 20 and text.isprintable()
    return text if short else f"#{index + 1}"


def _refuse_count(count: int) -> None:
    if count > MAX_GOALS:
        raise InputError(f"it comes to {count:,} goals, more than the limit of {MAX_GOALS:,}")
