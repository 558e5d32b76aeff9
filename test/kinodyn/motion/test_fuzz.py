"""Damaged goals, motions, paths and batches end in a result or an `InputError`, never in a crash. Seeded."""

import copy
import json
import random
import warnings
from pathlib import Path

import pytest
import yaml

from kinodyn import Goal, InputError, KinodynWarning, load_robot, verify
from kinodyn.batch.jobs import jobs_of
from kinodyn.files import read_document

SAMPLES = Path(__file__).parent / "samples"
BATCH = SAMPLES.parents[1] / "batch/samples/batch_v1.yaml"
ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 3, 0.5, 1e-320, 1e-9, 1e11, 1e300, -1e300, 10**400, float("nan"), float("inf")),
    *("", " ", "free", "x", "90 deg", "1,5", "=1+1", "関節", "\0", "a/b", "~nobody", "..."),
    *([], [[]], [0], [0, 0], [0, 0, 0], [1e300] * 3, [None, None], [[0, 1], [2]], ["a", "b"], [{}]),
    *({}, {"": 0}, {1: 2}, {None: None}, {"joints": None}, {"x": 1}, {"sec": 1e300}),
]
ODD_BYTES = b"|,|;|\t|\n|\"|'|:|- |[|}|&a |*a|!!|#|?|\xff|\0|e999|nan|---\n".split(b"|")


def damaged(document, rng):
    """With a few values replaced, removed, or moved from elsewhere in it."""
    holder = [copy.deepcopy(document)]
    for _ in range(rng.choice([1, 1, 2, 3])):
        places, groups = [], [holder]
        for group in groups:
            keys = list(group) if isinstance(group, dict) else range(len(group))
            places += [(group, key) for key in keys]
            groups += [group[key] for key in keys if isinstance(group[key], dict | list)]
        (group, key), (other, other_key) = rng.choice(places), rng.choice(places)
        if rng.random() < 0.15 and group is not holder:
            del group[key]
        else:
            group[key] = copy.deepcopy(rng.choice([*ODD_VALUES, *[other[other_key]] * 6]))
    return holder[0]


def scratched(content, rng):
    for _ in range(rng.choice([1, 1, 3])):
        at = rng.randrange(len(content))
        content = content[:at] + rng.choice(ODD_BYTES) + content[at + rng.choice([0, 1, 1, 20]) :]
    return content


def survives(read, inputs):
    """Some of the inputs must be taken and some refused, or the damage would test little."""
    taken = []
    for given in inputs:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", KinodynWarning)
            try:
                read(given)
                taken.append(True)
            except InputError as error:
                assert 0 < len(str(error)) < 2000
                taken.append(False)
    assert any(taken) and not all(taken)


@pytest.mark.parametrize(("name", "arm"), [("goal_v1.yaml", "two_link"), ("goal_v1_cell.yaml", "ur5e")])
def test_a_damaged_goal_is_refused_or_survives_saving(name, arm, count=600):
    rng, document, robot = random.Random(0), read_document(SAMPLES / name), load_robot(arm)

    def read(keys):
        goal = Goal.from_dict(keys)
        assert Goal.from_dict(json.loads(json.dumps(goal.to_dict(), allow_nan=False))) == goal
        goal.resolve(robot)

    survives(read, (damaged(document, rng) for _ in range(count)))


@pytest.mark.parametrize("name", ["motion_v1.json", "motion_v1.csv", "joint_trajectory.yaml"])
def test_a_damaged_motion_is_refused_or_judged(tmp_path, name, count=250):
    rng, robot, path = random.Random(0), load_robot("two_link"), tmp_path / name
    content = (SAMPLES / name).read_bytes()
    inputs = [scratched(content, rng) for _ in range(count)]
    if path.suffix != ".csv":
        document, dump = read_document(SAMPLES / name), json.dumps if path.suffix == ".json" else yaml.safe_dump
        inputs += [dump(damaged(document, rng), sort_keys=False).encode() for _ in range(count)]

    def read(content):
        path.write_bytes(content)
        report = verify(robot, path)
        assert report.verified == (not report.faults) and report.summary()
        json.dumps(report.to_dict(), allow_nan=False)

    survives(read, inputs)


def test_a_damaged_batch_is_refused_or_listed(count=200):
    rng, document = random.Random(0), read_document(BATCH)
    survives(lambda keys: jobs_of(keys, BATCH.parent, {}), (damaged(document, rng) for _ in range(count)))
