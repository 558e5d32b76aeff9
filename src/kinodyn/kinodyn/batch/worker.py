"""What runs on a worker: a few goals for one robot."""

import pickle
import threading
import time
import warnings
from dataclasses import replace
from functools import cache, lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple

from kinodyn.batch.jobs import Job
from kinodyn.batch.results import Result
from kinodyn.cycles import Cycle, PlannedCycle
from kinodyn.errors import InputError, KinodynError, KinodynWarning, PlanningError
from kinodyn.motion import Report
from kinodyn.motion.io.motion_file import to_json

if TYPE_CHECKING:
    from kinodyn.planning import Planner

_turn = threading.Lock()  # a planner works on one goal at a time, and warnings are caught for the whole process


class Answers(NamedTuple):
    """What a worker sends back for a group of goals."""

    results: list[tuple[Result, str | None]]
    """Each with the text of its motion file."""
    warnings: list[str]


@cache
def release() -> str:
    """The version of kinodyn in this process."""
    return version("kinodyn")


def plan_jobs(sender_release: str, pickled_robot: bytes, pickled_jobs: bytes) -> Answers:
    """The robot comes along every time, so that a worker that has just been replaced lacks nothing."""
    if sender_release != release():
        raise KinodynError(f"a worker has kinodyn {release()}, and this is {sender_release}")
    with _turn, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", KinodynWarning)
        planner = _planner(pickled_robot)
        results = [_plan(planner, job) for job in pickle.loads(pickled_jobs)]
    return Answers(results, list({str(w.message): None for w in caught if w.category is KinodynWarning}))


@lru_cache(maxsize=2)
def _planner(pickled_robot: bytes) -> "Planner":
    from kinodyn.planning import Planner

    return Planner(pickle.loads(pickled_robot))


def _plan(planner: "Planner", job: Job) -> tuple[Result, str | None]:
    assert job.goal is not None
    began = time.perf_counter()
    try:
        motion = planner.plan_cycle(job.goal) if isinstance(job.goal, Cycle) else planner.plan(job.goal)
    except InputError as error:
        return Result(job.name, "invalid", str(error)), None
    except PlanningError as error:
        seconds = time.perf_counter() - began
        return Result(job.name, "refused", error.reason, seconds=seconds, refusal=error.to_dict()), None
    except Exception as error:
        return Result(job.name, "failed", f"a fault in kinodyn ({type(error).__name__}: {error})"), None
    report = motion.report
    result = Result(
        job.name,
        "planned" if report.verified else "unverified",
        "; ".join(map(str, report.faults)),
        duration=motion.duration,
        cost=report.cost,
        nearest_limit=_nearest_limit(report),
        seconds=time.perf_counter() - began,
    )
    if isinstance(motion, PlannedCycle):
        return replace(result, energy=motion.report.energy), motion.to_json()
    return result, to_json(motion.to_dict())


def _nearest_limit(report: Report) -> str:
    """Of limits that are all but reached, the one of which more would save most."""
    entries = [
        (min(usage.share, 0.98), report.savings.get(kind, {}).get(joint, 0.0), usage.share, kind, joint)
        for kind, joints in report.usage.items()
        for joint, usage in joints.items()
        if kind != "position"
    ]
    if not entries:
        return ""
    *_, share, kind, joint = max(entries)
    return f"{kind}{joint and f' of {joint}'} at {share:.0%}"
